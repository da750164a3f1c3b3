package sources

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// xmlText is the name under which an element's own text is one of its members.
const xmlText = "#text"

// An xmlWalker reads XML by the rules of a [jsonWalker]. The current value is
// an attribute, or the element whose start was read last. encoding/xml reads no
// DTD, so no entity is resolved and nothing is fetched.
type xmlWalker struct {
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

// walkXML hides the declaration from the decoder, which would refuse XML 1.1 and
// the name of an encoding that text is no longer in.
func walkXML(text []byte) *xmlWalker {
	start := len(xmlDeclaration.Find(text))
	w := &xmlWalker{text: text, start: start, dec: xml.NewDecoder(bytes.NewReader(text[start:]))}
	if w.nextChild(nil) {
		w.root = w.element.Name
	}
	return w
}

// xmlRoot returns the name of the root element, which is empty unless the document is XML.
func (in *input) xmlRoot() xml.Name {
	if in.firstByte() != '<' {
		return xml.Name{}
	}
	return walkXML(in.text()).root
}

// useDeclaredEncoding decodes the text again by its XML declaration. Text that
// is valid UTF-8 or UTF-16 stays: saving a file anew leaves its declaration stale.
func (in *input) useDeclaredEncoding() error {
	declared := xmlEncoding.FindSubmatch(xmlDeclaration.Find(in.raw))
	if declared == nil || utf8.Valid(in.raw) || bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf")) {
		return nil
	}
	encoding, err := htmlindex.Get(string(declared[1]))
	if err == nil {
		in.decoded, err = encoding.NewDecoder().Bytes(in.raw)
	}
	if err != nil {
		return refuse("document", "declares an unknown encoding at line 1; save it as UTF-8")
	}
	in.guessedAt = 0
	return nil
}

// members yields the lower-cased names of the element's attributes and children,
// and then xmlText if it has text.
func (w *xmlWalker) members() iter.Seq[string] {
	return func(yield func(string) bool) {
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
			yield(xmlText)
		}
	}
}

// elements runs the loop's body for each child. Here and in members, those of
// another namespace are extensions, and are skipped.
func (w *xmlWalker) elements() func(yield func() bool) {
	return func(yield func() bool) {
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
}

func (w *xmlWalker) string() string {
	if w.enter() == nil {
		return strings.TrimSpace(w.scalar)
	}
	var text []byte
	for w.nextChild(&text) {
		w.skip()
	}
	return string(bytes.TrimSpace(text))
}

func (w *xmlWalker) atList() bool { return w.element != nil }

// enter takes the current element, whose content the caller must then read to its end.
func (w *xmlWalker) enter() *xml.StartElement {
	element := w.element
	w.element = nil
	return element
}

// skip passes over the current element, unless it has been read.
func (w *xmlWalker) skip() {
	if w.enter() != nil {
		for w.nextChild(nil) {
			w.skip()
		}
	}
}

// nextChild moves to the next element, and reports false at its parent's end.
// The text on the way is appended to text, unless that is nil.
func (w *xmlWalker) nextChild(text *[]byte) bool {
	for w.err == nil {
		token, err := w.dec.Token()
		if err != nil {
			w.err = w.explain(err)
			break
		}
		switch token := token.(type) {
		case xml.StartElement:
			if w.depth++; w.depth > maxDepth {
				w.err = refuse("document", "is nested more than %d levels deep at line %d", maxDepth, w.line())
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

func (w *xmlWalker) line() int { return lineAt(w.text, int64(w.start)+w.dec.InputOffset()) }

// explain words the error itself, because the decoder's quotes the document.
func (w *xmlWalker) explain(err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF):
		return io.EOF // outside the root element
	case ok && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return refuse("document", "is truncated: its XML ends early, at line %d", w.line())
	case ok && strings.Contains(syntax.Msg, "entity"):
		return refuse("document", "has an XML entity or a bare & at line %d; entities are not resolved", w.line())
	}
	return refuse("document", "is not valid XML at line %d", w.line())
}

// finish returns the walk's error, if any. A second root element is one.
func (w *xmlWalker) finish() error {
	if w.nextChild(nil) {
		return refuse("document", "goes on after its XML ends, at line %d; send one document at a time", w.line())
	}
	if errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}
