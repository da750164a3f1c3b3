package scan

import (
	"iter"
	"strings"
	"unsafe"
)

// JSON reads chosen fields from a JSON text and keeps nothing else, so
// memory does not grow with what is skipped. A value of an unexpected type is
// skipped with a warning. Its path names only members that the reader chose
// to enter, so it cannot repeat a secret. After a syntax error, which Err
// keeps, every loop ends and every value is empty.
type JSON struct {
	Out *Warnings // takes the warnings, unless nil
	Err error

	tokens
	taken int // see MaxTakenBytes
}

// WalkJSON starts at the beginning of text. With out nil, it gives no warnings.
func WalkJSON(text []byte, out *Warnings) *JSON { return walk(newWindow(text, nil), out) }

func walk(text *window, out *Warnings) *JSON { return &JSON{tokens: tokens{text: text}, Out: out} }

// release gives up the text that has been read.
func (w *JSON) release() { w.text.release(w.offset) }

// Members yields the lower-cased names of an object's members. The loop's body
// may read the value; if it does not, the value is skipped. Do not break out.
func (w *JSON) Members() iter.Seq[string] {
	return func(yield func(string) bool) { w.EachMember(yield) } // a method value would not be inlined
}

// EachMember is [JSON.Members] as a plain call, with which the loop's variables can stay on the stack.
func (w *JSON) EachMember(yield func(string) bool) {
	if w.Peek() != '{' {
		w.unexpected("an object")
		return
	}
	w.enter()
	w.take(objectBytes)
	for name := w.nextName(); name != nil; name = w.nextName() {
		if !w.Offer(func() bool { return yield(name.lower) }) {
			return
		}
	}
	w.Next()
}

// Elements runs the loop's body for each element of a list, under the same rules
// as Members. Any other value but null counts as a list of one, which is how
// converters from XML write it.
func (w *JSON) Elements() func(yield func() bool) {
	return func(yield func() bool) { w.EachElement(yield) }
}

// EachElement is [JSON.Elements] as a plain call.
func (w *JSON) EachElement(yield func() bool) {
	switch w.Peek() {
	case 'n':
		w.Skip()
	case '[':
		w.enter()
		for w.Err == nil && w.Peek() != ']' {
			if !w.Offer(yield) {
				return
			}
		}
		w.Next()
	default:
		w.Offer(yield)
	}
}

// EachRecord calls read, until it returns false, at each top-level value, or
// at each element of one that is a list. Read must take the value.
func (w *JSON) EachRecord(read func() bool) {
	for w.Err == nil && len(w.Rest()) > 0 {
		if w.Peek() != '[' {
			if !read() {
				return
			}
			continue
		}
		for range w.Elements() {
			if !read() {
				return
			}
		}
	}
}

// recordsSniffed is how many records detection looks at, so that a faulty first
// one gets its fault and not "unknown format".
const recordsSniffed = 20

// AnyRecord reports whether the document is JSON and one of its first records
// matches, and whether it is nothing but empty lists. Match must take the value.
func (in *Input) AnyRecord(match func(*JSON) bool) (found, empty bool) {
	if !in.startsAsJSON() {
		return false, false
	}
	w, seen := WalkJSON(in.Text(), nil), 0
	w.EachRecord(func() bool {
		found, seen = match(w), seen+1
		return !found && seen < recordsSniffed
	})
	return found, seen == 0 && w.Err == nil
}

func (in *Input) startsAsJSON() bool { return in.FirstByte() == '{' || in.FirstByte() == '[' }

// AtList reports whether the next value is a list.
func (w *JSON) AtList() bool { return w.Peek() == '[' }

// Rest returns the text that has not been read, without leading blanks. Of a stream, it is the next part.
func (w *JSON) Rest() []byte {
	w.release()
	rest := w.text.from(w.text.skip(w.offset, " \t\r\n"))
	if len(rest) == 0 && w.Err == nil {
		w.Err = w.text.failure()
	}
	return rest
}

// Line returns the line on which the last token ends.
func (w *JSON) Line() int {
	w.release()
	return w.text.place(w.offset).line
}

// Place returns where the next value starts.
func (w *JSON) Place() Place {
	w.release()
	return w.text.place(w.text.skip(w.offset, " \t\r\n,:"))
}

// MemberName returns the current member's name in its own letter case.
func (w *JSON) MemberName() string { return strings.TrimSpace(w.open[len(w.open)-1].name) }

// Offer lets read take the next value, and skips it if read does not.
func (w *JSON) Offer(read func() bool) bool {
	before := w.offset
	more := read()
	if w.offset == before {
		w.Skip()
	}
	return more
}

// Text reads a string, trimmed, or a number as it is written.
func (w *JSON) Text() string { return strings.TrimSpace(string(w.textBytes())) }

// Borrow is like Text, but may give a part of the document, all of which stays in memory for as long as that does.
func (w *JSON) Borrow() string {
	if w.text.isStream() { // whose window is written over
		return w.Text()
	}
	text := w.textBytes()
	return strings.TrimSpace(unsafe.String(unsafe.SliceData(text), len(text)))
}

func (w *JSON) textBytes() []byte {
	if kind := w.Peek(); kind != '"' && kind != '0' {
		w.unexpected("text")
		return nil
	}
	text := unquoted(w.RawValue())
	w.take(textBytes + len(text))
	return text
}

// Scalar is like Text, but also reads true and false.
func (w *JSON) Scalar() string {
	if kind := w.Peek(); kind == 't' || kind == 'f' {
		return w.Next()
	}
	return w.Text()
}

// unexpected skips a value that is not what the reader wants, and warns unless it is null.
func (w *JSON) unexpected(want string) {
	isNull := w.Peek() == 'n'
	if w.Skip(); w.Err == nil && !isNull && w.Out != nil && w.Out.RoomToWarn() {
		w.Out.Warnf("%s, at line %d, is not %s; ignored", w.path(), w.Line(), want)
	}
}

// Skip passes over the next value.
func (w *JSON) Skip() {
	if kind := w.Peek(); !w.text.isStream() || kind != '{' && kind != '[' {
		w.RawValue()
	} else if end, f := pastValue(w.text.from(w.offset), w.lead, maxDepth-len(w.open)); f == sound {
		w.pass(end)
	} else { // it goes on past the window, and may be too large to hold
		// Token by token: trying each part whole would scan the window again at every level.
		depth := len(w.open)
		for w.Next(); w.Err == nil && len(w.open) > depth; {
			w.Next()
		}
	}
}

// Finish returns the walk's error, if any. Text after the first value is an error
// too, since nobody would read it.
func (w *JSON) Finish() error {
	if rest := w.Rest(); w.Err == nil && len(rest) > 0 {
		line := w.text.place(w.text.end() - int64(len(rest))).line
		return Refuse("document", "goes on after its JSON ends, at line %d; send one document at a time", line)
	}
	return w.Err
}

// An Outline is the top level of a document's first JSON value, from which its
// format is detected. It is empty if the document is not JSON.
type Outline struct {
	Members map[string]string // by lower-cased name; "" unless the value is short text
	Err     error             // the syntax error that ended the reading
}

const (
	maxOutlineMembers    = 1000
	maxOutlineValueBytes = 4096
)

// shortString returns "" for a long value, so that an envelope's payload is not copied.
func (w *JSON) shortString() string {
	if raw := w.RawValue(); len(raw) <= maxOutlineValueBytes {
		return WalkJSON(raw, nil).Text()
	}
	return ""
}

// Outline returns the top level of the document.
func (in *Input) Outline() *Outline {
	if in.top != nil {
		return in.top
	}
	in.top = &Outline{Members: map[string]string{}}
	if in.startsAsJSON() {
		w := WalkJSON(in.Text(), nil)
		for name := range w.Members() {
			if len(in.top.Members) < maxOutlineMembers {
				in.top.Members[name] = w.shortString()
			}
		}
		in.top.Err = w.Err
	}
	return in.top
}

// Has reports whether there is a member of that lower-cased name.
func (o *Outline) Has(name string) bool {
	_, ok := o.Members[name]
	return ok
}
