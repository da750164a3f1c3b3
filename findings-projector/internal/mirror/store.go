package mirror

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
)

// writerLock is the advisory lock that writers take turns on. A row lock would
// not do, since the checkpoint's row may be absent.
const writerLock int32 = 0x66696e64 // "find"

// Store takes the mirror from one state to the next: one transaction stores the
// events, the checkpoint and the epoch. It returns ErrMoved, and stores nothing,
// if the mirror is no longer at from. to must come from [State.Next].
//
// After any other error the transaction may have committed: load the state again.
func (m *Mirror) Store(ctx context.Context, from, to State, events []contracts.Event) error {
	if len(events) == 0 && from.Epoch == to.Epoch {
		return m.Confirm(ctx, from)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := m.store(ctx, from, to, events)
	if hasCode(err, lockNotAvailable) {
		err = errors.Join(err, m.evictFrozenWriter(ctx))
	}
	return translate("store a page", err)
}

// store takes three round trips, because BEGIN and COMMIT travel in batches.
func (m *Mirror) store(ctx context.Context, from, to State, events []contracts.Event) error {
	pooled, err := m.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer pooled.Release() // closes a connection that is still in a transaction
	conn := pooled.Conn()
	defer rollBack(ctx, conn)

	if isTail(from, to, events) {
		return m.storeTail(ctx, conn, from, to, events)
	}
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
	batch.Queue("COMMIT")
	return conn.SendBatch(ctx, &batch).Close()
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
	// The state must be read in a snapshot taken after the lock was granted.
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	batch.Queue(configure, milliseconds(m.patience), milliseconds(m.patience/2))
	batch.Queue("SELECT pg_advisory_xact_lock($1, 0)", writerLock)
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

func rollBack(ctx context.Context, conn *pgx.Conn) {
	if conn.PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, "ROLLBACK")
	}
}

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

// evictFrozenWriter ends the session of a writer that went silent while it held
// the lock. The idle timeout covers every moment but one: a COPY that waits for
// its client is not idle, and heeds neither statement_timeout nor a cancel.
func (m *Mirror) evictFrozenWriter(ctx context.Context) error {
	const evict = `
		SELECT pg_terminate_backend(a.pid)
		FROM pg_locks AS l
		JOIN pg_stat_activity AS a ON a.pid = l.pid AND a.datid = l.database
		WHERE l.locktype = 'advisory' AND l.granted
		  AND (l.classid::bigint, l.objid::bigint, l.objsubid) = ($1, 0, 2)
		  AND a.datname = current_database()
		  AND a.wait_event = 'ClientRead'
		  AND a.xact_start < now() - make_interval(secs => $2)`
	_, err := m.pool.Exec(ctx, evict, int64(writerLock), m.patience.Seconds())
	return err
}
