package scan

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// tokens is where a [JSON] stands in its text.
type tokens struct {
	text   *window
	offset int64   // the end of what was last read
	open   []level // the outermost first

	// What Peek found: a token's kind, or 0 before it has looked, and how far from offset that starts.
	kind byte
	lead int

	names *[128]name // a document repeats a few, which are then not made again
}

// A level is an object or a list that has been entered.
type level struct {
	closer byte
	read   int    // its names and values so far
	name   string // the last one
}

func (l *level) atName() bool { return l.closer == '}' && l.read%2 == 0 }

type name struct{ quoted, plain, lower string }

// longNameBytes is the size from which a member's name counts as taken: each level keeps one.
const longNameBytes = 4096

// Peek returns the first byte of the next token, but '0' for a number, and 0 at an error.
func (w *JSON) Peek() byte {
	if w.Err != nil {
		return 0
	}
	if w.kind == 0 {
		w.findToken()
	}
	return w.kind
}

// findToken passes over blanks and a separator.
func (w *JSON) findToken() (f flaw) {
	for {
		rest := w.text.from(w.offset)
		switch depth := len(w.open); {
		case depth == 0:
			w.lead = pastBlanks(rest, 0)
			f = startsValue(rest, w.lead)
		case w.open[depth-1].closer == '}' && !w.open[depth-1].atName():
			w.lead, f = toMemberValue(rest, 0)
		default:
			w.lead, f = toEntry(rest, 0, w.open[depth-1].closer, w.open[depth-1].read == 0)
		}
		if f == sound {
			w.kind = kinds[rest[w.lead]]
		}
		if f != short || !w.more() {
			return f
		}
	}
}

// more takes in more of a stream, for what is being read to start again. Doubling
// keeps that from being quadratic.
func (w *JSON) more() bool {
	w.release()
	before := w.text.end()
	for want := min(2*before-w.offset, w.offset+maxWindowBytes); w.text.fill(); {
		if w.text.end() > want {
			break
		}
	}
	return w.text.end() > before
}

// atToken reports whether a token comes next. If none does, that is the walk's error.
func (w *JSON) atToken() bool {
	if w.Peek() == 0 && w.Err == nil {
		f := w.findToken() // which moves lead to the fault
		w.fail(f, w.lead)
	}
	return w.Err == nil
}

// fail does not quote the document. The place counts from offset.
func (w *JSON) fail(f flaw, place int) {
	switch at := w.text.place(w.offset + int64(place)); {
	case f == deep:
		w.Err = tooDeep(at.line)
	case f == invalid:
		w.Err = Refuse("document", "is not valid JSON at line %d, column %d", at.line, at.column)
	case w.text.failure() != nil:
		w.Err = w.text.failure()
	default:
		w.Err = Refuse("document", "is truncated: its JSON ends early, at line %d", w.text.place(w.text.end()).line)
	}
}

// pass moves past a name, a value or an opener, which ends that far from offset.
func (w *JSON) pass(end int) {
	if w.offset, w.kind = w.offset+int64(end), 0; len(w.open) > 0 {
		w.open[len(w.open)-1].read++
	}
}

// RawValue returns the next value as it is written, without copying it. In a stream, it is good until the next read.
func (w *JSON) RawValue() []byte {
	for w.kind != 0 && w.Err == nil || w.atToken() {
		rest := w.text.from(w.offset)
		end, f := pastValue(rest, w.lead, maxDepth-len(w.open))
		switch mayGoOn := f == short || w.kind == '0' && end == len(rest); {
		case mayGoOn && w.more():
		case f != sound:
			w.fail(f, end)
		default:
			if mayGoOn { // more may have moved the text
				rest = w.text.from(w.offset)
			}
			w.pass(end)
			return rest[w.lead:end]
		}
	}
	return nil
}

// Next reads one token. It returns the text of a name or string, a number or word as it is written, and otherwise "".
func (w *JSON) Next() string {
	if !w.atToken() {
		return ""
	}
	switch depth := len(w.open); {
	case w.kind == '}' || w.kind == ']':
		w.offset, w.kind, w.open = w.offset+int64(w.lead)+1, 0, w.open[:depth-1]
	case depth > 0 && w.open[depth-1].atName():
		if quoted := w.RawValue(); w.Err == nil {
			return w.name(quoted).plain
		}
	case w.kind != '{' && w.kind != '[':
		return string(unquoted(w.RawValue()))
	default:
		w.enter()
	}
	return ""
}

// enter passes the opener that Peek has found.
func (w *JSON) enter() {
	if len(w.open) == maxDepth {
		w.fail(deep, w.lead)
		return
	}
	entered := level{closer: w.kind + '}' - '{'} // which also turns [ into ]
	w.pass(w.lead + 1)
	w.open = append(w.open, entered)
}

// nextName reads the name of an object's next member, and returns nil before the closer or at an error.
func (w *JSON) nextName() *name {
	if w.Peek() != '"' {
		w.atToken()
		return nil
	}
	quoted := w.RawValue()
	if w.Err != nil {
		return nil
	}
	if lead, f := toMemberValue(w.text.from(w.offset), 0); f == sound { // which spares Peek the search
		w.lead, w.kind = lead, kinds[w.text.from(w.offset)[lead]]
	}
	if n := w.name(quoted); w.Err == nil {
		return n
	}
	return nil
}

// name returns the name that was just read. The result is good until the next one.
func (w *JSON) name(quoted []byte) *name {
	if w.names == nil {
		w.names = new([128]name)
	}
	size := len(quoted)
	n := &w.names[(5*size+7*int(quoted[1])+3*int(quoted[size/2])+int(quoted[size-2]))%len(w.names)]
	if size > longNameBytes {
		w.take(size)
		n = &name{}
	}
	if n.quoted != string(quoted) {
		plain := string(unquoted(quoted))
		*n = name{string(quoted), plain, strings.ToLower(plain)}
	}
	w.open[len(w.open)-1].name = n.plain
	return n
}

// unquoted returns the text of a valid string, and any other value as it is.
func unquoted(value []byte) []byte {
	switch {
	case len(value) == 0 || value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, value) // its only error, half a surrogate pair, is replaced
	return text
}

// path returns the JSON Pointer of the value that was last read.
func (w *JSON) path() (pointer jsontext.Pointer) {
	for _, l := range w.open {
		if l.closer == '}' {
			pointer = pointer.AppendToken(l.name)
		} else {
			pointer = pointer.AppendToken(strconv.Itoa(l.read - 1))
		}
	}
	return pointer
}
