package sources

import (
	"cmp"
	_ "crypto/sha256" // reference accepts only digests whose algorithm is linked in
	"path"
	"regexp"
	"strings"

	"github.com/distribution/reference"
	"github.com/package-url/packageurl-go"
)

// An image is what is known of one container image. Any field may be empty.
type image struct {
	repository string // normalised, as in docker.io/library/alpine
	tag        string

	registryDigest string // of the index or of one platform's manifest
	configDigest   string // Docker's image ID
	otherDigest    string // of a kind that the document does not say
}

// fill completes im from another account of the same image. A tag means nothing
// in another repository, so it comes only with its own.
func (im *image) fill(from image) {
	im.repository = cmp.Or(im.repository, from.repository)
	if from.repository == "" || from.repository == im.repository {
		im.tag = cmp.Or(im.tag, from.tag)
	}
	im.registryDigest = cmp.Or(im.registryDigest, from.registryDigest)
	im.configDigest = cmp.Or(im.configDigest, from.configDigest)
	im.otherDigest = cmp.Or(im.otherDigest, from.otherDigest)
}

// digest returns the best digest, or "".
func (im *image) digest() string { return cmp.Or(im.registryDigest, im.otherDigest, im.configDigest) }

// key returns the best digest, else repository:tag, else "".
func (im *image) key() string {
	if im.digest() == "" && im.repository != "" {
		return im.repository + ":" + im.knownTag()
	}
	return im.digest()
}

// knownTag supplies "latest" only where there is no digest: an image that was
// pulled by digest need not have any tag.
func (im *image) knownTag() string {
	if im.digest() == "" && im.repository != "" {
		return cmp.Or(im.tag, "latest")
	}
	return im.tag
}

func (im *image) attributes() map[string]string {
	digest := cmp.Or(im.registryDigest, im.otherDigest)
	if digest == im.configDigest {
		digest = "" // an image that was never pushed, for which the tool gave its ID twice
	}
	return map[string]string{"repository": im.repository, "tag": im.knownTag(), "digest": digest, "image_id": im.configDigest}
}

var (
	// Xray writes sha256__HEX, Syft has doubled the prefix, and Docker has left it out.
	digestPattern = regexp.MustCompile(`(?i)^(?:sha256(?::|__))*([0-9a-f]{64})$`)
	tagPattern    = regexp.MustCompile(`^` + reference.TagRegexp.String() + `$`)
	archiveName   = regexp.MustCompile(`(?i)\.(?:tar|tar\.\w+|tgz|oci|sif)$`)
)

// parseDigest returns s as sha256:<hex>, or "" if it is no SHA-256.
func parseDigest(s string) string {
	if m := digestPattern.FindStringSubmatch(s); m != nil {
		return "sha256:" + strings.ToLower(m[1])
	}
	return ""
}

// parseVersion reads a field that holds a tag, a digest or both. Bare hex
// digits are a legal tag, and count as one.
func parseVersion(s string) (tag, digest string) {
	tag, digest, both := strings.Cut(s, "@")
	if !both && strings.HasPrefix(strings.ToLower(s), "sha256") && parseDigest(s) != "" {
		return "", parseDigest(s)
	}
	if !tagPattern.MatchString(tag) {
		tag = ""
	}
	return tag, parseDigest(digest)
}

// parseImageName reads a name as someone typed it: repository[:tag][@digest],
// or a digest alone. The path of an archive says nothing about its image.
func parseImageName(s string) image {
	if digest := parseDigest(s); digest != "" {
		return image{otherDigest: digest}
	}
	name, digest, _ := strings.Cut(s, "@")
	im := image{registryDigest: parseDigest(digest)}
	if archiveName.MatchString(name) {
		return im
	}
	// Only the tag may hold capitals.
	if i := strings.LastIndexAny(name, ":/"); i >= 0 && name[i] == ':' {
		name = strings.ToLower(name[:i]) + name[i:]
	} else {
		name = strings.ToLower(name)
	}
	if named, err := reference.ParseNormalizedNamed(name); err == nil {
		im.repository = named.Name()
		if tagged, ok := named.(reference.Tagged); ok {
			im.tag = tagged.Tag()
		}
	}
	return im
}

// parseImagePURL reads a package URL of type oci or docker.
func parseImagePURL(s string) (image, bool) {
	purl, err := packageurl.FromString(s)
	if err != nil || (purl.Type != packageurl.TypeOCI && purl.Type != packageurl.TypeDocker) {
		return image{}, false
	}
	qualifiers := purl.Qualifiers.Map()
	repository := path.Join(purl.Namespace, purl.Name)
	// For oci, repository_url is the whole repository; for docker, the registry.
	if location := qualifiers["repository_url"]; location != "" {
		location = strings.Trim(strings.TrimPrefix(strings.TrimPrefix(location, "https://"), "http://"), "/")
		if strings.HasSuffix(location, "/"+repository) {
			repository = location
		} else {
			repository = location + "/" + repository
		}
	}
	// ko and apko give a media type, and a name that is not the repository's.
	if qualifiers["mediatype"] != "" && (qualifiers["repository_url"] == "" || purl.Name == "index" || purl.Name == "image") {
		repository = qualifiers["repository_url"]
	}
	im := image{repository: parseImageName(repository).repository}
	im.tag, im.registryDigest = parseVersion(purl.Version)
	tag, _ := parseVersion(qualifiers["tag"])
	im.fill(image{tag: tag, registryDigest: parseDigest(qualifiers["digest"])})
	return im, true
}
