package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

// Delete makes an asset a tombstone.
func (s *Store) Delete(ctx context.Context, tenant, assetID string, actor Actor) (registry.Result, error) {
	target, err := s.locate(ctx, tenant, assetID)
	if err != nil {
		return registry.Result{}, err
	}
	run := func(_ context.Context, tx *appendTx) (result registry.Result, _ error) {
		change := tx.rows[assetID].Delete(tx.now)
		tx.stage(change, actor(tx.actorSecret))
		result.Add(change)
		return result, nil
	}
	return s.queue.submit(&job{ctx: ctx, targets: []registry.Target{target}, run: run})
}

const (
	blankPayloads = `
		UPDATE graph.asset_registry_events SET payload_json = ''
		WHERE asset_id = $1 AND recorded_at < $2 AND payload_json <> ''`
	dropSBOMs      = `DELETE FROM graph.asset_sboms WHERE asset_id = $1`
	dropComponents = `DELETE FROM graph.asset_components WHERE asset_id = $1`
)

// Redact removes all that was ever said about an asset, and keeps every hash.
func (s *Store) Redact(ctx context.Context, tenant, assetID string, actor Actor) (registry.Result, error) {
	target, err := s.locate(ctx, tenant, assetID)
	if err != nil {
		return registry.Result{}, err
	}
	run := func(ctx context.Context, tx *appendTx) (result registry.Result, _ error) {
		row := tx.rows[assetID]
		change := row.Redact(tx.now)
		tx.stage(change, actor(tx.actorSecret))
		result.Add(change)

		var batch pgx.Batch
		tx.staged.flush(&batch) // the log's trigger must find the redaction
		batch.Queue(blankPayloads, assetID, row.recordedAt)
		batch.Queue(dropSBOMs, assetID)
		batch.Queue(dropComponents, assetID)
		if err := tx.send(ctx, &batch); err != nil {
			return registry.Result{}, fmt.Errorf("redact: %w", err)
		}
		return result, nil
	}
	return s.queue.submit(&job{ctx: ctx, targets: []registry.Target{target}, alone: true, run: run})
}

// locate finds an asset's row. It needs no lock: rows are never deleted, and
// never change their type.
func (s *Store) locate(ctx context.Context, tenant, assetID string) (registry.Target, error) {
	target := registry.Target{Tenant: tenant, AssetID: assetID}
	err := s.readers.QueryRow(ctx, `SELECT a.asset_type FROM `+assetByID, tenant, assetID).Scan(&target.Type)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return target, errNoSuchAsset()
	case err != nil:
		return target, fmt.Errorf("find asset: %w", err)
	}
	return target, nil
}
