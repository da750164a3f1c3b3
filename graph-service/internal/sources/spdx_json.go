package sources

func isSPDXJSON(in *input) bool {
	top := in.outline()
	return top.has("spdxversion") || (top.has("spdxid") && top.has("packages"))
}

func readSPDXJSON(in *input, opts Options, out *claims) error {
	d, w := newSPDX(in, out), walkJSON(in.text(), out)
	for name := range w.members() {
		switch name {
		case "spdxversion":
			d.checkVersion(w.string())
		case "name":
			d.name = w.string()
		case "documentnamespace":
			d.namespace = w.string()
		case "creationinfo":
			d.readCreators(w)
		case "documentdescribes":
			for range w.elements() {
				d.described[w.string()] = true
			}
		case "packages":
			for range w.elements() {
				d.readPackage(w)
			}
		case "relationships":
			for range w.elements() {
				d.readRelationship(w)
			}
		}
	}
	if err := w.finish(); err != nil {
		return err
	}
	return d.claim(opts.Subject)
}

func (d *spdx) readCreators(w *jsonWalker) {
	for name := range w.members() {
		if name == "creators" {
			for range w.elements() {
				d.noteCreator(w.string())
			}
		}
	}
}

func (d *spdx) readPackage(w *jsonWalker) {
	var (
		p       spdxPackage
		remarks []string // the ID may follow them
	)
	for name := range w.members() {
		switch name {
		case "spdxid":
			p.id = w.string()
		case "name":
			p.name = w.string()
		case "versioninfo":
			p.version = w.string()
		case "primarypackagepurpose":
			p.kind = w.string()
		case "checksums":
			readPairs(w, "algorithm", "checksumvalue", p.noteChecksum)
		case "externalrefs":
			readPairs(w, "referencetype", "referencelocator", p.noteReference)
		case "annotations", "attributiontexts":
			remarks = append(remarks, readImageRemarks(w)...)
		}
	}
	for _, text := range remarks {
		d.remark(p.id, text)
	}
	if p != (spdxPackage{}) {
		d.addPackage(&p)
	}
}

// readImageRemarks reads a list of texts or of annotations.
func readImageRemarks(w *jsonWalker) (remarks []string) {
	for range w.elements() {
		var text string
		if w.peek() == '{' {
			text, _ = readPair(w, "comment", "")
		} else {
			text = w.string()
		}
		if isImageRemark(text) {
			remarks = append(remarks, text)
		}
	}
	return remarks
}

func (d *spdx) readRelationship(w *jsonWalker) {
	var from, kind, to string
	for name := range w.members() {
		switch name {
		case "spdxelementid":
			from = w.string()
		case "relationshiptype":
			kind = w.string()
		case "relatedspdxelement":
			to = w.string()
		}
	}
	d.relate(from, kind, to)
}

// readPair reads two members of an object. In XML the second is the element's text.
func readPair(w treeWalker, first, second string) (a, b string) {
	for name := range w.members() {
		switch name {
		case first:
			a = w.string()
		case second, xmlText:
			b = w.string()
		}
	}
	return a, b
}

// readPairs passes two members of each object in a list to take.
func readPairs(w treeWalker, first, second string, take func(a, b string)) {
	for range w.elements() {
		take(readPair(w, first, second))
	}
}
