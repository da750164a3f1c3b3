package mirror

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/internal/platform/eventlog"
	"github.com/asset-registry/asset-registry/internal/platform/postgres"
)

// writerLock is the advisory lock that writers take turns on. A row lock would
// not do, since the checkpoint's row may be absent.
const (
	writerLock      = `1718185572` // "find" in ASCII
	holdsWriterLock = `l.locktype = 'advisory' AND (l.classid::bigint, l.objid::bigint, l.objsubid) = (` + writerLock + `, 0, 2)`
)

// Store takes the mirror from one state to the next: one transaction stores the
// events, the checkpoint and the epoch. It returns ErrMoved, and stores nothing,
// if the mirror is no longer at from. to must come from [State.Next].
//
// After any other error the transaction may have committed: load the state again. The commit
// does not wait for the disk: see [Mirror.Flush].
func (m *Mirror) Store(ctx context.Context, from, to State, events []contracts.Event) error {
	if len(events) == 0 && from.Epoch == to.Epoch {
		return m.Settle(ctx, from)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := m.store(ctx, from, to, events)
	if postgres.HasCode(err, postgres.LockNotAvailable) {
		err = errors.Join(err, m.evictor.EvictFrozen(ctx, m.pool))
	}
	return translate("store a page", err)
}

// store is the transaction. BEGIN and COMMIT travel in batches, to save round trips.
func (m *Mirror) store(ctx context.Context, from, to State, events []contracts.Event) error {
	pooled, err := m.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer postgres.Release(ctx, pooled)
	conn := pooled.Conn()

	if err := m.begin(ctx, conn, from); err != nil {
		return err
	}
	missing, err := withoutMirrored(ctx, conn, from, events)
	if err != nil {
		return err
	}
	if err := copyEvents(ctx, conn, missing); err != nil {
		return err
	}
	var batch pgx.Batch
	queueRedactions(&batch, events)
	queueState(&batch, from, to)
	batch.Queue(`SET LOCAL synchronous_commit = off`)
	m.unflushed.Store(true)
	return postgres.Commit(ctx, conn, &batch)
}

// Settle flushes, and returns ErrMoved unless the mirror is then in state s.
func (m *Mirror) Settle(ctx context.Context, s State) error {
	if err := m.Flush(ctx); err != nil {
		return err
	}
	return m.Confirm(ctx, s)
}

// Flush returns once the pages stored so far are as durable as the database's own setting makes a commit.
// Until then a crash may lose the last ones, each whole and with its checkpoint, so they are fetched again.
func (m *Mirror) Flush(ctx context.Context) error {
	if !m.unflushed.Load() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := m.pool.Acquire(ctx)
	if err == nil {
		defer postgres.Release(ctx, conn)
		var batch pgx.Batch
		batch.Queue(`BEGIN`)
		batch.Queue(`SELECT ` + postgres.ShowWarnings)
		// Locking a row writes to the WAL, so the commit waits for all before it. This kind of lock holds up no writer.
		batch.Queue(`SELECT FROM findings.asset_registry_projection_offsets FOR KEY SHARE`)
		err = postgres.Commit(ctx, conn.Conn(), &batch)
	}
	m.unflushed.Store(err != nil)
	return translate("flush", err)
}

func copyEvents(ctx context.Context, conn *pgx.Conn, events []contracts.Event) error {
	if len(events) == 0 {
		return nil
	}
	_, err := conn.CopyFrom(ctx, pgx.Identifier{schema, "asset_registry_events"}, eventlog.Names,
		pgx.CopyFromSlice(len(events), func(i int) ([]any, error) { return eventlog.Values(&events[i]) }))
	return err
}

// begin opens a transaction that holds the writer lock, with the mirror at from.
func (m *Mirror) begin(ctx context.Context, conn *pgx.Conn, from State) error {
	// On a table that was analysed while nearly empty, the planner would find the
	// last row by sorting, and keep that plan as the table grows. The comment in
	// lockedState keeps its plan apart from those made without this setting.
	const lockedState = "/* under the writer lock */" + selectState
	var batch pgx.Batch
	m.queueLock(&batch)
	// An error from a batch's callback would make pgx forget its prepared statements.
	var mismatch error
	batch.Queue(lockedState).QueryRow(func(row pgx.Row) error {
		mismatch = from.match(row)
		return nil
	})
	if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	return mismatch
}

// queueLock begins a transaction and takes the writer lock.
func (m *Mirror) queueLock(batch *pgx.Batch) {
	const configure = `
		SELECT set_config('idle_in_transaction_session_timeout', $1, true),
		       set_config('lock_timeout', $2, true),
		       set_config('enable_sort', 'off', true),
		       set_config('plan_cache_mode', 'force_generic_plan', true)`
	// The state must be read as it is after the lock was granted.
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	batch.Queue(configure, milliseconds(m.evictor.Patience), milliseconds(m.evictor.Patience/2))
	batch.Queue(`SELECT pg_advisory_xact_lock(` + writerLock + `, 0)`)
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

// queueRedactions blanks payloads. The tables' triggers blank the details with them.
func queueRedactions(batch *pgx.Batch, events []contracts.Event) {
	const blankEarlier = `
		UPDATE findings.asset_registry_events
		SET payload_json = ''
		WHERE asset_id = $1 AND sequence < $2 AND payload_json <> ''`
	// Sequences of different baselines do not compare, so all of the asset's rows go.
	// A baseline that holds this very redaction is the exception: the projector is
	// only reading it again, and what followed it may be the last copy of lost events.
	const blankArchived = `
		UPDATE findings.asset_registry_archive AS a
		SET payload_json = ''
		WHERE asset_id = $1 AND payload_json <> '' AND NOT EXISTS (
			SELECT FROM findings.asset_registry_archive AS same
			WHERE same.asset_id = $1 AND same.event_id = $2
			  AND same.baseline = a.baseline AND same.sequence <= a.sequence)`
	for i := range events {
		if e := &events[i]; e.EventType == contracts.EventRedacted {
			batch.Queue(blankEarlier, e.AssetID, e.Sequence)
			batch.Queue(blankArchived, e.AssetID, e.EventID)
		}
	}
}

func queueState(batch *pgx.Batch, from, to State) {
	const saveCheckpoint = `
		INSERT INTO findings.asset_registry_projection_offsets (last_graph_recorded_at, last_graph_event_id)
		VALUES ($1, $2)
		ON CONFLICT (singleton) DO UPDATE
		SET last_graph_recorded_at = excluded.last_graph_recorded_at,
		    last_graph_event_id = excluded.last_graph_event_id`
	const pinEpoch = `
		INSERT INTO findings.asset_registry_feed_state (stream_epoch)
		VALUES ($1)
		ON CONFLICT (singleton) DO UPDATE SET stream_epoch = excluded.stream_epoch`
	if !to.Checkpoint.Equal(from.Checkpoint) {
		batch.Queue(saveCheckpoint, to.Checkpoint.RecordedAt, to.Checkpoint.EventID)
	}
	if to.Epoch != from.Epoch {
		batch.Queue(pinEpoch, to.Epoch)
	}
}
