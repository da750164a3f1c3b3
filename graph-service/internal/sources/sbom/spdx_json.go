package sbom

import (
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/reader"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/scan"
)

// SPDXJSON is SPDX 2 in JSON.
var SPDXJSON = reader.Format{Name: "spdx-json", Source: source, Mode: "merge", Detect: isSPDXJSON, Read: readSPDXJSON}

func isSPDXJSON(in *scan.Input) bool {
	top := in.Outline()
	return top.Has("spdxversion") || (top.Has("spdxid") && top.Has("packages"))
}

func readSPDXJSON(in *scan.Input, opts reader.Options, out *reader.Claims) error {
	d, w := newSPDX(opts, out), scan.WalkJSON(in.Text(), out.Warnings)
	for name := range w.Members() {
		switch name {
		case "spdxversion":
			d.checkVersion(w.Text())
		case "name":
			d.name = w.Text()
		case "documentnamespace":
			d.namespace = w.Text()
		case "creationinfo":
			d.readCreators(w)
		case "documentdescribes":
			for range w.Elements() {
				d.described[w.Text()] = true
			}
		case "packages":
			for range w.Elements() {
				d.readPackage(w)
			}
		case "relationships":
			for range w.Elements() {
				d.readRelationship(w)
			}
		}
	}
	if err := w.Finish(); err != nil {
		return err
	}
	return d.claim(opts.Subject)
}

func (d *spdx) readCreators(w *scan.JSON) {
	for name := range w.Members() {
		if name == "creators" {
			for range w.Elements() {
				d.noteCreator(w.Text())
			}
		}
	}
}

func (d *spdx) readPackage(w *scan.JSON) {
	var (
		p       spdxPackage
		remarks []string // the ID may follow them
	)
	for name := range w.Members() {
		switch name {
		case "spdxid":
			p.id = w.Text()
		case "name":
			p.name = w.Text()
		case "versioninfo":
			p.version = w.Text()
		case "primarypackagepurpose":
			p.kind = w.Text()
		case "sourceinfo":
			p.source = parseSourceInfo(w.Text())
		case "checksums":
			treeWalker{json: w}.readPairs("algorithm", "checksumvalue", p.noteChecksum)
		case "externalrefs":
			treeWalker{json: w}.readPairs("referencetype", "referencelocator", p.noteReference)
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
func readImageRemarks(w *scan.JSON) (remarks []string) {
	for range w.Elements() {
		var text string
		if w.Peek() == '{' {
			text = readMember(w, "comment")
		} else {
			text = w.Text()
		}
		if isImageRemark(text) {
			remarks = append(remarks, text)
		}
	}
	return remarks
}

func (d *spdx) readRelationship(w *scan.JSON) {
	var from, kind, to string
	for name := range w.Members() {
		switch name {
		case "spdxelementid":
			from = w.Text()
		case "relationshiptype":
			kind = w.Text()
		case "relatedspdxelement":
			to = w.Text()
		}
	}
	d.relate(from, kind, to)
}
