package contracts

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// PayloadHash returns the SHA-256 of a payload's bytes, in hex.
func PayloadHash(payloadJSON string) string {
	var buf [1024]byte
	sum := preimage(append(buf[:0], payloadJSON...)).sum()
	return string(sum[:])
}

// EventHash returns what e.EventHash must be. It depends on content alone, so
// the same observations give the same lineage in any registry:
//
//	H("asset-registry.v1/event", tenantId, assetId, assetType, eventType, source,
//	  µs(occurredAt), payloadHash, previousEventHash)
//
// H is the SHA-256 of its arguments, each followed by "\n", in lower-case hex.
// Numbers are decimal, and µs is Unix microseconds.
func EventHash(e *Event) string {
	var buf [512]byte
	sum := preimage(buf[:0]).text(SchemaVersion + "/event").
		text(e.TenantID).text(e.AssetID).text(string(e.AssetType)).text(string(e.EventType)).text(e.Source).
		number(e.OccurredAt.UnixMicro()).text(e.PayloadHash).text(e.PreviousEventHash).sum()
	return string(sum[:])
}

// ChainHash returns what e.ChainHash must be, given the chain hash of the event
// before it in the log, or "" for the first. It commits to the whole history:
//
//	H("asset-registry.v1/chain", previous, sequence, eventId, µs(recordedAt), actorRef, eventHash)
func ChainHash(previous string, e *Event) string {
	var buf [512]byte
	sum := preimage(buf[:0]).text(SchemaVersion + "/chain").text(previous).
		number(e.Sequence).text(e.EventID).number(e.RecordedAt.UnixMicro()).text(e.ActorRef).text(e.EventHash).sum()
	return string(sum[:])
}

// A preimage collects the arguments of H.
type preimage []byte

func (p preimage) text(s string) preimage { return append(append(p, s...), '\n') }

func (p preimage) number(n int64) preimage { return append(strconv.AppendInt(p, n, 10), '\n') }

func (p preimage) sum() (out [2 * sha256.Size]byte) {
	raw := sha256.Sum256(p)
	hex.Encode(out[:], raw[:])
	return out
}

func isHash(s string) bool { return len(s) == 2*sha256.Size && hexChars.holdsAll(s) }
