package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

// A node is an asset as walks see it.
type node struct {
	contracts.Asset
	registry.Aliases
	hasSBOM bool // known for images only
	bytes   int  // in an answer
}

const nodesByID = `
	SELECT a.payload_json, CASE WHEN t.asset_type = 'image' THEN a.claims_json ELSE '[]' END,
		t.asset_type = 'image' AND (SELECT true FROM graph.asset_sboms WHERE asset_id = t.asset_id LIMIT 1) IS NOT NULL
	FROM unnest($2::text[], $3::text[]) WITH ORDINALITY AS t (asset_type, asset_id, place),
	LATERAL (SELECT * FROM graph.assets WHERE tenant_id = $1 AND asset_type = t.asset_type AND asset_id = t.asset_id LIMIT 1) AS a
	ORDER BY t.place`

// readNodes visits those of one tenant's targets that exist, in order, until visit
// returns false. A target without a type is looked for under each.
func readNodes(ctx context.Context, tx pgx.Tx, targets []registry.Target, visit func(node) bool) error {
	for step := range slices.Chunk(targets, stepAssets) {
		var types, ids []string
		for _, target := range step {
			for _, t := range contracts.AssetTypes() {
				if target.Type == "" || target.Type == t {
					types, ids = append(types, string(t)), append(ids, target.AssetID)
				}
			}
		}
		var payload, claimsJSON string
		var hasSBOM bool
		rows, _ := tx.Query(ctx, nodesByID, step[0].Tenant, types, ids)
		_, err := pgx.ForEachRow(rows, []any{&payload, &claimsJSON, &hasSBOM}, func() error {
			a, assetErr := contracts.ParseAsset(payload)
			claims, claimsErr := registry.DecodeClaims(claimsJSON)
			if err := errors.Join(assetErr, claimsErr); err != nil {
				return fmt.Errorf("asset %s: %w", a.AssetID, err)
			}
			if !visit(node{a, registry.AliasesOf(a, claims), hasSBOM, assetWireSize(payload)}) {
				return errEnough
			}
			return nil
		})
		if errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

const linksByTarget = `
	SELECT target, asset_id, asset_type FROM graph.asset_links
	WHERE target = ANY ($1) ORDER BY target, asset_id LIMIT $2`

func readLinks(ctx context.Context, tx pgx.Tx, targets []string, limit int) ([]link, error) {
	if len(targets) == 0 {
		return nil, nil
	}
	rows, _ := tx.Query(ctx, linksByTarget, targets, limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (l link, err error) {
		err = row.Scan(&l.target, &l.assetID, &l.assetType)
		return l, err
	})
}
