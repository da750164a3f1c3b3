package sources

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/package-url/packageurl-go"

	"github.com/asset-registry/asset-registry/contracts"
)

const (
	maxComponents   = 1_000_000 // in one SBOM
	maxPackageBytes = 1024
	maxToolBytes    = 100
	syft            = "syft"
)

// A component is an entry of an SBOM, as it is written.
type component struct{ kind, name, version, purl string }

// A packageSet holds each package URL once, in the order of the document.
type packageSet struct {
	list []Package
	seen map[string]struct{}
}

func (set *packageSet) add(p Package) {
	if set.seen == nil {
		set.seen = map[string]struct{}{}
	}
	if _, repeated := set.seen[p.PURL]; !repeated {
		set.seen[p.PURL] = struct{}{}
		set.list = append(set.list, p)
	}
}

type sbomID struct {
	assetType contracts.AssetType
	key, tool string
}

// addSBOM claims an asset's packages. Those that one tool lists in several
// statements are united.
func (c *claims) addSBOM(ref, tool string, packages *packageSet) {
	i, known := c.assets[ref]
	if !known {
		return
	}
	id := sbomID{c.doc.Assets[i].Type, c.doc.Assets[i].Key, tool}
	if earlier := c.packages[id]; earlier != nil {
		for _, p := range packages.list {
			earlier.add(p)
		}
		return
	}
	c.packages[id] = packages
	c.doc.SBOMs = append(c.doc.SBOMs, SBOM{Type: id.assetType, Key: id.key, Tool: tool})
}

// roomForComponents reports whether an SBOM may list so many, and if not fails the document.
func (c *claims) roomForComponents(n int) bool {
	if n > maxComponents && c.err == nil {
		c.err = tooLarge("lists more than %d components", maxComponents)
	}
	return c.err == nil
}

func (s *subject) noteComponent(c component, out *claims) {
	s.components++
	s.listsComponents = true
	if out.roomForComponents(s.components) {
		s.keep(c, s.components, out)
	}
}

// keep adds a component to the packages, unless it is a file without a package URL. Its number is for
// warnings, and is 0 for the subject itself.
func (s *subject) keep(c component, number int, out *claims) {
	if c.kind == "file" && c.purl == "" {
		return
	}
	purl, name, err := c.identify()
	if err != nil {
		out.warnf("component %d was dropped: it has no usable package URL, and its name or version %v", number, err)
		out.skip("component")
		return
	}
	if err := checkPackageText(c.name); err != nil {
		out.warnf("the name of component %d was dropped: it %v", number, err)
		c.name = ""
	}
	s.packages.add(Package{PURL: purl, Name: cmp.Or(c.name, name)})
}

// identify returns the component's package URL, else a generic one, and the name in it.
func (c component) identify() (purl, name string, err error) {
	bare := c.purl
	if i := strings.IndexAny(bare, "?#"); i >= 0 {
		bare = bare[:i]
	}
	if p, err := packageurl.FromString(bare); err == nil && !holdsUserinfo(p) {
		if purl, err := spellPURL(p); err == nil {
			return purl, p.Name, nil
		}
	}
	if c.name == "" {
		return "", "", errors.New("is missing")
	}
	purl, err = spellPURL(packageurl.PackageURL{Type: packageurl.TypeGeneric, Name: c.name, Version: c.version})
	return purl, c.name, err
}

// holdsUserinfo spots user:password@host/path, which the parser takes for a
// namespace, or for a name and a version. An npm scope starts with its "@".
func holdsUserinfo(p packageurl.PackageURL) bool {
	location := strings.TrimPrefix(p.Namespace+"/"+p.Name, "/")
	return strings.LastIndexByte(location, '@') > 0 || strings.HasSuffix(p.Namespace, ":") ||
		(strings.Contains(p.Name, ":") && strings.Contains(p.Version, "/"))
}

// spellPURL checks the parts as well as the whole, since percent-encoding would
// hide an address or a secret.
func spellPURL(p packageurl.PackageURL) (string, error) {
	purl := p.ToString()
	return purl, cmp.Or(checkPackageText(p.Namespace), checkPackageText(p.Name), checkPackageText(p.Version), checkPackageText(purl))
}

func checkPackageText(s string) error {
	if len(s) > maxPackageBytes {
		return fmt.Errorf("is longer than %d bytes", maxPackageBytes)
	}
	return contracts.CheckText(s)
}

var (
	// SPDX joins the version to the name: trivy-0.67.2, trivy-dev, "ko 0.12.0", "apko (devel)".
	toolVersion = regexp.MustCompile(`[-\s_@:/]+(?:v?\d|[(\[]|(?:dev|devel|unknown|version)\b|$).*`)
	scannerName = regexp.MustCompile(`\b(?:syft|trivy|cdxgen)\b`)
)

// noteTool takes the name of a tool that made the SBOM. The first is kept, unless
// a later one is a known scanner: the others merely ran it or converted its output.
func (s *subject) noteTool(given string) {
	if len(given) > maxPackageBytes || scannerName.MatchString(s.tool) {
		return
	}
	name := strings.ToLower(strings.Join(strings.Fields(given), " "))
	if scanner := scannerName.FindString(name); scanner != "" {
		s.tool = scanner
		return
	}
	name = toolVersion.ReplaceAllString(name, "")
	if s.tool == "" && len(name) <= maxToolBytes && contracts.CheckText(given) == nil && contracts.CheckText(name) == nil {
		s.tool = name
	}
}
