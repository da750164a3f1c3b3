package store

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

// This file has what impact asks of a [View]. A package goes by the id of its row.

const packagesWithHint = `SELECT id, package_json FROM graph.packages WHERE tenant_id = $1 AND strpos(lower(package_json), $2) > 0`

// Packages visits the packages that have hint in their lower-cased canonical form, whether
// an asset still has them or not.
func (v View) Packages(ctx context.Context, hint string, visit func(id int32, p contracts.Package)) error {
	return v.byBitmap(ctx, packagesWithHint, []any{v.Tenant, hint}, func(rows pgx.Rows) error {
		return forEachPackage(rows, func(id int32, p contracts.Package, _ int) error {
			visit(id, p)
			return nil
		})
	})
}

// PackageIDs returns the id of the package with each SHA-256, or 0 if there is none.
func (v View) PackageIDs(ctx context.Context, fingerprints [][]byte) (ids []int32, err error) {
	err = v.tx.QueryRow(ctx, idsByFingerprint, v.Tenant, fingerprints).Scan(&ids)
	return ids, err
}

// A Holder is a live asset with some of the packages that were asked for.
type Holder struct {
	registry.Address
	Places []int32 // of those packages among the ones asked for, ascending
}

// Asking the index once for each package spares reading the lists, which are long. No two tenants share a package's id.
const (
	listsWith = `
		SELECT l.digest, array_agg(p.place::integer - 1)
		FROM unnest($1::integer[]) WITH ORDINALITY AS p (id, place),
		LATERAL (SELECT digest FROM graph.package_lists WHERE package_ids @> ARRAY[p.id] OFFSET 0) AS l
		GROUP BY l.digest`
	areHeld = `
		SELECT ARRAY (
			SELECT (
				SELECT true FROM (SELECT digest FROM graph.package_lists WHERE package_ids @> ARRAY[p.id] OFFSET 0) AS l,
				LATERAL (SELECT FROM graph.asset_lists WHERE tenant_id = $1 AND digest = l.digest AND current LIMIT 1) AS a
				LIMIT 1
			) IS NOT NULL
			FROM unnest($2::integer[]) WITH ORDINALITY AS p (id, place) ORDER BY p.place
		)`

	holdersOfLists = `
		SELECT a.digest, a.asset_type, a.asset_id FROM unnest($2::text[]) AS l (digest),
		LATERAL (SELECT * FROM graph.asset_lists WHERE tenant_id = $1 AND digest = l.digest AND current OFFSET 0) AS a`
	listsFit   = `SELECT NOT EXISTS (SELECT FROM graph.asset_lists WHERE tenant_id = $1 OFFSET $2)`
	allHolders = `SELECT digest, asset_type, asset_id FROM graph.asset_lists WHERE tenant_id = $1 AND current`
	// Looking a list's holders up costs about as much as scanning listShare rows.
	listShare = 3
)

// Holders returns the live assets that have any of the packages, by asset id. Like [View.Broad], it scans
// the tenant if they are a good part of it.
func (v View) Holders(ctx context.Context, ids []int32) (holders []Holder, err error) {
	lists, err := v.listsWith(ctx, ids)
	if err != nil || len(lists) == 0 {
		return nil, err
	}
	broad, err := v.worthScanning(ctx, len(lists), listsFit, listShare*len(lists))
	if err != nil {
		return nil, err
	}
	collect := func(rows pgx.Rows) error {
		digest, address := "", registry.Address{Tenant: v.Tenant}
		_, err := pgx.ForEachRow(rows, []any{&digest, (*string)(&address.Type), &address.AssetID}, func() error {
			if places := lists[digest]; places != nil {
				holders = append(holders, Holder{address, slices.Clone(places)})
			}
			return nil
		})
		return err
	}
	if broad {
		err = v.byBitmap(ctx, allHolders, []any{v.Tenant}, collect)
	} else {
		rows, _ := v.tx.Query(ctx, holdersOfLists, v.Tenant, slices.Sorted(maps.Keys(lists)))
		err = collect(rows)
	}
	return byAsset(holders), err
}

// listsWith returns, by digest, the places of the packages that each list has.
func (v View) listsWith(ctx context.Context, ids []int32) (map[string][]int32, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	lists := map[string][]int32{}
	return lists, v.byBitmap(ctx, listsWith, []any{ids}, func(rows pgx.Rows) error {
		digest, places := "", []int32(nil)
		_, err := pgx.ForEachRow(rows, []any{&digest, &places}, func() error {
			lists[digest] = places
			return nil
		})
		return err
	})
}

// byAsset sorts holders, and joins those of one asset.
func byAsset(holders []Holder) (joined []Holder) {
	slices.SortFunc(holders, func(a, b Holder) int { return strings.Compare(a.AssetID, b.AssetID) })
	joined = holders[:0]
	for _, h := range holders {
		if last := len(joined) - 1; last >= 0 && joined[last].AssetID == h.AssetID {
			h.Places, joined = append(h.Places, joined[last].Places...), joined[:last]
		}
		joined = append(joined, Holder{h.Address, sortedSet(h.Places)})
	}
	return joined
}

// Held reports for each package whether a live asset has it.
func (v View) Held(ctx context.Context, ids []int32) (held []bool, err error) {
	err = v.byBitmap(ctx, areHeld, []any{v.Tenant, ids}, func(rows pgx.Rows) (err error) {
		held, err = pgx.CollectOneRow(rows, pgx.RowTo[[]bool])
		return err
	})
	return held, err
}

// lacksPackages holds unless i.id is a live image of i.tenant_id with packages of its own.
const lacksPackages = `coalesce((SELECT coverage FROM graph.assets WHERE tenant_id = i.tenant_id AND asset_type = 'image' AND asset_id = i.id LIMIT 1), '') IN ('', 'empty')`

const imagesWithoutPackages = `SELECT ARRAY (SELECT i.id FROM (SELECT $1::text, unnest($2::text[])) AS i (tenant_id, id) WHERE ` + lacksPackages + `)`

// WithoutPackages returns those of ids that are not live images with packages of their own.
func (v View) WithoutPackages(ctx context.Context, ids []string) (without []string, err error) {
	err = v.tx.QueryRow(ctx, imagesWithoutPackages, v.Tenant, ids).Scan(&without)
	return without, err
}

const doubtfulAssets = `
	SELECT tenant_id, asset_type, asset_id FROM graph.assets
	WHERE tenant_id = $1 AND coverage NOT IN ('', 'covered') AND coverage = ANY ($2)`

// WithCoverage returns the live assets that have one of these kinds of doubtful coverage.
func (v View) WithCoverage(ctx context.Context, kinds []registry.Coverage) ([]registry.Address, error) {
	rows, _ := v.tx.Query(ctx, doubtfulAssets, v.Tenant, texts(kinds))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[registry.Address])
}
