package sources

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
)

// podImageNames are what a container runtime says about an image.
type podImageNames struct {
	name     string // as it was asked for
	id       string // a registry digest after "@", or else the config digest
	resolved string // the config digest, if it is a digest at all
	platform string // the digest of one platform's manifest
}

// parse takes the name from what was asked for and the digests from what runs,
// since a node may know the image under another name. It also returns every digest.
func (n podImageNames) parse() (image, []string) {
	var im image
	if _, digest, found := strings.Cut(n.id, "@"); found {
		im.registryDigest = parseDigest(digest)
	} else {
		im.configDigest = parseDigest(n.id[strings.LastIndexByte(n.id, '/')+1:])
	}
	im.configDigest = cmp.Or(im.configDigest, parseDigest(n.resolved))
	var asked image
	if contracts.CheckText(n.name) == nil {
		asked = parseImageName(n.name)
	}
	// A container may be started from an image's ID, or the beginning of it.
	if short := strings.TrimPrefix(n.name, "sha256:"); len(short) >= 12 && strings.HasPrefix(im.configDigest, "sha256:"+short) {
		asked = image{}
	}
	im.fill(asked)
	return im, []string{im.registryDigest, im.configDigest, im.otherDigest, asked.registryDigest, parseDigest(n.resolved), parseDigest(n.platform)}
}

// podImages holds every account of each image, by key.
type podImages map[string]*podImage

type podImage struct {
	accounts []image
	digests  map[string]bool
}

// note takes one container's images and returns their keys. A replica that has
// yet to pull its image adds none, if another runs that repository and tag.
func (all podImages) note(names map[podImageNames]bool) (keys []string) {
	pulled := map[string]bool{}
	var unpulled []image
	keep := func(im image, digests []string) {
		key, err := parseKey(contracts.TypeImage, im.key())
		if err != nil {
			return
		}
		if all[key] == nil {
			all[key] = &podImage{digests: map[string]bool{}}
		}
		all[key].accounts = append(all[key].accounts, im)
		for _, digest := range digests {
			all[key].digests[digest] = true
		}
		keys = append(keys, key)
	}
	for n := range names {
		if im, digests := n.parse(); im.digest() == "" {
			unpulled = append(unpulled, im)
		} else {
			if im.tag == "" && !strings.Contains(n.name, "@") && im.repository != "" {
				im.tag = "latest" // what the runtime pulled
			}
			pulled[im.repository+":"+im.tag] = true
			keep(im, digests)
		}
	}
	for _, im := range unpulled {
		if !pulled[im.key()] {
			keep(im, nil)
		}
	}
	return keys
}

func (all podImages) claim(out *claims) {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		accounts, digests := all[key].accounts, all[key].digests
		slices.SortFunc(accounts, func(a, b image) int {
			return cmp.Or(strings.Compare(a.repository, b.repository), strings.Compare(a.tag, b.tag), strings.Compare(a.configDigest, b.configDigest))
		})
		var im image
		for _, account := range accounts {
			im.fill(account)
		}
		attributes := im.attributes()
		delete(digests, attributes[contracts.AttrDigest])
		delete(digests, attributes[contracts.AttrImageID])
		attributes[contracts.AttrOtherDigests] = strings.Join(podSorted(digests), ",")
		if _, err := out.add(contracts.TypeImage, key, attributes); err != nil {
			out.warnf("an image was skipped: its name %v", err)
		}
	}
}
