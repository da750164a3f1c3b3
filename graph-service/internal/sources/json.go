package sources

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const maxDepth = 200

// A jsonWalker reads chosen fields from a JSON text and keeps nothing else, so
// memory does not grow with what is skipped. A value of an unexpected type is
// skipped with a warning, whose place names only members that the reader chose
// to enter, never the document's own words. After a syntax error, which err
// keeps, every loop ends and every value is empty.
type jsonWalker struct {
	text []byte
	dec  *jsontext.Decoder
	out  *claims // takes the warnings, unless nil
	err  error
}

func walkJSON(text []byte, out *claims) *jsonWalker {
	// The decoder reads a bytes.Buffer in place.
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return &jsonWalker{text: text, dec: dec, out: out}
}

// members yields the lower-cased names of an object's members. The loop's body
// may read the value; if it does not, the value is skipped. Do not break out.
func (w *jsonWalker) members() iter.Seq[string] {
	return func(yield func(string) bool) {
		if w.peek() != '{' {
			w.unexpected("an object")
			return
		}
		w.next()
		for w.err == nil && w.peek() != '}' {
			name := strings.ToLower(w.next().String())
			if w.err != nil || !w.offer(func() bool { return yield(name) }) {
				return
			}
		}
		w.next()
	}
}

// elements runs the loop's body for each element of a list, under the same rules
// as members. Any other value but null counts as a list of one, which is how
// converters from XML write it.
func (w *jsonWalker) elements() func(yield func() bool) {
	return func(yield func() bool) {
		switch w.peek() {
		case 'n':
			w.skip()
		case '[':
			w.next()
			for w.err == nil && w.peek() != ']' {
				if !w.offer(yield) {
					return
				}
			}
			w.next()
		default:
			w.offer(yield)
		}
	}
}

func (w *jsonWalker) atList() bool { return w.peek() == '[' }

// rawValue returns the next value as it is written, without copying it.
func (w *jsonWalker) rawValue() []byte {
	start := w.dec.InputOffset()
	if w.skip(); w.err != nil {
		return nil
	}
	return bytes.TrimLeft(w.text[start:w.dec.InputOffset()], ":, \t\r\n")
}

// offer lets read take the next value, and skips it if read does not.
func (w *jsonWalker) offer(read func() bool) bool {
	before := w.dec.InputOffset()
	more := read()
	if w.dec.InputOffset() == before {
		w.skip()
	}
	return more
}

// string reads a string, trimmed, or a number as it is written.
func (w *jsonWalker) string() string {
	if kind := w.peek(); kind != '"' && kind != '0' {
		w.unexpected("text")
		return ""
	}
	if token := w.next(); w.err == nil {
		return strings.TrimSpace(token.String())
	}
	return ""
}

// unexpected skips a value that is not what the reader wants. Null is no oddity.
func (w *jsonWalker) unexpected(want string) {
	isNull := w.peek() == 'n'
	if w.skip(); w.err == nil && !isNull && w.out != nil && w.out.roomToWarn() {
		w.out.warnf("%s, at line %d, is not %s; ignored", w.dec.StackPointer(), lineAt(w.text, w.dec.InputOffset()), want)
	}
}

func (w *jsonWalker) skip() {
	depth := w.dec.StackDepth()
	for w.next(); w.err == nil && w.dec.StackDepth() > depth; {
		w.next()
	}
}

// peek returns the kind of the next token, or 0 at an error.
func (w *jsonWalker) peek() jsontext.Kind {
	if w.err != nil {
		return 0
	}
	return w.dec.PeekKind()
}

func (w *jsonWalker) next() jsontext.Token {
	if w.err != nil {
		return jsontext.Null
	}
	token, err := w.dec.ReadToken()
	if err != nil {
		w.err = w.explain(err)
		return jsontext.Null
	}
	if w.dec.StackDepth() > maxDepth {
		w.err = refuse("document", "is nested more than %d levels deep at line %d", maxDepth, lineAt(w.text, w.dec.InputOffset()))
	}
	return token
}

// explain words the error itself, because the decoder's quotes the document.
func (w *jsonWalker) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return refuse("document", "is truncated: its JSON ends early, at line %d", lineAt(w.text, int64(len(w.text))))
	}
	before := w.text[:min(syntax.ByteOffset, int64(len(w.text)))]
	column := len(before) - bytes.LastIndexByte(before, '\n')
	return refuse("document", "is not valid JSON at line %d, column %d", lineAt(w.text, syntax.ByteOffset), column)
}

// finish returns the walk's error, if any. Text after the first value is one:
// it would be lost unseen.
func (w *jsonWalker) finish() error {
	rest := bytes.TrimLeft(w.text[w.dec.InputOffset():], " \t\r\n")
	if w.err == nil && len(rest) > 0 {
		line := lineAt(w.text, int64(len(w.text)-len(rest)))
		return refuse("document", "goes on after its JSON ends, at line %d; send one document at a time", line)
	}
	return w.err
}

// An outline is the top level of a document's first JSON value, by which formats
// know their own. It is empty if the document is not JSON.
type outline struct {
	members map[string]string // by lower-cased name; "" unless the value is short text
	err     error             // the syntax error that ended the reading
}

const (
	maxOutlineMembers    = 1000
	maxOutlineValueBytes = 4096
)

// shortString returns "" for a long value, so that an envelope's payload is not copied.
func (w *jsonWalker) shortString() string {
	if raw := w.rawValue(); len(raw) <= maxOutlineValueBytes {
		return walkJSON(raw, nil).string()
	}
	return ""
}

func (in *input) outline() *outline {
	if in.top != nil {
		return in.top
	}
	in.top = &outline{members: map[string]string{}}
	if first := in.firstByte(); first == '{' || first == '[' {
		w := walkJSON(in.text(), nil)
		for name := range w.members() {
			if len(in.top.members) < maxOutlineMembers {
				in.top.members[name] = w.shortString()
			}
		}
		in.top.err = w.err
	}
	return in.top
}

func (o *outline) has(name string) bool {
	_, ok := o.members[name]
	return ok
}
