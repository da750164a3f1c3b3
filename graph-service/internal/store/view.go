package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

// A View reads one tenant's assets, links and packages as of one moment.
type View struct {
	Tenant string
	tx     pgx.Tx
	store  *Store
	held   *outlines // see [View.Broad]
}

// View runs queries on a view that lasts until they return.
func (s *Store) View(ctx context.Context, tenant string, queries func(View) error) error {
	return s.scanners.read(ctx, tenant, func(tx pgx.Tx) error { return queries(View{Tenant: tenant, tx: tx, store: s}) })
}

// byBitmap gives one query the bitmap scans that [planByIndex] forbids. A GIN index has no others, and for
// all of a tenant's rows they visit each page once. The memory, which lasts for the view, is for gathering thousands of arrays.
func (v View) byBitmap(ctx context.Context, sql string, args []any, read func(pgx.Rows) error) error {
	const choose = `SELECT set_config('enable_bitmapscan', $1, true), set_config('enable_indexscan', $2, true), set_config('work_mem', '16MB', true)`
	var batch pgx.Batch
	batch.Queue(choose, "on", "off")
	batch.Queue(sql, args...).Query(read)
	batch.Queue(choose, "off", "on")
	return v.tx.SendBatch(ctx, &batch).Close()
}

// A Node is an asset as walks see it.
type Node struct {
	contracts.Asset
	registry.Aliases
	Coverage    registry.Coverage
	Stopped     bool   // it is a container that does not run
	Environment string // of a container
	CreatedAt   time.Time
	payloadSize int
	row         pgtype.TID // which holds for as long as the view does
}

// Bytes returns the size of the whole asset in an answer.
func (n *Node) Bytes() int { return assetWireSize(n.payloadSize) }

// A Depth says how much of an asset a [Node] holds.
type Depth bool

// An outline has only the asset's id, type, criticality and tombstone flag, which spares parsing it.
const (
	Whole   Depth = true
	Outline Depth = false
)

const outlineColumns = `a.asset_id, a.asset_type, a.criticality, a.tombstone, a.coverage, a.asset_type = 'container' AND a.runs IS NULL,
	a.environment, a.created_at, octet_length(a.payload_json), a.ctid`

func (n *Node) outlineFields() []any {
	return []any{&n.AssetID, (*string)(&n.Type), (*string)(&n.Criticality), &n.Tombstone, (*string)(&n.Coverage), &n.Stopped, &n.Environment, &n.CreatedAt, &n.payloadSize, &n.row}
}

// An image is always read, for its aliases.
const nodesByID = `
	SELECT ` + outlineColumns + `,
		CASE WHEN $4 OR t.asset_type = 'image' THEN a.payload_json ELSE '' END, CASE WHEN t.asset_type = 'image' THEN a.claims_json ELSE '' END
	FROM unnest($2::text[], $3::text[]) WITH ORDINALITY AS t (asset_type, asset_id, place),
	LATERAL (SELECT ctid, * FROM graph.assets WHERE tenant_id = $1 AND asset_type = t.asset_type AND asset_id = t.asset_id LIMIT 1) AS a
	ORDER BY t.place`

// Nodes visits those of the targets that exist, in order, until visit
// returns false. A target without a type is looked for under each.
func (v View) Nodes(ctx context.Context, targets []registry.Address, depth Depth, visit func(*Node) bool) error {
	if v.held != nil && depth == Outline {
		v.held.visit(targets, visit)
		return nil
	}
	for step := range slices.Chunk(targets, stepAssets) {
		var types, ids []string
		for _, target := range step {
			for _, t := range contracts.AssetTypes() {
				if target.Type == "" || target.Type == t {
					types, ids = append(types, string(t)), append(ids, target.AssetID)
				}
			}
		}
		var (
			row                 Node
			payload, claimsJSON string
		)
		rows, _ := v.tx.Query(ctx, nodesByID, v.Tenant, types, ids, bool(depth))
		_, err := pgx.ForEachRow(rows, append(row.outlineFields(), &payload, &claimsJSON), func() error {
			n := new(row)
			if err := n.fill(payload, claimsJSON, depth); err != nil {
				return fmt.Errorf("asset %s: %w", n.AssetID, err)
			}
			if !visit(n) {
				return errEnough
			}
			return nil
		})
		if err != nil {
			return untilEnough(err)
		}
	}
	return nil
}

// fill completes a node that was scanned, from those of its texts that were read.
func (n *Node) fill(payload, claimsJSON string, depth Depth) error {
	if payload == "" {
		return nil
	}
	a, err := contracts.ParseAsset(payload)
	if depth == Whole {
		n.Asset = a
	}
	if err != nil || claimsJSON == "" {
		return err
	}
	claims, err := registry.DecodeClaims(claimsJSON)
	n.Aliases = registry.AliasesOf(a, claims)
	return err
}

// Without the concatenation, the planner could go through all of the tenant's rows by their key.
const payloadsByRow = `SELECT ctid, payload_json FROM graph.assets WHERE ctid = ANY ($2) AND tenant_id || '' = $1`

// Assets returns the whole assets of some of this view's nodes, which must all differ.
func (v View) Assets(ctx context.Context, nodes []*Node) ([]contracts.Asset, error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	places := make(map[pgtype.TID]int, len(nodes))
	for place, n := range nodes {
		places[n.row] = place
	}
	var (
		assets  = make([]contracts.Asset, len(nodes))
		row     pgtype.TID
		payload string
	)
	rows, _ := v.tx.Query(ctx, payloadsByRow, v.Tenant, column(nodes, func(n *Node) pgtype.TID { return n.row }))
	read, err := pgx.ForEachRow(rows, []any{&row, &payload}, func() (err error) {
		if assets[places[row]], err = contracts.ParseAsset(payload); err != nil {
			return fmt.Errorf("asset %s: %w", nodes[places[row]].AssetID, err)
		}
		return nil
	})
	if err == nil && read.RowsAffected() != int64(len(nodes)) {
		return nil, fmt.Errorf("found %d of %d assets", read.RowsAffected(), len(nodes))
	}
	return assets, err
}

const linksByTarget = `
	SELECT target, asset_id, asset_type FROM graph.asset_links
	WHERE target = ANY ($1) ORDER BY target, asset_id LIMIT $2`

// Links returns at most limit links that lead to targets.
func (v View) Links(ctx context.Context, targets []string, limit int) ([]Link, error) {
	if len(targets) == 0 {
		return nil, nil
	}
	if v.held != nil {
		return v.held.linksTo(targets, limit), nil
	}
	rows, _ := v.tx.Query(ctx, linksByTarget, targets, limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (l Link, err error) {
		err = row.Scan(&l.Target, &l.AssetID, (*string)(&l.AssetType))
		return l, err
	})
}
