package bundle

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/internal/proof/audit"
)

// maxLineBytes is several times what the largest asset needs.
const maxLineBytes = 8 << 20

// An otherLine is a line of a bundle with proof that is no event. It has one of Record, Package and List.
type otherLine struct {
	Record   *contracts.Record  `json:"record,omitempty"`
	Withheld bool               `json:"withheld,omitempty"`
	Package  *contracts.Package `json:"package,omitempty"`
	List     *listLine          `json:"packageList,omitempty"`
}

func (l otherLine) kinds() (n int) {
	for _, set := range [...]bool{l.Record != nil, l.Package != nil, l.List != nil} {
		if set {
			n++
		}
	}
	return n
}

// A listLine names each package by its place among the bundle's package lines, since lists share most of theirs.
type listLine struct {
	Digest   string `json:"digest"`
	Packages []int  `json:"packages"`
}

// An encoder writes entries as lines.
type encoder struct {
	lines    *json.Encoder
	packages map[string]int
}

func newEncoder(w io.Writer) *encoder {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	return &encoder{lines, map[string]int{}}
}

func (w *encoder) put(entry audit.Entry) error {
	switch {
	case entry.Event != nil:
		return w.lines.Encode(entry.Event)
	case entry.Record != nil:
		return w.lines.Encode(otherLine{Record: entry.Record, Withheld: entry.Withheld})
	}
	list := listLine{entry.List.Digest, []int{}}
	for _, canonical := range entry.List.Packages {
		if _, known := w.packages[canonical]; !known {
			w.packages[canonical] = len(w.packages)
			if err := w.lines.Encode(map[string]json.RawMessage{"package": json.RawMessage(canonical)}); err != nil {
				return err
			}
		}
		list.Packages = append(list.Packages, w.packages[canonical])
	}
	return w.lines.Encode(otherLine{List: &list})
}

// A decoder undoes an encoder.
type decoder struct {
	withProof bool
	packages  []string
}

// entry returns no entry for a package's line.
func (d *decoder) entry(text []byte) (_ audit.Entry, isEntry bool, err error) {
	var line struct {
		contracts.Event
		otherLine
	}
	var into any = &line.Event
	if d.withProof {
		into = &line
	}
	if json.Unmarshal(text, into) != nil {
		return audit.Entry{}, false, errors.New("it is not an event in JSON")
	}
	switch {
	case line.kinds() > 1 || line.kinds() == 1 && line.Event != contracts.Event{}:
		return audit.Entry{}, false, errors.New("it is more than one of an event, a record, a package and a package list")
	case line.Record != nil:
		return audit.Entry{Record: line.Record, Withheld: line.Withheld}, true, nil
	case line.Package != nil:
		d.packages = append(d.packages, line.Package.Canonical())
		return audit.Entry{}, false, nil
	case line.List == nil:
		return audit.Entry{Event: &line.Event}, true, nil
	}
	list := &audit.List{Digest: line.List.Digest}
	for _, i := range line.List.Packages {
		// The order also keeps a short line from naming one long package many times.
		if i < 0 || i >= len(d.packages) || len(list.Packages) > 0 && d.packages[i] <= list.Packages[len(list.Packages)-1] {
			return audit.Entry{}, false, errors.New("its package list names a package that is not there, or is out of order")
		}
		list.Packages = append(list.Packages, d.packages[i])
	}
	return audit.Entry{List: list}, true, nil
}

// eachEntry decodes each line of r, and numbers the line of an error.
func eachEntry(ctx context.Context, r io.Reader, withProof bool, visit func(entry audit.Entry, offset int64, line []byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	lines.Split(splitLines)
	d, number := decoder{withProof: withProof}, 1
	// A failed read leaves part of a line, which is no fault of the bundle.
	for offset := int64(0); lines.Scan() && lines.Err() == nil; number, offset = number+1, offset+int64(len(lines.Bytes())) {
		if err := ctx.Err(); err != nil {
			return err
		}
		entry, isEntry, err := d.entry(lines.Bytes())
		if isEntry {
			err = visit(entry, offset, lines.Bytes())
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over %d MiB", number, maxLineBytes>>20)
	}
	return lines.Err()
}

// splitLines, unlike [bufio.ScanLines], drops no byte.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexByte(data, '\n') + 1; end > 0 {
		return end, data[:end], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}
