package sources

import (
	"iter"
	"regexp"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
)

// This reader does without cyclonedx-go, whose decoder fails a whole document on
// a specVersion it does not know or on one field of the wrong type, and keeps
// every licence, hash and property of every component in memory.

func isCycloneDXJSON(in *input) bool {
	top := in.outline()
	if name := top.members["bomformat"]; name != "" {
		return strings.EqualFold(name, "CycloneDX")
	}
	return strings.Contains(top.members["$schema"], "cyclonedx.org/") ||
		(top.has("specversion") && (top.has("metadata") || top.has("components") || top.has("services")))
}

func isCycloneDXXML(in *input) bool {
	root := in.xmlRoot()
	return strings.EqualFold(root.Local, "bom") && (root.Space == "" || strings.Contains(root.Space, "cyclonedx.org/"))
}

// A treeWalker is a [jsonWalker] or an [xmlWalker], so that one reader serves both syntaxes.
type treeWalker interface {
	members() iter.Seq[string]
	elements() func(yield func() bool)
	string() string
	atList() bool
	finish() error
}

var knownCycloneDXVersion = regexp.MustCompile(`^1\.[0-7]$`)

// A cycloneDX is the reading of one BOM.
type cycloneDX struct {
	treeWalker
	out *claims

	subject    subject
	subjectRef string // its bom-ref
	services   []cycloneDXService
}

type cycloneDXService struct{ ref, name, version, description string }

func readCycloneDXJSON(in *input, opts Options, out *claims) error {
	return readCycloneDX(func() treeWalker { return walkJSON(in.text(), out) }, in, opts, out)
}

func readCycloneDXXML(in *input, opts Options, out *claims) error {
	if err := in.useDeclaredEncoding(); err != nil {
		return err
	}
	if _, version, ok := strings.Cut(in.xmlRoot().Space, "/bom/"); ok {
		checkCycloneDXVersion(version, out)
	}
	return readCycloneDX(func() treeWalker { return walkXML(in.text()) }, in, opts, out)
}

func checkCycloneDXVersion(version string, out *claims) {
	if !knownCycloneDXVersion.MatchString(version) {
		out.warnf("specVersion is not one of 1.0 to 1.7; the fields of those versions were read")
	}
}

func readCycloneDX(walk func() treeWalker, in *input, opts Options, out *claims) error {
	bom := &cycloneDX{treeWalker: walk(), out: out, subject: subject{attested: in.attested}}
	bom.read()
	if err := bom.finish(); err != nil {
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
	for name := range bom.members() {
		switch name {
		case "specversion":
			checkCycloneDXVersion(bom.string(), bom.out)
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
	for name := range bom.members() {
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
	for name := range bom.members() {
		switch name {
		case "bom-ref":
			bom.subjectRef = bom.string()
		case "type":
			s.kind = strings.ToLower(bom.string())
		case "name":
			s.name = bom.string()
		case "version":
			s.version = bom.string()
		case "description":
			s.description = bom.string()
		case "purl":
			s.purl = bom.string()
		case "hashes":
			bom.readHashes()
		case "properties":
			bom.readProperties()
		case "components":
			bom.readComponents()
		}
	}
}

// readTools takes both forms: a list of tools, and since 1.5 an object that
// holds lists of components and services.
func (bom *cycloneDX) readTools() {
	for range bom.elements() {
		bom.readTool()
	}
}

func (bom *cycloneDX) readTool() {
	for name := range bom.members() {
		switch name {
		case "name":
			bom.subject.noteTool(bom.string())
		case "components", "services":
			bom.readTools()
		case "component", "service": // in XML
			bom.readTool()
		}
	}
}

func (bom *cycloneDX) readHashes() {
	for range bom.elements() {
		if algorithm, content := readPair(bom, "alg", "content"); strings.EqualFold(algorithm, "SHA-256") {
			bom.subject.checksum = content
		}
	}
}

func (bom *cycloneDX) readProperties() {
	for range bom.elements() {
		name, value := readPair(bom, "name", "value")
		bom.subject.noteProperty(name, value, bom.out)
	}
}

func (bom *cycloneDX) readComponents() {
	if bom.atList() {
		bom.subject.listsComponents = true
	}
	for range bom.elements() {
		bom.readComponent()
	}
}

func (bom *cycloneDX) readComponent() {
	var (
		c       component
		isEntry bool
	)
	for name := range bom.members() {
		isEntry = true
		switch name {
		case "type":
			c.kind = strings.ToLower(bom.string())
		case "name":
			c.name = bom.string()
		case "version":
			c.version = bom.string()
		case "purl":
			c.purl = bom.string()
		case "components":
			bom.readComponents()
		}
	}
	if isEntry {
		bom.subject.noteComponent(c, bom.out)
	}
}

func (bom *cycloneDX) readServices() {
	for range bom.elements() {
		var service cycloneDXService
		for name := range bom.members() {
			switch name {
			case "bom-ref":
				service.ref = bom.string()
			case "name":
				service.name = bom.string()
			case "version":
				service.version = bom.string()
			case "description":
				service.description = bom.string()
			case "services":
				bom.readServices()
			}
		}
		if service.name == "" {
			bom.out.skip("service without a name")
		} else if bom.out.roomFor(len(bom.services) + 1) {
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
		ref, err := bom.out.add(contracts.TypeService, s.name, serviceAttributes(s.name, s.version, s.description))
		if err != nil {
			bom.out.warnf("a service was skipped: its name %v", err)
			bom.out.skip("service with a refused name")
		}
		link(s.ref, ref)
	}
	return assets, nil
}

func readCycloneDXDependencies(w treeWalker, assets map[string]string, out *claims) {
	for name := range w.members() {
		if name != "dependencies" {
			continue
		}
		for range w.elements() {
			readCycloneDXDependency(w, assets, out)
		}
	}
}

// readCycloneDXDependency claims what one entry needs, and returns the entry's asset or "".
func readCycloneDXDependency(w treeWalker, assets map[string]string, out *claims) (from string) {
	needs := map[string]bool{}
	for name := range w.members() {
		switch name {
		case "ref":
			from = assets[w.string()]
		case "dependson":
			for range w.elements() {
				needs[assets[w.string()]] = true
			}
		case "dependency": // in XML
			needs[readCycloneDXDependency(w, assets, out)] = true
		}
	}
	delete(needs, "")
	for to := range needs {
		out.depend(from, to)
	}
	return from
}
