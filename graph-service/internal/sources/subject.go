package sources

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
)

// A subject is what an SBOM says it describes, whatever its syntax. This file
// knows where each producer puts the name, the tag and the digests.
type subject struct {
	kind                string // in lower case: container, application, file, ...
	name, version, purl string
	description         string
	checksum            string   // its SHA-256
	notes               []image  // from the producer's properties
	variants            []string // the digests of the other images in its index
	attested            []attestedSubject
	nameIsMangled       bool // so that no repository can be read from it
	tool                string
	packages            packageSet
	components          int
	listsComponents     bool // so that none listed differs from no list
}

const (
	maxNotes        = 100
	maxOtherDigests = contracts.MaxValueBytes / (len("sha256:,") + 64)
	subjectHint     = "name one with subject=<type>:<key>, such as subject=service:payments-api"
	digestHint      = "scan it by its registry digest (repository@sha256:...), or pass subject=image:sha256:<digest>"
)

// noteProperty takes what Trivy and cdxgen say about the image, and no other property.
func (s *subject) noteProperty(name, value string, out *claims) {
	switch strings.ToLower(name) {
	case "aquasecurity:trivy:imageid", "oci:image:id":
		s.note(image{configDigest: parseDigest(value)})
	case "aquasecurity:trivy:repotag", "aquasecurity:trivy:repodigest", "oci:image:repotag", "oci:image:repodigest":
		// cdxgen joins lists with a backslash and an n.
		for item := range strings.SplitSeq(screen(name, value, out), `\n`) {
			s.note(parseImageName(item))
		}
	}
}

func (s *subject) note(im image) {
	if im != (image{}) && len(s.notes) < maxNotes {
		s.notes = append(s.notes, im)
	}
}

// screen returns value, or "" with a warning if it trips the privacy check. It
// comes before parsing, which can change a secret past recognition.
func screen(field, value string, out *claims) string {
	if err := contracts.CheckText(value); err != nil {
		out.warnf("the subject's %s was dropped: it %v", field, err)
		return ""
	}
	return value
}

// claim adds the subject, or the caller's override of it, with its packages, and
// returns its reference. If the subject is no asset, it says why and returns "".
func (s *subject) claim(override string, out *claims) (string, error) {
	ref, err := s.claimAsset(override, out)
	if ref != "" {
		// A library or program that is described is itself a package of the asset that holds it.
		if s.purl != "" && !s.saysImage() && (!s.isApplication() || !strings.HasPrefix(ref, string(contracts.TypeService)+":")) {
			s.keep(component{s.kind, s.name, s.version, s.purl}, 0, out)
		}
		out.addSBOM(ref, cmp.Or(s.tool, "unknown"), &s.packages)
	}
	return ref, err
}

func (s *subject) claimAsset(override string, out *claims) (string, error) {
	if strings.TrimSpace(override) != "" {
		return s.claimAs(override, out)
	}
	var (
		ref string
		err error
	)
	switch {
	case s.isImage():
		ref, err = s.claimImage(out)
	case s.isApplication():
		ref, err = out.add(contracts.TypeService, s.name, serviceAttributes(s.name, s.version, s.description))
	case s.kind == "" && s.name == "":
		out.whyEmpty = "the SBOM does not say what it describes; " + subjectHint
	default:
		s.pass("is "+s.describeKind()+", not an image or an application", out)
	}
	if err != nil {
		s.pass("has a name that "+err.Error(), out)
	}
	return ref, nil
}

func (s *subject) pass(why string, out *claims) {
	out.whyEmpty = "the SBOM's subject " + why + "; " + subjectHint
	out.warnf("%s", out.whyEmpty)
	out.skip("subject")
}

func (s *subject) describeKind() string {
	switch s.kind {
	case "":
		return "of no stated type"
	case "application":
		return "a path that was scanned"
	}
	return "of type " + contracts.FieldName(s.kind)
}

func (s *subject) isImage() bool {
	return s.saysImage() || slices.ContainsFunc(s.attested, attestedSubject.isImage)
}

// saysImage trusts a digest in the version only where no kind is stated: Syft
// gives one to a plain file too.
func (s *subject) saysImage() bool {
	_, hasPURL := parseImagePURL(s.purl)
	_, digest := parseVersion(s.version)
	hasID := slices.ContainsFunc(s.notes, func(im image) bool { return im.configDigest != "" })
	return s.kind == "container" || hasPURL || (s.kind == "" && (digest != "" || hasID))
}

// Trivy calls a scanned directory an application, and names it by its path.
var filePath = regexp.MustCompile(`^(?:\.{1,2}$|\.{0,2}[/\\]|[A-Za-z]:[/\\])`)

func (s *subject) isApplication() bool {
	return s.kind == "application" && !filePath.MatchString(s.name)
}

func serviceAttributes(name, version, description string) map[string]string {
	return map[string]string{contracts.AttrDisplayName: name, contracts.AttrVersion: version, contracts.AttrDescription: description}
}

// image joins the accounts of the image, and returns every digest in them too.
// The SBOM's own come first, so that a statement around it changes its key only
// by adding a registry digest.
func (s *subject) image(out *claims) (im image, digests []string) {
	var accounts []image
	if s.saysImage() {
		accounts = s.ownAccounts(out)
	}
	for _, a := range s.attested {
		if a.isImage() {
			accounts = append(accounts, a.image)
		} else if s.saysImage() {
			accounts = append(accounts, image{otherDigest: a.digest})
		}
	}
	for _, account := range accounts {
		im.fill(account)
		digests = append(digests, account.registryDigest, account.configDigest, account.otherDigest)
	}
	return im, append(digests, s.variants...)
}

// ownAccounts puts the name that was typed first, since an image may be in
// several repositories.
func (s *subject) ownAccounts(out *claims) []image {
	name, version := screen("name", s.name, out), screen("version", s.version, out)
	if strings.EqualFold(name, "sha256") { // Syft, given an image ID, splits it like a tag
		name, version = name+":"+version, ""
	}
	im := parseImageName(name)
	if s.nameIsMangled {
		im = image{}
	}
	fromPURL, _ := parseImagePURL(screen("package URL", s.purl, out))
	if strings.HasSuffix(fromPURL.repository, "/"+name) {
		im.repository = fromPURL.repository // the name is only its last part
	}
	if s.tool == syft {
		fromPURL.registryDigest, fromPURL.otherDigest = "", fromPURL.registryDigest
	}

	var fromVersion image
	fromVersion.tag, fromVersion.otherDigest = parseVersion(version)
	return slices.Concat([]image{im, fromVersion, fromPURL}, s.notes, []image{{otherDigest: parseDigest(s.checksum)}})
}

func (s *subject) claimImage(out *claims) (string, error) {
	im, digests := s.image(out)
	ref, err := out.add(contracts.TypeImage, cmp.Or(im.key(), s.name), s.imageAttributes(im))
	out.addDigests(ref, digests)
	switch {
	case err != nil:
		return "", err
	case im.key() == "":
		out.warnf("the image is known only by a name, so no container can be matched to it; %s", digestHint)
	case im.digest() == "":
		out.warnf("the image is known only by its tag, and tags move; %s", digestHint)
	case s.tool == syft && im.registryDigest == "" && im.digest() == im.otherDigest:
		out.warnf("the image is known only by the digest that Syft gave, which is in no registry if Syft read it from a daemon or an archive; %s", digestHint)
	}
	return ref, nil
}

func (s *subject) imageAttributes(im image) map[string]string {
	attributes := im.attributes()
	if s.listsComponents {
		attributes["component_count"] = strconv.Itoa(s.components)
	}
	return attributes
}

// addDigests keeps those of an image's digests that no attribute holds yet.
func (c *claims) addDigests(ref string, digests []string) {
	i, known := c.assets[ref]
	if !known {
		return
	}
	kept := c.doc.Assets[i].Attributes
	others := slices.Concat(strings.Split(kept[contracts.AttrOtherDigests], ","), digests)
	seen := map[string]bool{"": true, kept[contracts.AttrDigest]: true, kept[contracts.AttrImageID]: true}
	others = slices.DeleteFunc(others, func(digest string) bool {
		repeated := seen[digest]
		seen[digest] = true
		return repeated
	})
	if len(others) > maxOtherDigests {
		c.warnf("%s has %d other digests; the first %d were kept", ref, len(others), maxOtherDigests)
		others = others[:maxOtherDigests]
	}
	if len(others) > 0 {
		slices.Sort(others)
		kept[contracts.AttrOtherDigests] = strings.Join(others, ",")
	}
}

// claimAs adds the asset that the caller names, with what the SBOM says about an
// asset of that type.
func (s *subject) claimAs(override string, out *claims) (string, error) {
	kind, key, ok := strings.Cut(override, ":")
	if !ok {
		return "", refuse("subject", "must be <type>:<key>, such as service:payments-api")
	}
	t, err := contracts.ParseAssetType(kind)
	if err != nil {
		return "", refuse("subject", "has a type that %v", err)
	}
	if _, err := parseKey(t, key); err != nil {
		return "", refuse("subject", "has a key that %v", err)
	}
	var (
		attributes map[string]string
		digests    []string
	)
	switch {
	case t == contracts.TypeImage:
		key, attributes, digests = s.imageAs(strings.TrimSpace(key), out)
	case t == contracts.TypeService && s.isApplication():
		attributes = serviceAttributes("", s.version, s.description)
	}
	ref, err := out.add(t, key, attributes)
	if err != nil {
		return "", refuse("subject", "has a key that %v", err)
	}
	out.addDigests(ref, digests)
	return ref, nil
}

// imageAs spells a digest or a tagged name as every other reader does, and
// leaves any other key as the caller gave it.
func (s *subject) imageAs(given string, out *claims) (key string, attributes map[string]string, digests []string) {
	im := parseImageName(given)
	im.registryDigest, im.otherDigest = im.digest(), ""
	if im.digest() == "" && im.tag == "" {
		im = image{}
	}
	key = cmp.Or(im.key(), given)
	described, digests := s.image(out)
	im.fill(described)
	return key, s.imageAttributes(im), digests
}
