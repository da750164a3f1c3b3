package sources

import "strings"

// SPDX 3 is read as the plain JSON that its schema prescribes. Expanding it as
// JSON-LD would mean fetching its context.

func isSPDX3(in *input) bool {
	top := in.outline()
	if context := top.members["@context"]; context != "" || !top.has("@context") {
		return strings.Contains(context, "spdx.")
	}
	w := walkJSON(in.text(), nil)
	found := false
	for name := range w.members() {
		if name == "@context" {
			found = found || strings.Contains(string(w.rawValue()), "spdx.")
		}
	}
	return found
}

func readSPDX3(in *input, opts Options, out *claims) error {
	d := spdx3{spdx: newSPDX(in, out), w: walkJSON(in.text(), out)}
	d.readElement()
	if err := d.w.finish(); err != nil {
		return err
	}
	if d.version != "" {
		d.checkVersion(d.version)
	}
	return d.claim(opts.Subject)
}

type spdx3 struct {
	*spdx
	w       *jsonWalker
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
	if d.w.peek() == '"' {
		return d.w.string()
	}
	var e spdx3Element
	for name := range d.w.members() {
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
		e.class = w.string()
	case "spdxid", "@id":
		e.id = w.string()
	case "name":
		e.name = w.string()
	case "packageversion":
		e.version = w.string()
	case "packageurl":
		e.purl = w.string()
	case "primarypurpose":
		e.kind = w.string()
	case "externalidentifier":
		readPairs(w, "externalidentifiertype", "identifier", e.noteReference)
	case "verifiedusing":
		readPairs(w, "algorithm", "hashvalue", e.noteChecksum)
	case "specversion":
		d.version = w.string()
	case "relationshiptype":
		e.relationship = w.string()
	case "statement":
		e.statement = w.string()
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
		for range d.w.elements() {
			if id := d.readElement(); id != "" {
				e.to = append(e.to, id)
			}
		}
	case "rootelement":
		for range d.w.elements() {
			d.described[d.readElement()] = true
		}
	case "@graph", "element", "creationinfo", "createdusing":
		for range d.w.elements() {
			d.readElement()
		}
	}
}
