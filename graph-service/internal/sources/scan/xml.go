package scan

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// XMLText is the name under which an element's own text is one of its members.
const XMLText = "#text"

// XML walks an XML text by the rules of [JSON]. The current value is
// an attribute, or the element whose start was read last. encoding/xml reads no
// DTD, so no entity is resolved and nothing is fetched.
type XML struct {
	text  []byte
	start int // where the decoder began, after the declaration
	dec   *xml.Decoder
	err   error

	root    xml.Name
	depth   int
	element *xml.StartElement // unread, or nil
	scalar  string            // the current value, if element is nil
}

var (
	xmlDeclaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*>`)
	xmlEncoding    = regexp.MustCompile(`encoding\s*=\s*["']([^"']+)`)
)

// WalkXML hides the declaration from the decoder, which would refuse XML 1.1 and
// the name of an encoding that text is no longer in.
func WalkXML(text []byte) *XML {
	start := len(xmlDeclaration.Find(text))
	w := &XML{text: text, start: start, dec: xml.NewDecoder(bytes.NewReader(text[start:]))}
	if w.nextChild(nil) {
		w.root = w.element.Name
	}
	return w
}

// XMLRoot returns the name of the root element, which is empty unless the document is XML.
func (in *Input) XMLRoot() xml.Name {
	if in.FirstByte() != '<' {
		return xml.Name{}
	}
	return WalkXML(in.Text()).root
}

// UseDeclaredEncoding decodes the text again by its XML declaration. Text that
// is valid UTF-8 or UTF-16 stays: saving a file anew leaves its declaration stale.
func (in *Input) UseDeclaredEncoding() error {
	declared := xmlEncoding.FindSubmatch(xmlDeclaration.Find(in.Raw))
	if declared == nil || utf8.Valid(in.Raw) || bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf")) {
		return nil
	}
	encoding, err := htmlindex.Get(string(declared[1]))
	if err == nil {
		in.decoded, err = encoding.NewDecoder().Bytes(in.Raw)
	}
	if err != nil {
		return Refuse("document", "declares an unknown encoding at line 1; save it as UTF-8")
	}
	in.GuessedAt = 0
	return nil
}

// EachMember yields the lower-cased names of the element's attributes and children,
// and then [XMLText] if it has text.
func (w *XML) EachMember(yield func(string) bool) {
	element := w.enter()
	if element == nil {
		return
	}
	for _, attribute := range element.Attr {
		if w.scalar = attribute.Value; attribute.Name.Space == "" && !yield(strings.ToLower(attribute.Name.Local)) {
			return
		}
	}
	var text []byte
	for w.nextChild(&text) {
		if w.element.Name.Space == w.root.Space && !yield(strings.ToLower(w.element.Name.Local)) {
			return
		}
		w.skip()
	}
	if w.scalar = string(bytes.TrimSpace(text)); w.scalar != "" {
		yield(XMLText)
	}
}

// EachElement runs the loop's body for each child. Here and in EachMember, those of
// another namespace are extensions, and are skipped.
func (w *XML) EachElement(yield func() bool) {
	if w.enter() == nil {
		return
	}
	for w.nextChild(nil) {
		if w.element.Name.Space == w.root.Space && !yield() {
			return
		}
		w.skip()
	}
}

// Text reads the current value as text, trimmed.
func (w *XML) Text() string {
	if w.enter() == nil {
		return strings.TrimSpace(w.scalar)
	}
	var text []byte
	for w.nextChild(&text) {
		w.skip()
	}
	return string(bytes.TrimSpace(text))
}

// AtList reports whether the current value is an element, which may have children.
func (w *XML) AtList() bool { return w.element != nil }

// enter takes the current element, whose content the caller must then read to its end.
func (w *XML) enter() *xml.StartElement {
	element := w.element
	w.element = nil
	return element
}

// skip passes over the current element, unless it has been read.
func (w *XML) skip() {
	if w.enter() != nil {
		for w.nextChild(nil) {
			w.skip()
		}
	}
}

// nextChild moves to the next element, and reports false at its parent's end.
// The text on the way is appended to text, unless that is nil.
func (w *XML) nextChild(text *[]byte) bool {
	for w.err == nil {
		if crowdedTag(w.text[w.start+int(w.dec.InputOffset()):]) {
			w.err = TooLarge("has an XML element with more than %d attributes, at line %d", maxXMLAttributes, w.line())
			break
		}
		token, err := w.dec.Token()
		if err != nil {
			w.err = w.explain(err)
			break
		}
		switch token := token.(type) {
		case xml.StartElement:
			if w.depth++; w.depth > maxDepth {
				w.err = tooDeep(w.line())
				return false
			}
			w.element = &token
			return true
		case xml.EndElement:
			w.depth--
			return false
		case xml.CharData:
			if text != nil && (len(*text) > 0 || len(bytes.TrimSpace(token)) > 0) {
				*text = append(*text, token...)
			}
		}
	}
	return false
}

// maxXMLAttributes bounds a start tag, which the decoder holds whole, at 20 times its size.
const maxXMLAttributes = 1000

// crowdedTag reports whether text starts with a tag that has too many attributes.
func crowdedTag(text []byte) bool {
	if len(text) < 2 || text[0] != '<' || text[1] == '!' || text[1] == '?' {
		return false
	}
	for range maxXMLAttributes + 1 {
		i := bytes.IndexAny(text, `"'>`)
		if i < 0 || text[i] == '>' {
			return false
		}
		_, text, _ = bytes.Cut(text[i+1:], text[i:i+1])
	}
	return true
}

func (w *XML) line() int { return lineAt(w.text, int64(w.start)+w.dec.InputOffset()) }

// explain writes its own message, because the decoder's would quote the document.
func (w *XML) explain(err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF):
		return io.EOF // outside the root element
	case ok && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return Refuse("document", "is truncated: its XML ends early, at line %d", w.line())
	case ok && strings.Contains(syntax.Msg, "entity"):
		return Refuse("document", "has an XML entity or a bare & at line %d; entities are not resolved", w.line())
	}
	return Refuse("document", "is not valid XML at line %d", w.line())
}

// Finish returns the walk's error, if any. A second root element is an error too.
func (w *XML) Finish() error {
	if w.nextChild(nil) {
		return Refuse("document", "goes on after its XML ends, at line %d; send one document at a time", w.line())
	}
	if errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}
