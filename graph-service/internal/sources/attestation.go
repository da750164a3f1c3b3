package sources

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
)

// An SBOM may be the predicate of an in-toto statement, the statement the payload
// of a DSSE envelope, and the envelope part of a Sigstore bundle. Signatures are
// not verified. The in-toto library would hold the predicate as a tree of values.

// maxWrappers allows for all of those, and for old cosign's Data.
const maxWrappers = 5

// sbomFormats are those that a wrapper may hold.
var sbomFormats = []format{
	{detect: isCycloneDXJSON, read: readCycloneDXJSON},
	{detect: isCycloneDXXML, read: readCycloneDXXML},
	{detect: isSPDXJSON, read: readSPDXJSON},
	{detect: isSPDXTagValue, read: readSPDXTagValue},
	{detect: isSPDX3, read: readSPDX3},
}

// An attestedSubject is one of the things that a statement is about.
type attestedSubject struct {
	digest string
	image  image // empty unless its name is an image's
}

func (a attestedSubject) isImage() bool { return a.image != image{} }

// newAttestedSubject knows an image from a file by its package URL, or by the
// registry's host, which cosign always writes.
func newAttestedSubject(name, digest string) attestedSubject {
	im, isImage := parseImagePURL(name)
	if host, _, hasPath := strings.Cut(name, "/"); !isImage && hasPath && (strings.ContainsAny(host, ".:") || host == "localhost") {
		im = parseImageName(name)
	}
	if im.repository != "" || isImage {
		im.registryDigest = cmp.Or(digest, im.registryDigest)
	}
	return attestedSubject{digest, im}
}

func isAttestation(in *input) bool {
	if in.firstByte() == '[' {
		w := walkJSON(in.text(), nil)
		w.next()
		in = &input{raw: w.rawValue()}
	}
	top := in.outline()
	return top.has("dsseenvelope") || (top.has("payloadtype") && top.has("payload")) ||
		top.has("predicatetype") || strings.Contains(top.members["_type"], "in-toto.io/")
}

type attestations struct {
	opts  Options
	out   *claims
	sboms int
}

// readAttestations reads one wrapper, a list of them, or one to a line.
func readAttestations(in *input, opts Options, out *claims) error {
	a, w := attestations{opts: opts, out: out}, walkJSON(in.text(), out)
	out.whyEmpty = "no attestation in it holds a CycloneDX or SPDX document"
	out.warnf("signatures are not verified; check them before sending, as with cosign verify-attestation")
	for w.err == nil && len(bytes.TrimSpace(w.text[w.dec.InputOffset():])) > 0 {
		for range w.elements() {
			wrapper, before := w.rawValue(), a.sboms
			if w.err != nil {
				return w.err
			}
			if err := a.unwrap(&input{raw: wrapper}, 0); err != nil {
				return inAttestation(err, lineAt(w.text, w.dec.InputOffset()-int64(len(wrapper))))
			}
			if a.sboms == before {
				out.skip("attestation without an SBOM")
			}
		}
	}
	return w.err
}

// inAttestation adds the wrapper's place to an error whose own counts from the start of what is wrapped.
func inAttestation(err error, line int) error {
	e, ok := errors.AsType[*contracts.Error](err)
	if !ok || len(e.Violations) == 0 || e.Violations[0].Field != "document" {
		return err
	}
	return refuse("document", "has an attestation at line %d whose content %s", line, e.Violations[0].Description)
}

// unwrap reads in if it is an SBOM, and otherwise what it wraps.
func (a *attestations) unwrap(in *input, depth int) error {
	for _, f := range sbomFormats {
		if f.detect(in) {
			a.sboms++
			return f.read(in, a.opts, a.out)
		}
	}
	if in.firstByte() != '{' || depth == maxWrappers {
		return nil
	}
	inner, err := a.open(in)
	if err != nil || inner.raw == nil {
		return err
	}
	return a.unwrap(inner, depth+1)
}

func (a *attestations) open(in *input) (*input, error) {
	w, inner := walkJSON(in.text(), a.out), &input{attested: in.attested}
	for name := range w.members() {
		switch {
		case name == "payload" && in.outline().has("payloadtype"):
			var ok bool
			if inner.raw, ok = decodePayload(embeddedDocument(w)); !ok {
				return nil, refuse("document", "is not base64")
			}
		case name == "dsseenvelope", name == "predicate", name == "data":
			inner.raw = embeddedDocument(w)
		case name == "subject" && in.outline().has("predicate"):
			inner.attested = readAttestedSubjects(w, a.out)
		}
	}
	return inner, w.finish()
}

// embeddedDocument returns a value that is JSON, or a string's content.
func embeddedDocument(w *jsonWalker) []byte {
	raw := w.rawValue()
	switch {
	case len(raw) == 0 || raw[0] != '"':
		return raw
	case bytes.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1]
	}
	return []byte(walkJSON(raw, nil).string())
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

func readAttestedSubjects(w *jsonWalker, out *claims) (subjects []attestedSubject) {
	seen := map[attestedSubject]bool{{}: true}
	for range w.elements() {
		var name, digest string
		for member := range w.members() {
			switch member {
			case "name":
				name = screen("name in the statement", w.string(), out)
			case "digest":
				digest, _ = readPair(w, "sha256", "")
			}
		}
		if s := newAttestedSubject(name, parseDigest(digest)); !seen[s] && out.roomFor(len(subjects)) {
			seen[s] = true
			subjects = append(subjects, s)
		}
	}
	return subjects
}
