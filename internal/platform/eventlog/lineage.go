package eventlog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/asset-registry/asset-registry/contracts"
)

// A Lineage checks the events of one asset, given in order: each continues the one
// before, and a payload is blank if, and only if, a redaction follows it.
type Lineage struct {
	RedactedAt int64 // the sequence of the last redaction, or 0

	sequence, occurredAt int64 // of the last event; the time in Unix microseconds
	eventHash            string
	assetType            contracts.AssetType
	// Since the last redaction, the sequence of the first event without a payload,
	// and of the first with one. Zero means none.
	blank, filled int64
}

// Add takes the asset's next event. With midway, the lineage may have begun before
// the events at hand. After a fault, Add can go on.
func (l *Lineage) Add(e *event, midway bool) (fault *Fault) {
	if cause := l.breach(e, midway); cause != "" {
		fault = &Fault{e.Sequence, cause}
	}
	if e.EventType == contracts.EventRedacted {
		if l.filled > 0 {
			fault = &Fault{l.filled, fmt.Sprintf("the payload at sequence %d is not blank, though a redaction follows", l.filled)}
		}
		l.RedactedAt, l.blank, l.filled = e.Sequence, 0, 0
	}
	if e.PayloadJSON == "" {
		l.blank = cmp.Or(l.blank, e.Sequence)
	} else {
		l.filled = cmp.Or(l.filled, e.Sequence)
	}
	l.sequence, l.occurredAt, l.eventHash, l.assetType = e.Sequence, e.OccurredAt.UnixMicro(), e.EventHash, e.AssetType
	return fault
}

func (l *Lineage) breach(e *event, midway bool) string {
	switch first := l.sequence == 0; {
	case (e.EventType == contracts.EventCreated) != (e.PreviousEventHash == ""):
		return fmt.Sprintf("previousEventHash contradicts %s: a lineage starts with asset.created, and has only one", e.EventType)
	case first && (midway || e.PreviousEventHash == ""):
	case first:
		return fmt.Sprintf("the lineage of %s lacks its first event", e.AssetID)
	case e.PreviousEventHash != l.eventHash:
		return fmt.Sprintf("previousEventHash does not continue the lineage of %s from sequence %d", e.AssetID, l.sequence)
	case e.AssetType != l.assetType || e.OccurredAt.UnixMicro() <= l.occurredAt:
		return fmt.Sprintf("assetType or occurredAt does not continue the lineage of %s from sequence %d", e.AssetID, l.sequence)
	}
	return ""
}

// End closes one copy of the events, such as a table or a bundle, and reports a blank
// payload that no redaction in it followed.
func (l *Lineage) End() *Fault {
	l.filled = 0 // a redaction in a later copy could not blank the payloads of this one
	if l.blank > 0 {
		return &Fault{l.blank, "the payload is empty, and no redaction follows"}
	}
	return nil
}

// LineageSize is the size of a saved [Lineage], all of whose events passed [contracts.Event.Check]. Zeros are an empty one.
const LineageSize = 5*8 + hashLength + 24

const hashLength = 64

func (l *Lineage) numbers() [5]*int64 {
	return [...]*int64{&l.RedactedAt, &l.sequence, &l.occurredAt, &l.blank, &l.filled}
}

// Save writes l into [LineageSize] bytes.
func (l *Lineage) Save(saved []byte) {
	clear(saved)
	for _, n := range l.numbers() {
		binary.BigEndian.PutUint64(saved, uint64(*n))
		saved = saved[8:]
	}
	copy(saved, l.eventHash)
	copy(saved[hashLength:], l.assetType)
}

// LoadLineage reads what [Lineage.Save] wrote.
func LoadLineage(saved []byte) (l Lineage) {
	for _, n := range l.numbers() {
		*n, saved = int64(binary.BigEndian.Uint64(saved)), saved[8:]
	}
	if l.sequence > 0 {
		l.eventHash, l.assetType = string(saved[:hashLength]), contracts.AssetType(bytes.TrimRight(saved[hashLength:], "\x00"))
	}
	return l
}

// Earlier returns the fault with the lower sequence, and a on a tie. Either may be nil.
func Earlier(a, b *Fault) *Fault {
	if a == nil || b != nil && b.Sequence < a.Sequence {
		return b
	}
	return a
}
