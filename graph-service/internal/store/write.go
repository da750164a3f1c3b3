package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

// An Actor derives the caller's actorRef from the database's secret.
type Actor func(secret []byte) string

// Record applies an observation: all of it, or nothing.
func (s *Store) Record(ctx context.Context, o *registry.Observation, actor Actor) (registry.Result, error) {
	j := &job{ctx: ctx, bytes: o.Bytes, alone: o.Mode == registry.Snapshot || len(o.Statements) > stepAssets || len(o.SBOMs) > 0}
	if !j.alone {
		j.targets = targetsOf(o.Statements)
	}
	j.run = func(ctx context.Context, tx *appendTx) (registry.Result, error) {
		r := recording{Store: s, tx: tx, o: o, actorRef: actor(tx.actorSecret), dry: o.DryRun, ineffective: map[string]bool{}}
		var err error
		switch {
		case o.Mode == registry.Snapshot:
			err = r.snapshot(ctx)
		case j.alone:
			err = r.applyInSteps(ctx, o.Statements)
		default:
			r.apply(ctx, o.Statements)
		}
		if err == nil {
			err = r.linkComponents(ctx)
		}
		if err != nil {
			return registry.Result{}, err
		}
		return r.result, registry.Refusal(r.faults)
	}
	return s.queue.submit(j)
}

func targetsOf(statements []registry.Statement) []registry.Target {
	return column(statements, func(s registry.Statement) registry.Target { return s.Target })
}

// A recording is an observation on its way through a transaction.
type recording struct {
	*Store
	tx       *appendTx
	o        *registry.Observation
	actorRef string
	dry      bool

	result      registry.Result
	faults      []*registry.Fault
	ineffective map[string]bool // the assets for which it was stale, or had nothing to withdraw
}

func (r *recording) circumstances() registry.Circumstances {
	return registry.Circumstances{
		Now: r.tx.now, LastSnapshot: r.tx.snapshots[absence{r.o.Tenant, r.o.Origin}], SeenInterval: r.options.SeenInterval,
	}
}

// apply works out statements whose assets the transaction has read, and stages
// their changes unless the request has a fault.
func (r *recording) apply(ctx context.Context, statements []registry.Statement) {
	changes, circumstances := make([]registry.Change, 0, len(statements)), r.circumstances()
	for _, s := range statements {
		change, fault := r.tx.rows[s.AssetID].Observe(r.o, s, circumstances)
		switch {
		case fault != nil:
			r.faults = append(r.faults, fault)
		case change.Outcome == registry.Stale && s.Implied():
			r.result.Warn(s.AssetID + ": not withdrawn, because this source has a newer observation")
		default:
			withdrewNothing := r.o.Mode == registry.Withdraw && len(change.Entry.Claims) == len(r.tx.rows[s.AssetID].Claims)
			if change.Outcome == registry.Stale || withdrewNothing {
				r.ineffective[s.AssetID] = true
			}
			changes = append(changes, change)
			r.result.Add(change)
		}
	}
	if r.dry || len(r.faults) > 0 {
		return
	}
	for _, change := range changes {
		r.tx.stage(change, r.actorRef)
		r.tx.flushBehind(ctx)
	}
}

func (r *recording) applyInSteps(ctx context.Context, statements []registry.Statement) error {
	for len(statements) > 0 && len(r.faults) < contracts.MaxViolations {
		step := statements[:min(len(statements), stepAssets)]
		if err := r.tx.advance(ctx, targetsOf(step)); err != nil {
			return err
		}
		read := len(step) - r.tx.unread
		for part := range slices.Chunk(step[:read], flushRows) {
			r.apply(ctx, part)
		}
		statements = statements[read:]
	}
	return nil
}

// snapshot applies the statements, and withdraws from every other asset that
// holds a claim of the origin.
func (r *recording) snapshot(ctx context.Context) error {
	unnamed, held, err := r.unnamed(ctx)
	if err != nil {
		return err
	}
	if r.o.Guard(len(unnamed), held) != nil {
		// Stale withdrawals do not happen, so they do not count.
		trial := recording{Store: r.Store, tx: r.tx, o: r.o, dry: true, ineffective: r.ineffective}
		if err := trial.applyInSteps(ctx, unnamed); err != nil {
			return err
		}
		if err := r.o.Guard(trial.result.Total(), held); err != nil {
			return err
		}
	}
	if err := r.applyInSteps(ctx, r.o.Statements); err != nil {
		return err
	}
	if err := r.applyInSteps(ctx, unnamed); err != nil {
		return err
	}
	if !r.dry {
		r.tx.staged.absent(absence{r.o.Tenant, r.o.Origin}, r.o.SnapshotTime(r.circumstances()))
	}
	return nil
}

// MATERIALIZED keeps the planner from walking the primary key for its order.
const claimedBy = `
	WITH claimed AS MATERIALIZED (SELECT asset_type, asset_id FROM graph.assets WHERE claimants @> ARRAY[$1::text])
	SELECT asset_type, asset_id FROM claimed ORDER BY asset_type, asset_id`

// unnamed returns the withdrawals that the snapshot implies, and how many claims
// its origin holds.
func (r *recording) unnamed(ctx context.Context) (unnamed []registry.Statement, held int, err error) {
	named := make(map[string]bool, len(r.o.Statements))
	for _, s := range r.o.Statements {
		named[s.AssetID] = true
	}
	var batch pgx.Batch
	batch.Queue(claimedBy, claimant(r.o.Tenant, r.o.Origin)).Query(func(rows pgx.Rows) error {
		t := registry.Target{Tenant: r.o.Tenant}
		_, err := pgx.ForEachRow(rows, []any{&t.Type, &t.AssetID}, func() error {
			if held++; !named[t.AssetID] {
				unnamed = append(unnamed, registry.Absent(t))
			}
			return nil
		})
		return err
	})
	if err := r.tx.send(ctx, &batch); err != nil {
		return nil, 0, fmt.Errorf("list the claims of %s: %w", r.o.Origin, err)
	}
	return unnamed, held, nil
}
