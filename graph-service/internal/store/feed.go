package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/internal/platform/eventlog"
)

// A FeedRequest asks for the events after a cursor.
type FeedRequest struct {
	After    contracts.Cursor
	Epoch    string // "" if the caller pinned none
	Limit    int
	MaxBytes int
	Wait     time.Duration
}

// Feed returns the next page. At the head it waits up to r.Wait for a commit.
func (s *Store) Feed(ctx context.Context, r FeedRequest) (contracts.Page, error) {
	var timeout <-chan time.Time
	if r.Wait > 0 {
		defer s.head.join()()
		timeout = time.After(r.Wait)
	}
	for {
		moved := s.head.next() // taken before the read, so that no commit falls in between
		page, err := s.readPage(ctx, r)
		if err != nil || r.Wait == 0 || len(page.Events) > 0 || page.Head.Compare(r.After) != 0 {
			return page, err
		}
		select {
		case <-moved:
		case <-timeout:
			r.Wait = 0
		case <-s.head.released:
			return page, nil
		case <-ctx.Done():
			return contracts.Page{}, ctx.Err()
		}
	}
}

// The ends come from the events themselves, not from graph.log_head: a reader must
// be told what the log really holds.
const logEnds = `
	SELECT coalesce(first.event_id::text, ''),
		last.recorded_at, coalesce(last.event_id::text, ''), coalesce(last.sequence, 0), coalesce(last.chain_hash, '')
	FROM (VALUES (1)) AS one
	LEFT JOIN (SELECT event_id FROM graph.asset_registry_events ORDER BY recorded_at, event_id LIMIT 1) AS first ON true
	LEFT JOIN (
		SELECT recorded_at, event_id, sequence, chain_hash FROM graph.asset_registry_events
		ORDER BY recorded_at DESC, event_id DESC LIMIT 1
	) AS last ON true`

// The first event is served whatever its size, or one large payload would block
// the feed forever. octet_length does not fetch a payload that is stored out of line.
// An event's other fields take at least 380 bytes, so few rows are sent only for [fit] to drop them.
var eventsAfter = `
	SELECT ` + eventlog.Columns + ` FROM (
		SELECT *, sum(octet_length(payload_json)) OVER so_far AS bytes, row_number() OVER so_far AS place,
			sum(octet_length(detail_json)) OVER so_far AS detail_bytes
		FROM graph.asset_registry_events
		WHERE (recorded_at, event_id) > ($1, $2)
		WINDOW so_far AS (ORDER BY recorded_at, event_id ROWS UNBOUNDED PRECEDING)
		ORDER BY recorded_at, event_id LIMIT $3
	) AS page
	WHERE bytes <= $4 AND bytes + detail_bytes + 380 * place <= $5 OR place = 1
	ORDER BY recorded_at, event_id`

func (s *Store) readPage(ctx context.Context, r FeedRequest) (contracts.Page, error) {
	var (
		page     = contracts.Page{SchemaVersion: contracts.SchemaVersion}
		headTime pgtype.Timestamptz
		batch    pgx.Batch
	)
	batch.Queue(logEnds).QueryRow(func(row pgx.Row) error {
		return row.Scan(&page.StreamEpoch, &headTime, &page.Head.EventID, &page.Head.Sequence, &page.Head.ChainHash)
	})
	batch.Queue(eventsAfter, r.After.RecordedAt, cmp.Or(r.After.EventID, uuid.Nil.String()), r.Limit, r.MaxBytes, MaxAnswerBytes).
		Query(collectEvents(&page.Events, MaxAnswerBytes))
	if err := sendReads(ctx, s.feed, s.marker, &batch); err != nil {
		return contracts.Page{}, fmt.Errorf("read the feed: %w", err)
	}
	if r.Epoch != "" && r.Epoch != page.StreamEpoch {
		err := contracts.Errorf(contracts.CodeEpochDiverged, "the log no longer starts with the event that the caller pinned")
		err.Metadata = map[string]string{"expectedEpoch": r.Epoch, "streamEpoch": page.StreamEpoch}
		return contracts.Page{}, err
	}
	page.Head.RecordedAt, page.Events = headTime.Time.UTC(), fit(page.Events)
	return page, nil
}
