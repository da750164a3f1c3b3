package mirror

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
)

// eventColumns gives the order that appendRow and forEachEvent follow.
const (
	eventColumns = `sequence, event_id, recorded_at, tenant_id, asset_id, asset_type, event_type, source,
		occurred_at, actor_ref, payload_json, payload_hash, previous_event_hash, event_hash, chain_hash`
	columnCount = 15
)

// The frame of PostgreSQL's binary COPY format.
const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" // signature, flags, extension length
	copyTrailer = "\xff\xff"
	// A binary timestamp counts microseconds from 2000-01-01 UTC.
	timestampOrigin = 946_684_800_000_000
)

// copyEvents stores checked events. pgx's own CopyFrom would box every value and
// spend a round trip on the columns' types.
func copyEvents(ctx context.Context, conn *pgx.Conn, events []contracts.Event) error {
	const copyIn = `COPY findings.asset_registry_events (` + eventColumns + `) FROM STDIN (FORMAT binary)`
	if len(events) == 0 {
		return nil
	}
	stream := &copyStream{events: events}
	stream.pending.WriteString(copyHeader)
	_, err := conn.PgConn().CopyFrom(ctx, stream, copyIn)
	return err
}

// A copyStream encodes rows as they are read, so the server works on the first
// while the rest are encoded.
type copyStream struct {
	events  []contracts.Event
	pending bytes.Buffer
}

func (s *copyStream) Read(p []byte) (int, error) {
	for len(s.events) > 0 && s.pending.Len() < len(p) {
		s.pending.Write(appendRow(s.pending.AvailableBuffer(), &s.events[0]))
		if s.events = s.events[1:]; len(s.events) == 0 {
			s.pending.WriteString(copyTrailer)
		}
	}
	return s.pending.Read(p)
}

func appendRow(b []byte, e *contracts.Event) []byte {
	b = binary.BigEndian.AppendUint16(b, columnCount)
	b = appendBigint(b, e.Sequence)
	b = appendUUID(b, e.EventID)
	b = appendTime(b, e.RecordedAt)
	b = appendTexts(b, e.TenantID, e.AssetID, string(e.AssetType), string(e.EventType), e.Source)
	b = appendTime(b, e.OccurredAt)
	return appendTexts(b, e.ActorRef, e.PayloadJSON, e.PayloadHash, e.PreviousEventHash, e.EventHash, e.ChainHash)
}

func appendBigint(b []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(b, 8), uint64(n))
}

func appendTime(b []byte, t time.Time) []byte { return appendBigint(b, t.UnixMicro()-timestampOrigin) }

// appendUUID needs an id that passed [contracts.IsEventID].
func appendUUID(b []byte, id string) []byte {
	b = binary.BigEndian.AppendUint32(b, 16)
	for _, group := range [...]string{id[:8], id[9:13], id[14:18], id[19:23], id[24:]} {
		b, _ = hex.AppendDecode(b, []byte(group))
	}
	return b
}

func appendTexts(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(binary.BigEndian.AppendUint32(b, uint32(len(text))), text...)
	}
	return b
}
