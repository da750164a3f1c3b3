package sbom

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/package-url/packageurl-go"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/oci"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/reader"
)

const (
	maxComponents   = 1_000_000 // in one SBOM
	maxPackageBytes = 1024
	operatingSystem = "operating-system"
)

// A component is an entry of an SBOM, as it is written.
type component struct {
	kind                       string // in lower case: container, application, file, ...
	name, group, version, purl string
	checksum                   string // its SHA-256
	source                     sourcePackage
	distro                     string // Syft's id-version for an operating system, whose name may be prose
}

func (c *component) noteChecksum(algorithm, value string) {
	if strings.EqualFold(strings.ReplaceAll(algorithm, "-", ""), "sha256") {
		c.checksum = value
	}
}

// owned returns c without text that is borrowed from its document. Packages may stay borrowed, since
// only their canonical forms outlast the checking of the document.
func (c component) owned() component {
	for _, text := range [...]*string{&c.kind, &c.name, &c.group, &c.version, &c.purl, &c.checksum, &c.source.name, &c.source.version, &c.distro} {
		*text = strings.Clone(*text)
	}
	return c
}

// asserted returns "" for the words by which SPDX gives no value. Converters carry them into CycloneDX.
func asserted(value string) string {
	if value == "NOASSERTION" || value == "NONE" {
		return ""
	}
	return value
}

// imageDigest returns "" unless the component is an image with a digest.
func (c component) imageDigest() string {
	im, hasPURL := oci.ParsePURL(c.purl)
	if !hasPURL && c.kind != "container" {
		return ""
	}
	_, inVersion := oci.ParseVersion(c.version)
	named := oci.ParseName(c.name)
	return cmp.Or(im.Digest(), named.Digest(), inVersion, oci.ParseDigest(c.checksum))
}

// contents are what an SBOM lists.
type contents struct {
	packages        []contracts.Package
	components      int
	listsComponents bool // tells an empty list of components from a missing one

	platforms  map[string]bool // the package URLs of images and operating systems
	distros    map[string]bool // the operating systems, as id-version
	lackDistro []int           // the places in packages of a distribution's packages that name no release
}

func roomForComponents(n int, out *reader.Claims) bool {
	return out.Within(n, maxComponents, "lists more than %d components")
}

func (l *contents) noteComponent(c component, out *reader.Claims) {
	l.components++
	l.listsComponents = true
	if roomForComponents(l.components, out) {
		l.keep(c, parsePURL(c.purl), l.components, out)
	}
}

// keep adds a component to the packages, unless it is a file without a package URL. Its number is for
// warnings, and is 0 for the subject itself.
func (l *contents) keep(c component, url purl, number int, out *reader.Claims) {
	if c.kind == "file" && c.purl == "" {
		return
	}
	c.version = asserted(c.version)
	id, err := c.identify(url)
	if err != nil {
		out.Warnf("component %d was dropped: it has no usable package URL, and its name or version %v", number, err)
		out.Skip("component")
		return
	}
	p := c.describe(id, func(field string, err error) {
		out.Warnf("the %s of component %d was dropped: it %v", field, number, err)
	})
	switch {
	case id.isFromDistribution():
		if !strings.Contains(p.PURL, "?distro=") {
			l.lackDistro = append(l.lackDistro, len(l.packages))
		}
	case c.kind == "container" || id.isImage():
		addTo(&l.platforms, p.PURL)
	case c.kind == operatingSystem:
		addTo(&l.platforms, p.PURL)
		l.noteDistro(cmp.Or(c.distro, distroOf(p.Name, p.Version)))
	}
	l.packages = append(l.packages, p)
}

func addTo(set *map[string]bool, member string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[member] = true
}

func (l *contents) noteDistro(distro string) {
	if distro != "" && checkPackageText(distro) == nil {
		addTo(&l.distros, distro)
	}
}

// supplyDistro gives the operating system to the packages that name no release. With
// several systems it cannot tell which, and a wrong release would clear a package falsely.
func (l *contents) supplyDistro() {
	if len(l.distros) != 1 {
		return
	}
	var first string // qualifiers are sorted
	for distro := range l.distros {
		first = "?" + packageurl.Qualifier{Key: "distro", Value: distro}.String()
	}
	for _, i := range l.lackDistro {
		bare, others, _ := strings.Cut(l.packages[i].PURL, "?")
		if whole := strings.TrimSuffix(bare+first+"&"+others, "&"); checkPackageText(whole) == nil {
			l.packages[i].PURL = whole
		}
	}
}

// An identity is a package URL that has passed its checks, and its spelling without qualifiers.
type identity struct {
	purl
	text string
}

// identify returns the component's own package URL if that is usable, and otherwise a generic one.
func (c *component) identify(own purl) (identity, error) {
	if own.Type == packageurl.TypeGolang {
		if id, ok := own.withGoModule(c).usable(); ok {
			return id, nil
		}
	}
	if id, ok := own.usable(); ok {
		return id, nil
	}
	if c.name == "" {
		return identity{}, errors.New("is missing")
	}
	generic := purl{PackageURL: packageurl.PackageURL{Type: packageurl.TypeGeneric, Namespace: c.group, Name: c.name, Version: c.version}}
	if id, err := generic.check(); err == nil {
		return id, nil
	}
	generic.Namespace = ""
	return generic.check()
}

func (p purl) usable() (identity, bool) {
	if p.Name == "" || p.holdsUserinfo() {
		return identity{}, false
	}
	id, err := p.check()
	return id, err == nil
}

// check sees the parts of a package URL as well as the whole, since
// percent-encoding would hide an address or a secret.
func (p purl) check() (identity, error) {
	text := p.ToString()
	return identity{p, text}, cmp.Or(checkPackageText(p.Namespace), checkPackageText(p.Name), checkPackageText(p.Version), checkPackageText(text))
}

// describe returns the package without the fields that fail their checks, and passes those to dropped.
func (c *component) describe(id identity, dropped func(field string, err error)) contracts.Package {
	checked := func(field, value string) string {
		if value == "" || value == id.Name || value == id.Version { // as most are, and those have passed
			return value
		}
		if err := checkPackageText(value); err != nil {
			dropped(field, err)
			return ""
		}
		return value
	}
	checkedSource := func(s sourcePackage) sourcePackage {
		if checked("source package", s.name) == "" {
			return sourcePackage{}
		}
		return sourcePackage{s.name, checked("source version", s.version)}
	}
	upstream := id.upstream()
	stated := parseUpstream(upstream)
	inURL := checkedSource(stated)
	if inURL != stated {
		upstream = inURL.name
	}
	source := inURL.or(checkedSource(c.source))

	p := contracts.Package{
		PURL: id.text, Name: cmp.Or(checked("name", c.name), id.Name),
		Group: checked("group", c.group), Version: checked("version", c.version),
		Source: source.name, SourceVersion: source.version,
	}
	if id.query == "" {
		return p
	}
	separator := "?"
	for _, q := range [...]packageurl.Qualifier{
		{Key: "distro", Value: checked("distro", id.distro())}, {Key: "epoch", Value: checked("epoch", id.qualifier("epoch"))}, {Key: "upstream", Value: upstream},
	} {
		if q.Value == "" {
			continue
		}
		if longer := checked(q.Key, p.PURL+separator+q.String()); longer != "" {
			p.PURL, separator = longer, "&"
		}
	}
	return p
}

// CheckPackage returns why no SBOM could have given p, or nil.
func CheckPackage(p contracts.Package) error {
	url := parsePURL(p.PURL)
	switch {
	case !strings.HasPrefix(p.PURL, "pkg:") || url.Name == "":
		return errors.New("has no package URL in purl")
	case url.Type != packageurl.TypeGeneric && url.holdsUserinfo(): // a generic one is made of any name
		return errors.New("has a login in its package URL")
	}
	_, err := url.check()
	err = cmp.Or(err, checkPackageText(unescaped(url.subpath)))
	for pair := range strings.SplitSeq(url.query, "&") {
		key, value, _ := strings.Cut(pair, "=")
		parts := sourcePackage{name: unescaped(value)}
		if key == "upstream" { // its name@version can look like an address
			parts = parseUpstream(parts.name)
		}
		err = cmp.Or(err, checkPackageText(parts.name), checkPackageText(parts.version))
	}
	for _, text := range [...]string{p.PURL, p.Name, p.Group, p.Version, p.Source, p.SourceVersion} {
		err = cmp.Or(err, checkPackageText(text))
	}
	if err != nil {
		return fmt.Errorf("has a value that %w", err)
	}
	return nil
}

func checkPackageText(s string) error {
	if len(s) > maxPackageBytes {
		return fmt.Errorf("is longer than %d bytes", maxPackageBytes)
	}
	return contracts.CheckText(s)
}
