package audit

import (
	"cmp"
	"context"
	"time"

	"github.com/asset-registry/asset-registry/internal/platform/eventlog"
	"github.com/asset-registry/asset-registry/internal/platform/scratch"
	"github.com/asset-registry/asset-registry/internal/proof"
)

// An Auditor moves a [State] on. After an error, State must not be kept.
type Auditor struct {
	Registry Registry
	Keys     proof.Verifiers
	State    State
	// Offered is the last checkpoint that the registry sent, sound or not.
	Offered string
}

// next returns the state that a fresh checkpoint gives, once it is known to continue the kept one.
func (a *Auditor) next(ctx context.Context) (next State, err error) {
	if a.Offered, err = a.Registry.Note(ctx); err != nil {
		return State{}, err
	}
	checkpoint, key, err := proof.Open(a.Offered, a.Keys)
	if err != nil {
		return State{}, faultf("the registry's checkpoint %w", err)
	}
	next = a.State
	next.Note, next.Checkpoint, next.VerifierKey = a.Offered, checkpoint, key.String()
	return next, a.State.Admits(checkpoint)
}

// Quick verifies, by a consistency proof, that a fresh checkpoint extends the kept one. It reads no entry.
func (a *Auditor) Quick(ctx context.Context) error {
	next, err := a.next(ctx)
	if err != nil {
		return err
	}
	if kept := a.State.Checkpoint; kept.Size > 0 {
		path, err := a.Registry.consistency(ctx, kept.Size, next.Checkpoint.Size)
		if err != nil {
			return err
		}
		if err := proof.CheckConsistency(kept, next.Checkpoint, path); err != nil {
			return faultf("the registry does not prove that its %d entries begin with the %d of the kept checkpoint: %w", next.Checkpoint.Size, kept.Size, err)
		}
	}
	a.State = next
	return nil
}

// Full reads and checks the whole history, and compares it with a fresh checkpoint, with the kept
// one, and with the inventory that the registry shows.
func (a *Auditor) Full(ctx context.Context) (totals Totals, err error) {
	err = Steady(func() error {
		totals, err = a.read(ctx)
		return err
	})
	return totals, err
}

// read keeps what it knows of each asset on disk. If that fails, no verdict counts.
func (a *Auditor) read(ctx context.Context) (Totals, error) {
	if _, err := a.next(ctx); err != nil { // so that what fails anyway fails before the long reads
		return Totals{}, err
	}
	listed, err := scratch.NewTable(2 * shownAssetSize)
	if err != nil {
		return Totals{}, err
	}
	defer listed.Close()
	lineages, err := scratch.NewTable(eventlog.LineageSize)
	if err != nil {
		return Totals{}, err
	}
	defer lineages.Close()
	totals, err := a.check(ctx, listed, lineagesOnDisk{lineages})
	return totals, cmp.Or(listed.Err(), lineages.Err(), err)
}

func (a *Auditor) check(ctx context.Context, listed *scratch.Table, lineages lineagesOnDisk) (Totals, error) {
	shown, err := a.Registry.shown(ctx, listed)
	if err != nil {
		return Totals{}, err
	}
	began := time.Now()
	next, err := a.next(ctx)
	if err != nil {
		return Totals{}, err
	}
	c := newChecker(Rules{Tenant: a.State.Tenant, Kept: a.State, Now: time.Now()}, lineages)
	err = a.Registry.Entries(ctx, Place{}, next.Checkpoint.Size, func(entry Entry) error {
		if entry.Event != nil {
			shown.replay(entry.Event)
		}
		return cmp.Or(c.Add(entry), listed.Err(), lineages.Err())
	})
	if err != nil {
		return Totals{}, err
	}
	if err := cmp.Or(c.Reached(next.Checkpoint), c.End(), shown.compare(c.Place)); err != nil {
		return Totals{}, err
	}
	if began.Before(next.Audited.At) { // a clock that was set back must not widen the past that is open to new leaves
		began = next.Audited.At
	}
	next.Tenant, next.Audited = c.Tenant, Audited{c.Tree.Size, c.Tree.Root(), began.UTC().Truncate(time.Second)}
	a.State = next
	return c.Totals, nil
}
