package mirror

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/asset-registry/asset-registry/contracts"
)

// maxTail is the largest page for which round trips cost more than COPY saves.
const maxTail = 64

// isTail reports whether a page is the usual one of a projector that is current: a
// few events, none a redaction, that simply follow the last row.
func isTail(from, to State, events []contracts.Event) bool {
	if len(events) > maxTail || from.Checkpoint.IsZero() || !from.Last.Equal(from.Checkpoint) || from.Epoch != to.Epoch {
		return false
	}
	for i := range events {
		if events[i].EventType == contracts.EventRedacted {
			return false
		}
	}
	return true
}

// appendTail does nothing unless the mirror is at the checkpoint $1, $2, which is
// its last row and has the chain hash $3, under the epoch $4.
const appendTail = `
	WITH moved AS (
		UPDATE findings.asset_registry_projection_offsets SET last_graph_recorded_at = $5, last_graph_event_id = $6
		WHERE (last_graph_recorded_at, last_graph_event_id) = ($1, $2)
		  AND (SELECT chain_hash FROM findings.asset_registry_events ORDER BY sequence DESC LIMIT 1) = $3
		  AND (SELECT stream_epoch FROM findings.asset_registry_feed_state) = $4
		RETURNING true
	)
	INSERT INTO findings.asset_registry_events (` + eventColumns + `)
	SELECT unnest($7::bigint[]), unnest($8::text[])::uuid, unnest($9::timestamptz[]), unnest($10::text[]), unnest($11::text[]),
	       unnest($12::text[]), unnest($13::text[]), unnest($14::text[]), unnest($15::timestamptz[]), unnest($16::text[]),
	       unnest($17::text[]), unnest($18::text[]), unnest($19::text[]), unnest($20::text[]), unnest($21::text[])
	FROM moved`

// storeTail is the whole transaction in one round trip, which is what keeps lag low.
func (m *Mirror) storeTail(ctx context.Context, conn *pgx.Conn, from, to State, events []contracts.Event) error {
	var (
		sequences          []int64
		recorded, occurred []time.Time
		texts              [12][]string
	)
	for _, e := range events {
		sequences, recorded, occurred = append(sequences, e.Sequence), append(recorded, e.RecordedAt), append(occurred, e.OccurredAt)
		for i, text := range [12]string{
			e.EventID, e.TenantID, e.AssetID, string(e.AssetType), string(e.EventType), e.Source,
			e.ActorRef, e.PayloadJSON, e.PayloadHash, e.PreviousEventHash, e.EventHash, e.ChainHash,
		} {
			texts[i] = append(texts[i], text)
		}
	}
	var stored int64
	batch := &pgx.Batch{}
	m.queueLock(batch)
	batch.Queue(appendTail,
		from.Checkpoint.RecordedAt, from.Checkpoint.EventID, from.Checkpoint.ChainHash, from.Epoch, to.Checkpoint.RecordedAt, to.Checkpoint.EventID,
		sequences, texts[0], recorded, texts[1], texts[2], texts[3], texts[4], texts[5], occurred,
		texts[6], texts[7], texts[8], texts[9], texts[10], texts[11],
	).Exec(func(tag pgconn.CommandTag) error {
		stored = tag.RowsAffected()
		return nil
	})
	batch.Queue("COMMIT")
	if err := conn.SendBatch(ctx, batch).Close(); err != nil || stored > 0 {
		return err
	}
	return ErrMoved
}
