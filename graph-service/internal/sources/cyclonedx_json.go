package sources

import (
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

var knownCycloneDXVersion = regexp.MustCompile(`^1\.[0-7]$`)

// A cycloneDX is the reading of one BOM.
type cycloneDX struct {
	*jsonWalker
	out *claims

	subject    subject
	subjectRef string // its bom-ref
	services   []cycloneDXService
}

type cycloneDXService struct{ ref, name, version, description string }

func readCycloneDXJSON(in *input, opts Options, out *claims) error {
	bom := &cycloneDX{jsonWalker: walkJSON(in.text(), out), out: out}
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
		readCycloneDXDependencies(walkJSON(in.text(), out), assets, out)
	}
	return nil
}

func (bom *cycloneDX) read() {
	for name := range bom.members() {
		switch name {
		case "specversion":
			if !knownCycloneDXVersion.MatchString(bom.string()) {
				bom.out.warnf("specVersion is not one of 1.0 to 1.7; the fields of those versions were read")
			}
		case "metadata":
			bom.readMetadata()
		case "components":
			bom.countComponents()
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
			bom.countComponents()
		}
	}
}

// readTools takes both forms: a list of tools, and since 1.5 an object that
// holds lists of components and services.
func (bom *cycloneDX) readTools() {
	for range bom.elements() {
		for name := range bom.members() {
			switch name {
			case "name":
				bom.subject.noteTool(bom.string())
			case "components", "services":
				bom.readTools()
			}
		}
	}
}

func (bom *cycloneDX) readHashes() {
	for range bom.elements() {
		if algorithm, content := bom.pair("alg", "content"); strings.EqualFold(algorithm, "SHA-256") {
			bom.subject.checksum = content
		}
	}
}

func (bom *cycloneDX) readProperties() {
	for range bom.elements() {
		name, value := bom.pair("name", "value")
		bom.subject.noteProperty(name, value, bom.out)
	}
}

// pair reads two members of an object.
func (bom *cycloneDX) pair(first, second string) (a, b string) {
	for name := range bom.members() {
		switch name {
		case first:
			a = bom.string()
		case second:
			b = bom.string()
		}
	}
	return a, b
}

func (bom *cycloneDX) countComponents() {
	if bom.peek() == '[' {
		bom.subject.listsComponents = true
	}
	for range bom.elements() {
		if bom.peek() == '{' {
			bom.subject.components++
			bom.subject.listsComponents = true
		}
		for name := range bom.members() {
			if name == "components" {
				bom.countComponents()
			}
		}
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

func readCycloneDXDependencies(w *jsonWalker, assets map[string]string, out *claims) {
	for name := range w.members() {
		if name != "dependencies" {
			continue
		}
		for range w.elements() {
			from, needs := readCycloneDXDependency(w, assets)
			for to := range needs {
				out.depend(from, to)
			}
		}
	}
}

func readCycloneDXDependency(w *jsonWalker, assets map[string]string) (from string, needs map[string]bool) {
	needs = map[string]bool{}
	for name := range w.members() {
		switch name {
		case "ref":
			from = assets[w.string()]
		case "dependson":
			for range w.elements() {
				if to := assets[w.string()]; to != "" {
					needs[to] = true
				}
			}
		}
	}
	return from, needs
}
