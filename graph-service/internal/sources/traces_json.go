package sources

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// isTracesJSON also takes metrics and logs, which a collector may write to the
// same file ahead of the first traces.
func isTracesJSON(in *input) bool {
	if first := in.firstByte(); first != '{' && first != '[' {
		return false
	}
	w := walkJSON(in.text(), nil)
	found := false
	var look func()
	look = func() {
		for name := range w.members() {
			switch traceField(name) {
			case "resourcespans", "batches", "resourcemetrics", "resourcelogs":
				found = true
			case "trace", "result":
				look()
			}
		}
	}
	seen := 0
	eachRecord(w, func() bool {
		look()
		seen++
		return !found && seen < recordsSniffed
	})
	return found
}

// traceField lets resource_spans, as protobuf's own JSON may spell it, be resourceSpans.
func traceField(name string) string { return strings.ReplaceAll(name, "_", "") }

type tracesJSON struct {
	*jsonWalker
	graph *traceGraph
}

func readTracesJSON(in *input, _ Options, out *claims) error {
	t := tracesJSON{walkJSON(in.text(), out), newTraceGraph(out)}
	eachRecord(t.jsonWalker, func() bool {
		t.readRequest()
		return out.err == nil
	})
	if t.err != nil {
		return t.err
	}
	return t.graph.finish()
}

func (t tracesJSON) readRequest() {
	for name := range t.members() {
		switch traceField(name) {
		case "resourcespans", "batches":
			for range t.elements() {
				t.readResourceSpans()
			}
		case "trace", "result": // the envelopes of Tempo's and Jaeger's query APIs
			t.readRequest()
		case "resourcemetrics", "resourcelogs":
			t.out.skip("batch of metrics or logs")
		}
	}
}

func (t tracesJSON) readResourceSpans() {
	var resource traceResource
	for name := range t.members() {
		switch traceField(name) {
		case "resource":
			for name := range t.members() {
				if name == "attributes" {
					t.readAttributes(resource.note)
				}
			}
		case "scopespans", "instrumentationlibraryspans":
			for range t.elements() {
				t.readScopeSpans()
			}
		}
	}
	t.graph.endResource(resource)
}

func (t tracesJSON) readScopeSpans() {
	for name := range t.members() {
		if name == "spans" {
			for range t.elements() {
				t.graph.addSpan(t.readSpan())
			}
		}
	}
}

func (t tracesJSON) readSpan() (span traceSpan) {
	for name := range t.members() {
		switch traceField(name) {
		case "traceid":
			t.readID(span.trace[:])
		case "spanid":
			t.readID(span.span[:])
		case "parentspanid":
			t.readID(span.parent[:])
		case "kind":
			kind := strings.TrimPrefix(strings.ToLower(t.string()), "span_kind_")
			span.client = kind == "3" || kind == "client"
		case "attributes":
			t.readAttributes(span.note)
		}
	}
	return span
}

// readID takes hex, as OTLP asks, or base64, as Tempo writes.
func (t tracesJSON) readID(dst []byte) {
	text := t.string()
	id, err := hex.DecodeString(strings.Repeat("0", len(text)%2) + text)
	if err != nil {
		id, err = base64.RawStdEncoding.DecodeString(traceBase64.Replace(text))
	}
	if err == nil && len(id) <= len(dst) {
		setTraceID(dst, id)
	} else if t.out.roomToWarn() {
		t.out.warnf("the id at line %d is not %d bytes in hex or base64; ignored", lineAt(t.text, t.dec.InputOffset()), len(dst))
	}
}

var traceBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "")

// readAttributes passes on the attributes whose values are text.
func (t tracesJSON) readAttributes(note func(key, value string)) {
	for range t.elements() {
		var key, value string
		for name := range t.members() {
			switch name {
			case "key":
				key = t.string()
			case "value":
				value = t.readValue()
			}
		}
		if value != "" {
			note(key, value)
		}
	}
}

func (t tracesJSON) readValue() (text string) {
	if t.peek() != '{' {
		return t.string()
	}
	for name := range t.members() {
		if traceField(name) == "stringvalue" {
			text = t.string()
		}
	}
	return text
}
