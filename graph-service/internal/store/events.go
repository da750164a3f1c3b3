package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
)

// maxAnswerBytes leaves room for an answer's other fields within the 4 MiB that
// a default gRPC client accepts.
const maxAnswerBytes = 4<<20 - 64<<10

const (
	eventHeaders = `sequence, event_id, recorded_at, tenant_id, asset_id, asset_type, event_type, source, occurred_at,
		actor_ref, payload_hash, previous_event_hash, event_hash, chain_hash`
	eventColumns = eventHeaders + `, payload_json`
)

// eventFields are where eventColumns are scanned to.
func eventFields(e *contracts.Event) []any {
	return []any{
		&e.Sequence, &e.EventID, &e.RecordedAt, &e.TenantID, &e.AssetID, (*string)(&e.AssetType), (*string)(&e.EventType), &e.Source,
		&e.OccurredAt, &e.ActorRef, &e.PayloadHash, &e.PreviousEventHash, &e.EventHash, &e.ChainHash, &e.PayloadJSON,
	}
}

// wireSize is at least the size of e in a protobuf message.
func wireSize(e *contracts.Event) int {
	const framingAndNumbers = 80
	return framingAndNumbers + len(e.EventID) + len(e.TenantID) + len(e.AssetID) + len(e.AssetType) + len(e.EventType) +
		len(e.Source) + len(e.ActorRef) + len(e.PayloadJSON) + len(e.PayloadHash) + len(e.PreviousEventHash) + len(e.EventHash) + len(e.ChainHash)
}

// collectEvents appends rows of eventColumns to events until one passes budget.
// That one is kept, so that a caller with a smaller budget can tell there is more.
func collectEvents(events *[]contracts.Event, budget int) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		defer rows.Close()
		var e contracts.Event
		fields := eventFields(&e)
		for budget >= 0 && rows.Next() {
			if err := rows.Scan(fields...); err != nil {
				return err
			}
			e.RecordedAt, e.OccurredAt = e.RecordedAt.UTC(), e.OccurredAt.UTC()
			*events = append(*events, e)
			budget -= wireSize(&e)
		}
		rows.Close()
		return rows.Err()
	}
}

// fit returns the longest prefix of events that one answer can carry.
func fit(events []contracts.Event) []contracts.Event {
	size := 0
	for i := range events {
		if size += wireSize(&events[i]); size > maxAnswerBytes {
			return events[:i]
		}
	}
	return events
}

const lineageOf = `
	SELECT ` + eventHeaders + `, ''
	FROM unnest($1::text[]) WITH ORDINALITY AS asked (id, place), LATERAL (
		SELECT ` + eventHeaders + ` FROM graph.asset_registry_events
		WHERE asset_id = asked.id AND recorded_at <= $2
		ORDER BY recorded_at DESC LIMIT 50
	) AS e
	ORDER BY asked.place, recorded_at`

// A History asks for one page of a tenant's events, recorded from Since to Until.
type History struct {
	Tenant     string
	AssetID    string // "" for all assets
	Since      *time.Time
	Until      *time.Time
	Descending bool
	Limit      int
}

// History returns a page of whole events, and whether more follow.
func (s *Store) History(ctx context.Context, h History) (events []contracts.Event, more bool, err error) {
	subject, column, order := h.Tenant, "tenant_id", "ASC"
	if h.AssetID != "" {
		if _, err := s.locate(ctx, h.Tenant, h.AssetID); err != nil {
			return nil, false, err
		}
		subject, column = h.AssetID, "asset_id"
	}
	if h.Descending {
		order = "DESC"
	}
	var batch pgx.Batch
	batch.Queue(`
		SELECT `+eventColumns+` FROM graph.asset_registry_events
		WHERE `+column+` = $1 AND recorded_at BETWEEN $2 AND $3
		ORDER BY recorded_at `+order+` LIMIT $4`,
		subject, *cmp.Or(h.Since, &time.Time{}), orInfinity(h.Until), h.Limit+1).Query(collectEvents(&events, maxAnswerBytes))
	if err := s.readBatch(ctx, &batch); err != nil {
		return nil, false, fmt.Errorf("read history: %w", err)
	}
	page := fit(events[:min(len(events), h.Limit)])
	return page, len(page) < len(events), nil
}
