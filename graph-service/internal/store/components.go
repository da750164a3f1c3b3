package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

const (
	stepComponents = 10_000

	sameSBOM         = `SELECT EXISTS (SELECT FROM graph.asset_sboms WHERE asset_id = $1 AND tool = $2 AND fingerprint = $3)`
	deleteSBOM       = `DELETE FROM graph.asset_sboms WHERE asset_id = $1 AND tool = $2`
	deleteComponents = `DELETE FROM graph.asset_components WHERE asset_id = $1 AND tool = $2`
	insertSBOM       = `INSERT INTO graph.asset_sboms (asset_id, tool, fingerprint) VALUES ($1, $2, $3)`
	insertComponents = `
		INSERT INTO graph.asset_components (tenant_id, asset_type, asset_id, tool, name, purl)
		SELECT $1, $2, $3, $4, unnest($5::text[]), unnest($6::text[])`
)

// replaceSBOM replaces what the same tool gave for the asset, or only removes it.
func (tx *appendTx) replaceSBOM(ctx context.Context, s registry.SBOM, remove bool) error {
	var same bool
	batch := &pgx.Batch{}
	batch.Queue(sameSBOM, s.AssetID, s.Tool, s.Fingerprint).QueryRow(func(row pgx.Row) error { return row.Scan(&same) })
	if err := tx.send(ctx, batch); err != nil || same && !remove {
		return err
	}

	batch = &pgx.Batch{}
	batch.Queue(deleteSBOM, s.AssetID, s.Tool)
	batch.Queue(deleteComponents, s.AssetID, s.Tool)
	if !remove {
		batch.Queue(insertSBOM, s.AssetID, s.Tool, s.Fingerprint)
	}
	if err := tx.send(ctx, batch); err != nil || remove {
		return err
	}
	for step := range slices.Chunk(s.Components, stepComponents) {
		batch = &pgx.Batch{}
		batch.Queue(insertComponents, s.Tenant, s.Type, s.AssetID, s.Tool,
			column(step, func(c registry.Component) string { return c.Name }),
			column(step, func(c registry.Component) string { return c.PURL }))
		if err := tx.send(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// linkComponents stores the observation's SBOMs, except where it had no effect.
func (r *recording) linkComponents(ctx context.Context) error {
	if r.dry || len(r.faults) > 0 {
		return nil
	}
	for _, s := range r.o.SBOMs {
		if r.ineffective[s.AssetID] {
			continue
		}
		if err := r.tx.replaceSBOM(ctx, s, r.o.Mode == registry.Withdraw); err != nil {
			return fmt.Errorf("link the components of %s: %w", s.AssetID, err)
		}
	}
	return nil
}
