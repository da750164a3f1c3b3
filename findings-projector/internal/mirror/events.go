package mirror

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
)

// A Filter selects among one tenant's events. Other zero fields select everything.
type Filter struct {
	Tenant    string
	AssetID   string
	AssetType contracts.AssetType
	EventType contracts.EventType
	Limit     int64
}

// Events streams the events that f selects, in replay order and from one
// snapshot. visit sets the pace, and must not keep the pointer.
func (m *Mirror) Events(ctx context.Context, f Filter, visit func(*contracts.Event) error) error {
	// The range on asset_id repeats the tenant in a form that the index serves.
	const selectEvents = `
		SELECT ` + eventColumns + `
		FROM findings.asset_registry_events
		WHERE tenant_id = $1
		  AND asset_id > 'gn:' || $1 || ':' AND asset_id < 'gn:' || $1 || ';'
		  AND ($2 = '' OR asset_id = $2)
		  AND ($3 = '' OR asset_type = $3)
		  AND ($4 = '' OR event_type = $4)
		ORDER BY occurred_at, event_hash
		LIMIT nullif($5::bigint, 0)`
	if err := m.checkSchema(ctx); err != nil {
		return err
	}
	rows, err := m.pool.Query(ctx, selectEvents, f.Tenant, f.AssetID, string(f.AssetType), string(f.EventType), f.Limit)
	if err == nil {
		err = forEachEvent(rows, visit)
	}
	return translate("list events", err)
}

// forEachEvent reads and closes rows of eventColumns.
func forEachEvent(rows pgx.Rows, visit func(*contracts.Event) error) error {
	var e contracts.Event
	_, err := pgx.ForEachRow(rows, []any{
		&e.Sequence, &e.EventID, &e.RecordedAt, &e.TenantID, &e.AssetID, (*string)(&e.AssetType), (*string)(&e.EventType), &e.Source,
		&e.OccurredAt, &e.ActorRef, &e.PayloadJSON, &e.PayloadHash, &e.PreviousEventHash, &e.EventHash, &e.ChainHash,
	}, func() error {
		e.RecordedAt, e.OccurredAt = e.RecordedAt.UTC(), e.OccurredAt.UTC()
		return visit(&e)
	})
	return err
}
