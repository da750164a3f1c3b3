package store

import (
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

// An assetRow is an asset within an append transaction.
type assetRow struct {
	registry.Entry
	createdAt, recordedAt time.Time
	stored                bool     // graph.assets has the row
	storedLinks           []string // what graph.asset_links has for it; set once it is dirty
	dirty                 bool
}

func (r *assetRow) recorded(at time.Time) {
	if r.recordedAt = at; r.createdAt.IsZero() {
		r.createdAt = at
	}
}

// An absence is the key of a row of graph.absences.
type absence struct {
	subject string
	registry.Origin
}

// readAssets stops after the asset that uses up the byte budget $4, and marks it.
// LIMIT keeps the lookup one index probe per asset, whatever the statistics say.
const readAssets = `
	SELECT asset_id, payload_json, claims_json, event_hash, occurred_at, deleted_at, created_at, recorded_at, place, so_far >= $4
	FROM (
		SELECT a.*, t.place, sum(a.bytes) OVER (ORDER BY t.place ROWS UNBOUNDED PRECEDING) AS so_far
		FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS t (tenant_id, asset_type, asset_id, place),
		LATERAL (
			SELECT *, octet_length(payload_json) + octet_length(claims_json) AS bytes FROM graph.assets
			WHERE tenant_id = t.tenant_id AND asset_type = t.asset_type AND asset_id = t.asset_id
			LIMIT 1
		) AS a
	) AS found
	WHERE so_far - bytes < $4`

const readAbsences = `SELECT subject, source, scope, observed_at FROM graph.absences WHERE subject = ANY ($1)`

// queueRead reads targets into tx.rows, and their tenants' snapshots. If the
// assets are large, it leaves the last tx.unread of them out.
func (tx *appendTx) queueRead(batch *pgx.Batch, targets []registry.Target) {
	tx.unread = 0
	var tenants, types, ids, subjects []string
	for i, t := range targets {
		if i == 0 || t.Tenant != targets[i-1].Tenant {
			subjects = append(subjects, t.Tenant)
		}
		if tx.rows[t.AssetID] == nil {
			tx.rows[t.AssetID] = &assetRow{Entry: registry.Entry{Target: t}}
			tenants, types, ids = append(tenants, t.Tenant), append(types, string(t.Type)), append(ids, t.AssetID)
		}
	}
	if len(ids) > 0 {
		batch.Queue(readAssets, tenants, types, ids, stepBytes).Query(tx.scanAssets)
		batch.Queue(readAbsences, append(subjects, ids...)).Query(tx.scanAbsences)
	}
}

func (tx *appendTx) scanAssets(rows pgx.Rows) error {
	var (
		r         assetRow
		deletedAt pgtype.Timestamptz
		place     int
		last      bool
	)
	columns := []any{&r.AssetID, &r.Payload, &r.ClaimsJSON, &r.EventHash, &r.OccurredAt, &deletedAt, &r.createdAt, &r.recordedAt, &place, &last}
	_, err := pgx.ForEachRow(rows, columns, func() (err error) {
		if last {
			tx.unread = len(tx.rows) - place
		}
		row := tx.rows[r.AssetID]
		r.Target, r.stored, r.OccurredAt, r.DeletedAt = row.Target, true, r.OccurredAt.UTC(), deletedAt.Time.UTC()
		if r.Asset, err = contracts.ParseAsset(r.Payload); err != nil {
			return fmt.Errorf("asset %s: %w", r.AssetID, err)
		}
		if r.Claims, err = registry.DecodeClaims(r.ClaimsJSON); err != nil {
			return fmt.Errorf("claims of %s: %w", r.AssetID, err)
		}
		*row = r
		return nil
	})
	return err
}

func (tx *appendTx) scanAbsences(rows pgx.Rows) error {
	var (
		a  absence
		at time.Time
	)
	_, err := pgx.ForEachRow(rows, []any{&a.subject, &a.Source, &a.Scope, &at}, func() error {
		switch row := tx.rows[a.subject]; {
		case row == nil:
			tx.snapshots[a] = at.UTC()
		case row.Withdrawn == nil:
			row.Withdrawn = map[registry.Origin]time.Time{a.Origin: at.UTC()}
		default:
			row.Withdrawn[a.Origin] = at.UTC()
		}
		return nil
	})
	return err
}

// staged holds what a transaction has yet to write.
type staged struct {
	events   []*contracts.Event
	assets   []*assetRow
	absences map[absence]time.Time
}

func (s *staged) update(row *assetRow, change registry.Change) {
	next := change.Entry
	for origin, at := range next.Withdrawn {
		if at.After(row.Withdrawn[origin]) {
			s.absent(absence{next.AssetID, origin}, at)
		}
	}
	changed := change.Event != nil || next.ClaimsJSON != row.ClaimsJSON || !next.DeletedAt.Equal(row.DeletedAt)
	if changed && next.Exists() && !row.dirty {
		row.dirty, row.storedLinks = true, row.Links()
		s.assets = append(s.assets, row)
	}
	row.Entry = next
}

func (s *staged) absent(a absence, at time.Time) {
	if s.absences == nil {
		s.absences = map[absence]time.Time{}
	}
	s.absences[a] = at
}

// flush moves everything staged into batch.
func (s *staged) flush(batch *pgx.Batch) {
	var added, changed []*assetRow
	for _, row := range s.assets {
		if row.stored {
			changed = append(changed, row)
		} else {
			added = append(added, row)
		}
		row.stored, row.dirty = true, false
	}
	queueAssets(batch, insertAssets, added)
	queueAssets(batch, upsertAssets, changed)
	queueLinks(batch, s.assets)
	queueEvents(batch, s.events)
	queueAbsences(batch, s.absences)
	*s = staged{}
}

// column picks one field of every row, to be sent as one array.
func column[R, V any](rows []R, field func(R) V) []V {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return values
}

const insertAssets = `
	INSERT INTO graph.assets (tenant_id, asset_type, asset_id, created_at, recorded_at, occurred_at, deleted_at,
		tombstone, criticality, event_hash, claimants, payload_json, claims_json)
	SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::text[]), unnest($4::timestamptz[]), unnest($5::timestamptz[]),
		unnest($6::timestamptz[]), unnest($7::timestamptz[]), unnest($8::boolean[]), unnest($9::text[]), unnest($10::text[]),
		string_to_array(unnest($11::text[]), ' '), unnest($12::text[]), unnest($13::text[])`

// Unlike UPDATE ... FROM, an upsert always finds its rows by the primary key.
const upsertAssets = insertAssets + `
	ON CONFLICT ON CONSTRAINT pk_assets DO UPDATE SET
		recorded_at = excluded.recorded_at, occurred_at = excluded.occurred_at, deleted_at = excluded.deleted_at,
		tombstone = excluded.tombstone, criticality = excluded.criticality, event_hash = excluded.event_hash,
		claimants = excluded.claimants, payload_json = excluded.payload_json, claims_json = excluded.claims_json`

func queueAssets(batch *pgx.Batch, sql string, rows []*assetRow) {
	if len(rows) == 0 {
		return
	}
	batch.Queue(sql,
		column(rows, func(r *assetRow) string { return r.Tenant }),
		column(rows, func(r *assetRow) string { return string(r.Type) }),
		column(rows, func(r *assetRow) string { return r.AssetID }),
		column(rows, func(r *assetRow) time.Time { return r.createdAt }),
		column(rows, func(r *assetRow) time.Time { return r.recordedAt }),
		column(rows, func(r *assetRow) time.Time { return r.OccurredAt }),
		column(rows, func(r *assetRow) pgtype.Timestamptz {
			return pgtype.Timestamptz{Time: r.DeletedAt, Valid: !r.DeletedAt.IsZero()}
		}),
		column(rows, func(r *assetRow) bool { return r.Asset.Tombstone }),
		column(rows, func(r *assetRow) string { return string(r.Asset.Criticality) }),
		column(rows, func(r *assetRow) string { return r.EventHash }),
		column(rows, func(r *assetRow) string {
			return strings.Join(column(r.Claims, func(c registry.Claim) string { return claimant(r.Tenant, c.Origin) }), " ")
		}),
		column(rows, func(r *assetRow) string { return r.Payload }),
		column(rows, func(r *assetRow) string { return r.ClaimsJSON }),
	)
}

func claimant(tenant string, origin registry.Origin) string {
	return tenant + "/" + origin.Source + "/" + origin.Scope
}

const insertEvents = `
	INSERT INTO graph.asset_registry_events (` + eventColumns + `)
	SELECT unnest($1::bigint[]), unnest($2::text[])::uuid, unnest($3::timestamptz[]), unnest($4::text[]), unnest($5::text[]),
		unnest($6::text[]), unnest($7::text[]), unnest($8::text[]), unnest($9::timestamptz[]), unnest($10::text[]),
		unnest($11::text[]), unnest($12::text[]), unnest($13::text[]), unnest($14::text[]), unnest($15::text[])`

func queueEvents(batch *pgx.Batch, events []*contracts.Event) {
	if len(events) == 0 {
		return
	}
	batch.Queue(insertEvents,
		column(events, func(e *contracts.Event) int64 { return e.Sequence }),
		column(events, func(e *contracts.Event) string { return e.EventID }),
		column(events, func(e *contracts.Event) time.Time { return e.RecordedAt }),
		column(events, func(e *contracts.Event) string { return e.TenantID }),
		column(events, func(e *contracts.Event) string { return e.AssetID }),
		column(events, func(e *contracts.Event) string { return string(e.AssetType) }),
		column(events, func(e *contracts.Event) string { return string(e.EventType) }),
		column(events, func(e *contracts.Event) string { return e.Source }),
		column(events, func(e *contracts.Event) time.Time { return e.OccurredAt }),
		column(events, func(e *contracts.Event) string { return e.ActorRef }),
		column(events, func(e *contracts.Event) string { return e.PayloadHash }),
		column(events, func(e *contracts.Event) string { return e.PreviousEventHash }),
		column(events, func(e *contracts.Event) string { return e.EventHash }),
		column(events, func(e *contracts.Event) string { return e.ChainHash }),
		column(events, func(e *contracts.Event) string { return e.PayloadJSON }),
	)
}

const upsertAbsences = `
	INSERT INTO graph.absences (subject, source, scope, observed_at)
	SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::text[]), unnest($4::timestamptz[])
	ON CONFLICT ON CONSTRAINT pk_absences DO UPDATE SET observed_at = greatest(absences.observed_at, excluded.observed_at)`

func queueAbsences(batch *pgx.Batch, absences map[absence]time.Time) {
	if len(absences) == 0 {
		return
	}
	var subjects, sources, scopes []string
	var times []time.Time
	for a, at := range absences {
		subjects, sources, scopes, times = append(subjects, a.subject), append(sources, a.Source), append(scopes, a.Scope), append(times, at)
	}
	batch.Queue(upsertAbsences, subjects, sources, scopes, times)
}
