package sbom

import (
	"strings"

	"github.com/asset-registry/asset-registry/graph-service/internal/sources/reader"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/scan"
)

// SPDX3 is SPDX 3, read as the plain JSON that its schema prescribes. Expanding it as
// JSON-LD would mean fetching its context.
var SPDX3 = reader.Format{Name: "spdx3-jsonld", Source: source, Mode: "merge", Detect: isSPDX3, Read: readSPDX3}

func isSPDX3(in *scan.Input) bool {
	top := in.Outline()
	if context := top.Members["@context"]; context != "" || !top.Has("@context") {
		return strings.Contains(context, "spdx.")
	}
	w := scan.WalkJSON(in.Text(), nil)
	found := false
	for name := range w.Members() {
		if name == "@context" {
			found = found || strings.Contains(string(w.RawValue()), "spdx.")
		}
	}
	return found
}

func readSPDX3(in *scan.Input, opts reader.Options, out *reader.Claims) error {
	d := spdx3{spdx: newSPDX(opts, out), w: scan.WalkJSON(in.Text(), out.Warnings)}
	d.readElement()
	if err := d.w.Finish(); err != nil {
		return err
	}
	if d.version != "" {
		d.checkVersion(d.version)
	}
	return d.claim(opts.Subject)
}

type spdx3 struct {
	*spdx
	w       *scan.JSON
	version string // repeated in each CreationInfo
}

// An spdx3Element has the fields of every class that is read, since its class may be named last.
type spdx3Element struct {
	spdxPackage
	class, from, relationship, about, statement string
	to                                          []string
}

// readElement reads an element, or a reference to one, and returns its ID.
func (d *spdx3) readElement() string {
	if d.w.Peek() == '"' {
		return d.w.Text()
	}
	var e spdx3Element
	for name := range d.w.Members() {
		d.readField(&e, strings.TrimPrefix(name, "software_"))
	}
	switch class := strings.ToLower(e.class); {
	case strings.HasSuffix(class, "package"):
		p := e.spdxPackage
		d.addPackage(&p)
	case class == "tool":
		d.subject.noteTool(e.name)
	case class == "spdxdocument":
		d.name = e.name
	case class == "annotation":
		d.remark(e.about, e.statement)
	}
	for _, to := range e.to {
		d.relate(e.from, e.relationship, to)
	}
	return e.id
}

func (d *spdx3) readField(e *spdx3Element, name string) {
	switch w := d.w; name {
	case "type", "@type":
		e.class = w.Text()
	case "spdxid", "@id":
		e.id = w.Text()
	case "name":
		e.name = w.Text()
	case "packageversion":
		e.version = w.Text()
	case "packageurl":
		e.purl = w.Text()
	case "primarypurpose":
		e.kind = w.Text()
	case "sourceinfo":
		e.source = parseSourceInfo(w.Text())
	case "externalidentifier":
		treeWalker{json: w}.readPairs("externalidentifiertype", "identifier", e.noteReference)
	case "verifiedusing":
		treeWalker{json: w}.readPairs("algorithm", "hashvalue", e.noteChecksum)
	case "specversion":
		d.version = w.Text()
	case "relationshiptype":
		e.relationship = w.Text()
	case "statement":
		e.statement = w.Text()
	default:
		d.readLink(e, name)
	}
}

// readLink reads a field that refers to other elements, or holds them.
func (d *spdx3) readLink(e *spdx3Element, name string) {
	switch name {
	case "from":
		e.from = d.readElement()
	case "subject":
		e.about = d.readElement()
	case "to":
		for range d.w.Elements() {
			if id := d.readElement(); id != "" {
				e.to = append(e.to, id)
			}
		}
	case "rootelement":
		for range d.w.Elements() {
			d.described[d.readElement()] = true
		}
	case "@graph", "element", "creationinfo", "createdusing":
		for range d.w.Elements() {
			d.readElement()
		}
	}
}
