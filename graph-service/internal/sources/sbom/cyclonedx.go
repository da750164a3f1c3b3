package sbom

import (
	"regexp"
	"strings"

	"github.com/asset-registry/asset-registry/graph-service/internal/sources/reader"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/scan"
)

// This reader does without cyclonedx-go, whose decoder fails a whole document on
// a specVersion it does not know or on one field of the wrong type, and keeps
// every licence, hash and property of every component in memory.

// CycloneDXJSON is CycloneDX 1.0 to 1.7 in JSON.
var CycloneDXJSON = reader.Format{Name: "cyclonedx-json", Source: source, Mode: "merge", Detect: isCycloneDXJSON, Read: readCycloneDXJSON}

// CycloneDXXML is CycloneDX 1.0 to 1.7 in XML.
var CycloneDXXML = reader.Format{Name: "cyclonedx-xml", Source: source, Mode: "merge", Detect: isCycloneDXXML, Read: readCycloneDXXML}

func isCycloneDXJSON(in *scan.Input) bool {
	top := in.Outline()
	if name := top.Members["bomformat"]; name != "" {
		return strings.EqualFold(name, "CycloneDX")
	}
	return strings.Contains(top.Members["$schema"], "cyclonedx.org/") ||
		(top.Has("specversion") && (top.Has("metadata") || top.Has("components") || top.Has("services")))
}

func isCycloneDXXML(in *scan.Input) bool {
	root := in.XMLRoot()
	return strings.EqualFold(root.Local, "bom") && (root.Space == "" || strings.Contains(root.Space, "cyclonedx.org/"))
}

var knownCycloneDXVersion = regexp.MustCompile(`^1\.[0-7]$`)

// A cycloneDX is the reading of one BOM.
type cycloneDX struct {
	treeWalker
	out *reader.Claims

	subject    subject
	subjectRef string // its bom-ref
	services   []cycloneDXService
}

type cycloneDXService struct{ ref, name, version, description string }

func readCycloneDXJSON(in *scan.Input, opts reader.Options, out *reader.Claims) error {
	return readCycloneDX(func() treeWalker { return treeWalker{json: scan.WalkJSON(in.Text(), out.Warnings)} }, opts, out)
}

func readCycloneDXXML(in *scan.Input, opts reader.Options, out *reader.Claims) error {
	if err := in.UseDeclaredEncoding(); err != nil {
		return err
	}
	if _, version, ok := strings.Cut(in.XMLRoot().Space, "/bom/"); ok {
		checkCycloneDXVersion(version, out)
	}
	return readCycloneDX(func() treeWalker { return treeWalker{xml: scan.WalkXML(in.Text())} }, opts, out)
}

func checkCycloneDXVersion(version string, out *reader.Claims) {
	if !knownCycloneDXVersion.MatchString(version) {
		out.Warnf("specVersion is not one of 1.0 to 1.7; the fields of those versions were read")
	}
}

func readCycloneDX(walk func() treeWalker, opts reader.Options, out *reader.Claims) error {
	bom := &cycloneDX{treeWalker: walk(), out: out, subject: subject{attested: opts.Attested}}
	bom.read()
	if err := bom.Finish(); err != nil {
		return err
	}
	assets, err := bom.claim(opts.Subject)
	if err != nil {
		return err
	}
	// Dependencies may precede the services they name, and most join components.
	// A second pass keeps only those between assets.
	if len(assets) > 1 {
		readCycloneDXDependencies(walk(), assets, out)
	}
	return nil
}

func (bom *cycloneDX) read() {
	for name := range bom.Members {
		switch name {
		case "specversion":
			checkCycloneDXVersion(bom.Text(), bom.out)
		case "metadata":
			bom.readMetadata()
		case "components":
			bom.readComponents()
		case "services":
			bom.readServices()
		}
	}
}

func (bom *cycloneDX) readMetadata() {
	for name := range bom.Members {
		switch name {
		case "component":
			bom.readSubject()
		case "tools":
			bom.readTools()
		case "properties":
			bom.readProperties()
		}
	}
}

func (bom *cycloneDX) readSubject() {
	s := &bom.subject
	for name := range bom.Members {
		switch name {
		case "bom-ref":
			bom.subjectRef = bom.Text()
		case "description":
			s.description = bom.Text()
		case "properties":
			bom.readProperties()
		case "pedigree":
			for _, digest := range bom.readVariants() {
				s.variants = append(s.variants, variant{"", digest})
			}
		default:
			bom.readField(&s.component, name)
		}
	}
	s.component = s.owned()
}

// readField borrows a member that the subject and the other components have in common.
func (bom *cycloneDX) readField(c *component, name string) {
	switch name {
	case "type":
		c.kind = strings.ToLower(bom.Borrow())
	case "name":
		c.name = bom.Borrow()
	case "group":
		c.group = bom.Borrow()
	case "version":
		c.version = bom.Borrow()
	case "purl":
		c.purl = bom.Borrow()
	case "hashes":
		bom.borrowPairs("alg", "content", c.noteChecksum)
	case "components":
		bom.readComponents()
	}
}

// readVariants returns the digests of the images among a pedigree's variants. Its
// ancestors are base images, which are not the same image.
func (bom *cycloneDX) readVariants() (digests []string) {
	for name := range bom.Members {
		if name != "variants" {
			continue
		}
		for range bom.Elements {
			var c component
			for field := range bom.Members {
				bom.readField(&c, field)
			}
			if digest := c.owned().imageDigest(); digest != "" {
				digests = append(digests, digest)
			}
		}
	}
	return digests
}

// readTools takes both forms: a list of tools, and since 1.5 an object that
// holds lists of components and services.
func (bom *cycloneDX) readTools() {
	for range bom.Elements {
		bom.readTool()
	}
}

func (bom *cycloneDX) readTool() {
	for name := range bom.Members {
		switch name {
		case "name":
			bom.subject.noteTool(bom.Text())
		case "components", "services":
			bom.readTools()
		case "component", "service": // in XML
			bom.readTool()
		}
	}
}

// readProperties reads those of the metadata or the subject.
func (bom *cycloneDX) readProperties() {
	var p properties
	bom.readPairs("name", "value", func(name, value string) {
		p.note(name, value)
		bom.subject.noteProperty(name, value, bom.out)
	})
	bom.subject.noteDistro(p.distro())
}

func (bom *cycloneDX) readComponents() {
	if bom.AtList() {
		bom.subject.listsComponents = true
	}
	for range bom.Elements {
		bom.readComponent()
	}
}

func (bom *cycloneDX) readComponent() {
	var (
		c        component
		p        properties
		variants []string
		isEntry  bool
	)
	for name := range bom.Members {
		isEntry = true
		switch name {
		case "properties":
			bom.borrowPairs("name", "value", p.note)
		case "pedigree":
			variants = bom.readVariants()
		default:
			bom.readField(&c, name)
		}
	}
	if !isEntry {
		return
	}
	s := &bom.subject
	c.source, c.distro = p.sourcePackage(), p.distro()
	s.noteComponent(c, bom.out)
	for _, digest := range variants {
		if index := c.owned().imageDigest(); index != "" {
			s.variants = append(s.variants, variant{index, digest})
		}
	}
}

func (bom *cycloneDX) readServices() {
	for range bom.Elements {
		var service cycloneDXService
		for name := range bom.Members {
			switch name {
			case "bom-ref":
				service.ref = bom.Text()
			case "name":
				service.name = bom.Text()
			case "version":
				service.version = bom.Text()
			case "description":
				service.description = bom.Text()
			case "services":
				bom.readServices()
			}
		}
		if service.name == "" {
			bom.out.Skip("service without a name")
		} else if bom.out.RoomFor(len(bom.services) + 1) {
			bom.services = append(bom.services, service)
		}
	}
}

// claim adds the subject and the services, and returns their references by bom-ref.
func (bom *cycloneDX) claim(override string) (map[string]string, error) {
	assets := map[string]string{}
	link := func(bomRef, ref string) {
		if bomRef != "" && ref != "" && assets[bomRef] == "" {
			assets[bomRef] = ref
		}
	}
	ref, err := bom.subject.claim(override, bom.out)
	if err != nil {
		return nil, err
	}
	link(bom.subjectRef, ref)
	for _, s := range bom.services {
		link(s.ref, bom.out.AddService(s.name, serviceAttributes(s.name, s.version, s.description)))
	}
	return assets, nil
}

func readCycloneDXDependencies(w treeWalker, assets map[string]string, out *reader.Claims) {
	for name := range w.Members {
		if name != "dependencies" {
			continue
		}
		for range w.Elements {
			readCycloneDXDependency(w, assets, out)
		}
	}
}

// readCycloneDXDependency claims what one entry needs, and returns the entry's asset or "".
func readCycloneDXDependency(w treeWalker, assets map[string]string, out *reader.Claims) (from string) {
	needs := map[string]bool{}
	for name := range w.Members {
		switch name {
		case "ref":
			from = assets[w.Text()]
		case "dependson":
			for range w.Elements {
				needs[assets[w.Text()]] = true
			}
		case "dependency": // in XML
			needs[readCycloneDXDependency(w, assets, out)] = true
		}
	}
	delete(needs, "")
	for to := range needs {
		out.Depend(from, to)
	}
	return from
}
