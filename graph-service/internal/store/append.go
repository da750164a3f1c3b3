package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

// roundTripTimeout ends a write whose database does not answer. It leaves time to
// wait out another replica's largest request, or its idle timeout.
const roundTripTimeout = 45 * time.Second

// An appendTx is a transaction that holds the log's head lock. A small one takes
// two round trips: lock and read, then write and commit.
type appendTx struct {
	conn        *pgxpool.Conn
	now         time.Time // the database's clock when the lock was granted
	head        contracts.Position
	actorSecret []byte
	appended    int64 // events

	rows      map[string]*assetRow  // by asset id: all that was read since the last flush
	unread    int                   // how many of them, from the end, were too much to read
	snapshots map[absence]time.Time // the newest snapshot of each origin in the tenants read
	staged    staged
	behind    *writeBehind // nil unless batches are under way
}

// READ COMMITTED matters: each statement after the lock must see what the lock's
// previous holder committed. The idle timeout frees the lock of a frozen holder.
const (
	beginWrite    = `BEGIN ISOLATION LEVEL READ COMMITTED`
	writeSettings = `
		SELECT set_config('idle_in_transaction_session_timeout', '15s', true), set_config('lock_timeout', '2s', true),
		       set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
		       set_config('plan_cache_mode', 'force_generic_plan', true)`
	// The clock is read outside the subquery, so after the lock is granted.
	lockHead = `
		SELECT head.*, clock_timestamp(), (SELECT secret FROM graph.actor_secret WHERE singleton)
		FROM (SELECT sequence, recorded_at, chain_hash FROM graph.log_head WHERE singleton FOR UPDATE) AS head`
	moveHead = `UPDATE graph.log_head SET sequence = $1, recorded_at = $2, chain_hash = $3 WHERE singleton`
)

// The idle timeout misses a holder that froze in the middle of a message, or that
// no longer reads its results. So whoever waits ends such a session.
const evictFrozenHolder = `
	SELECT pg_terminate_backend(a.pid)
	FROM pg_locks AS l JOIN pg_stat_activity AS a ON a.pid = l.pid AND a.datid = l.database
	WHERE l.relation = 'graph.log_head'::regclass AND l.mode = 'RowShareLock' AND l.granted
	  AND a.datname = current_database() AND a.usename = current_user
	  AND a.wait_event IN ('ClientRead', 'ClientWrite') AND a.state_change < now() - interval '15 seconds'`

// beginAppend locks the head and reads targets.
func beginAppend(ctx context.Context, pool *pgxpool.Pool, targets []registry.Target) (*appendTx, error) {
	const lockNotAvailable = "55P03"
	ctx, cancel := context.WithTimeout(ctx, roundTripTimeout)
	defer cancel()
	for {
		tx, err := tryAppend(ctx, pool, targets)
		if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || pgErr.Code != lockNotAvailable {
			return tx, err
		}
		_, _ = pool.Exec(ctx, evictFrozenHolder) // if that fails, waiting is all that is left
	}
}

func tryAppend(ctx context.Context, pool *pgxpool.Pool, targets []registry.Target) (*appendTx, error) {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("connect: %w", err)
	}
	tx := &appendTx{conn: conn, rows: make(map[string]*assetRow, len(targets)), snapshots: map[absence]time.Time{}}

	var batch pgx.Batch
	batch.Queue(beginWrite)
	batch.Queue(writeSettings)
	batch.Queue(lockHead).QueryRow(func(row pgx.Row) error {
		return row.Scan(&tx.head.Sequence, &tx.head.RecordedAt, &tx.head.ChainHash, &tx.now, &tx.actorSecret)
	})
	tx.queueRead(&batch, targets)
	if err := tx.send(ctx, &batch); err != nil {
		tx.end(ctx)
		return nil, fmt.Errorf("lock the head and read assets: %w", err)
	}
	tx.now = tx.now.UTC()
	return tx, nil
}

func (tx *appendTx) send(ctx context.Context, batch *pgx.Batch) error {
	if err := tx.catchUp(); err != nil {
		return err
	}
	return tx.roundTrip(ctx, batch)
}

func (tx *appendTx) roundTrip(ctx context.Context, batch *pgx.Batch) error {
	ctx, cancel := context.WithTimeout(ctx, roundTripTimeout)
	defer cancel()
	return tx.conn.SendBatch(ctx, batch).Close()
}

// stage makes a change part of the transaction, and gives its event the next
// place in the log.
func (tx *appendTx) stage(change registry.Change, actorRef string) {
	row := tx.rows[change.Entry.AssetID]
	if e := change.Event; e != nil {
		e.Sequence = tx.head.Sequence + 1
		e.EventID = uuid.Must(uuid.NewV7()).String()
		e.RecordedAt = tx.now
		if !tx.now.After(tx.head.RecordedAt) {
			e.RecordedAt = tx.head.RecordedAt.Add(time.Microsecond).UTC()
		}
		e.ActorRef = actorRef
		e.ChainHash = contracts.ChainHash(tx.head.ChainHash, e)
		tx.head = e.Position()
		tx.appended++
		tx.staged.events = append(tx.staged.events, e)
		row.recorded(e.RecordedAt)
	}
	tx.staged.update(row, change)
}

// advance writes what is staged, forgets it, and reads targets, so that a large
// request needs little memory and is never idle for long.
func (tx *appendTx) advance(ctx context.Context, targets []registry.Target) error {
	var batch pgx.Batch
	tx.staged.flush(&batch)
	clear(tx.rows)
	tx.queueRead(&batch, targets)
	if err := tx.send(ctx, &batch); err != nil {
		return fmt.Errorf("write and read assets: %w", err)
	}
	return nil
}

// commit writes what is staged and moves the head. If it fails, the transaction
// may still have committed.
func (tx *appendTx) commit(ctx context.Context) error {
	var batch pgx.Batch
	tx.staged.flush(&batch)
	if tx.appended > 0 {
		batch.Queue(moveHead, tx.head.Sequence, tx.head.RecordedAt, tx.head.ChainHash)
	}
	batch.Queue(`COMMIT`)
	if err := tx.send(ctx, &batch); err != nil {
		return fmt.Errorf("append and commit: %w", err)
	}
	return nil
}

// end rolls back unless the transaction committed, and gives up the connection.
func (tx *appendTx) end(ctx context.Context) {
	defer tx.conn.Release() // which closes a connection that is still in a transaction
	_ = tx.catchUp()        // its error was reported, or a refusal came first
	if pg := tx.conn.Conn().PgConn(); pg.TxStatus() != 'I' && !pg.IsClosed() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, _ = tx.conn.Exec(ctx, `ROLLBACK`)
	}
}
