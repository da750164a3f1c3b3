package sbom

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/oci"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/reader"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/scan"
)

// An SBOM may be the predicate of an in-toto statement, the statement the payload
// of a DSSE envelope, and the envelope part of a Sigstore bundle. Signatures are
// not verified. The in-toto library would hold the predicate as a tree of values.

// maxWrappers allows for a bundle, an envelope, a statement, and the Data member in
// which old cosign nests the SBOM.
const maxWrappers = 5

// InToto is attestations that hold an SBOM in one of the given formats.
func InToto(inside []reader.Format) reader.Format {
	read := func(in *scan.Input, opts reader.Options, out *reader.Claims) error {
		return (&attestations{formats: inside, out: out}).read(in, opts)
	}
	return reader.Format{Name: "in-toto", Source: source, Mode: "merge", Detect: isAttestation, Read: read}
}

func attestsImage(a reader.AttestedSubject) bool { return a.Image != oci.Image{} }

// newAttestedSubject knows an image from a file by its package URL, or by the
// registry's host, which cosign always writes.
func newAttestedSubject(name, digest string) reader.AttestedSubject {
	im, isImage := oci.ParsePURL(name)
	if !isImage && oci.NamesRegistry(name) {
		im = oci.ParseName(name)
	}
	if im.Repository != "" || isImage {
		im.RegistryDigest = cmp.Or(digest, im.RegistryDigest)
	}
	return reader.AttestedSubject{Digest: digest, Image: im}
}

func isAttestation(in *scan.Input) bool {
	if in.FirstByte() == '[' {
		w := scan.WalkJSON(in.Text(), nil)
		w.Next()
		in = &scan.Input{Raw: w.RawValue()}
	}
	top := in.Outline()
	return top.Has("dsseenvelope") || (top.Has("payloadtype") && top.Has("payload")) ||
		top.Has("predicatetype") || strings.Contains(top.Members["_type"], "in-toto.io/")
}

type attestations struct {
	formats []reader.Format
	out     *reader.Claims
	sboms   int
}

// read takes one wrapper, a list of them, or one to a line.
func (a *attestations) read(in *scan.Input, opts reader.Options) error {
	out, w := a.out, scan.WalkJSON(in.Text(), a.out.Warnings)
	out.WhyEmpty = "no attestation in it holds a CycloneDX or SPDX document"
	out.Warnf("signatures are not verified; check them before sending, as with cosign verify-attestation")
	for w.Err == nil && len(bytes.TrimSpace(w.Rest())) > 0 {
		for range w.Elements() {
			wrapper, before := w.RawValue(), a.sboms
			if w.Err != nil {
				return w.Err
			}
			if err := a.unwrap(&scan.Input{Raw: wrapper}, opts, 0); err != nil {
				return inAttestation(err, w.Line()-bytes.Count(wrapper, []byte("\n")))
			}
			if a.sboms == before {
				out.Skip("attestation without an SBOM")
			}
		}
	}
	return w.Err
}

// inAttestation adds the wrapper's line to an error, whose own line counts from the start of the wrapped document.
func inAttestation(err error, line int) error {
	e, ok := errors.AsType[*contracts.Error](err)
	if !ok || len(e.Violations) == 0 || e.Violations[0].Field != "document" {
		return err
	}
	return scan.Refuse("document", "has an attestation at line %d whose content %s", line, e.Violations[0].Description)
}

// unwrap reads in if it is an SBOM, and otherwise what it wraps.
func (a *attestations) unwrap(in *scan.Input, opts reader.Options, depth int) error {
	for _, f := range a.formats {
		if f.Detect(in) {
			a.sboms++
			return f.Read(in, opts, a.out)
		}
	}
	if in.FirstByte() != '{' || depth == maxWrappers {
		return nil
	}
	inner, err := a.open(in, &opts)
	if err != nil || inner.Raw == nil {
		return err
	}
	return a.unwrap(inner, opts, depth+1)
}

// open returns what a wrapper holds, and notes a statement's subjects in opts.
func (a *attestations) open(in *scan.Input, opts *reader.Options) (*scan.Input, error) {
	w, inner := scan.WalkJSON(in.Text(), a.out.Warnings), &scan.Input{}
	for name := range w.Members() {
		switch {
		case name == "payload" && in.Outline().Has("payloadtype"):
			var ok bool
			if inner.Raw, ok = decodePayload(embeddedDocument(w)); !ok {
				return nil, scan.Refuse("document", "is not base64")
			}
		case name == "dsseenvelope", name == "predicate", name == "data":
			inner.Raw = embeddedDocument(w)
		case name == "subject" && in.Outline().Has("predicate"):
			opts.Attested = readAttestedSubjects(w, a.out)
		}
	}
	return inner, w.Finish()
}

// embeddedDocument returns a value that is JSON, or a string's content.
func embeddedDocument(w *scan.JSON) []byte {
	raw := w.RawValue()
	switch {
	case len(raw) == 0 || raw[0] != '"':
		return raw
	case bytes.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1]
	}
	return []byte(scan.WalkJSON(raw, nil).Text())
}

// decodePayload takes both alphabets, as DSSE requires, padded or not.
func decodePayload(encoded []byte) ([]byte, bool) {
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(encoded, "-_") {
		encoding = base64.RawURLEncoding
	}
	payload, err := encoding.AppendDecode(nil, bytes.TrimRight(encoded, "=\r\n"))
	return payload, err == nil
}

func readAttestedSubjects(w *scan.JSON, out *reader.Claims) (subjects []reader.AttestedSubject) {
	seen := map[reader.AttestedSubject]bool{{}: true}
	for range w.Elements() {
		var name, digest string
		for member := range w.Members() {
			switch member {
			case "name":
				name = screen("name in the statement", w.Text(), out)
			case "digest":
				digest = readMember(w, "sha256")
			}
		}
		if s := newAttestedSubject(name, oci.ParseDigest(digest)); !seen[s] && out.RoomFor(len(subjects)) {
			seen[s] = true
			subjects = append(subjects, s)
		}
	}
	return subjects
}
