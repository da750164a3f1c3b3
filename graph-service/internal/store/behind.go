package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// flushRows is how many changed assets are worth sending while the next are worked
// out. Statements of this size also stay within buffers that both sides reuse.
const flushRows = 200

// A writeBehind sends a transaction's batches in order, on a goroutine of its own.
type writeBehind struct {
	batches chan *pgx.Batch
	done    chan error
}

// flushBehind starts writing what is staged, if that is enough, and does not wait.
func (tx *appendTx) flushBehind(ctx context.Context) {
	if len(tx.staged.assets) < flushRows {
		return
	}
	if tx.behind == nil {
		w := &writeBehind{make(chan *pgx.Batch, gatherAssets/flushRows), make(chan error, 1)}
		tx.behind = w
		go func() {
			var err error
			for batch := range w.batches {
				if err == nil {
					err = tx.roundTrip(ctx, batch)
				}
			}
			w.done <- err
		}()
	}
	batch := &pgx.Batch{}
	tx.staged.flush(batch)
	tx.behind.batches <- batch
}

// catchUp waits until the connection is free again, and returns the first failure.
func (tx *appendTx) catchUp() error {
	w := tx.behind
	if w == nil {
		return nil
	}
	tx.behind = nil
	close(w.batches)
	return <-w.done
}
