package store

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

const (
	// At most stepAssets assets, of about stepBytes, are read, applied and written at a time.
	stepAssets = 1000
	stepBytes  = 8 << 20
	// gatherAssets is the size at which a transaction takes in no more requests.
	gatherAssets = 4000
	// maxQueuedBytes bounds the memory of the requests that wait.
	maxQueuedBytes = 256 << 20
)

// A job is one request's part of a transaction.
type job struct {
	ctx     context.Context
	targets []registry.Target // what to read along with the head
	bytes   int
	// A job that runs alone may write as it goes, because its refusal rolls the
	// transaction back. Any other must stage nothing until it is sure to succeed.
	alone bool
	run   func(context.Context, *appendTx) (registry.Result, error)

	result registry.Result
	err    error
	done   chan struct{}
}

// A queue holds the jobs that wait for this process's next transaction.
type queue struct {
	jobs  chan *job
	bytes atomic.Int64
	held  *job // taken, but due to run alone
}

func newQueue(size int) *queue { return &queue{jobs: make(chan *job, size)} }

// submit queues j and waits until its transaction has ended.
func (q *queue) submit(j *job) (registry.Result, error) {
	j.done = make(chan struct{})
	if !q.offer(j) {
		return registry.Result{}, contracts.Errorf(contracts.CodeUnavailable, "the write queue is full; nothing was written")
	}
	select {
	case <-j.done:
		return j.result, j.err
	case <-j.ctx.Done():
		return registry.Result{}, j.ctx.Err()
	}
}

func (q *queue) offer(j *job) bool {
	size := int64(j.bytes)
	if total := q.bytes.Add(size); total <= maxQueuedBytes || total == size {
		select {
		case q.jobs <- j:
			return true
		default:
		}
	}
	q.bytes.Add(-size)
	return false
}

func (q *queue) finish(j *job) {
	q.bytes.Add(-int64(j.bytes))
	close(j.done)
}

// gather waits for one job, and adds those that are already waiting behind it.
// There is no timer: the previous commit is the time in which jobs collect.
func (q *queue) gather(ctx context.Context) []*job {
	first := q.held
	if q.held = nil; first == nil {
		select {
		case first = <-q.jobs:
		case <-ctx.Done():
			return nil
		}
	}
	jobs := []*job{first}
	for assets := len(first.targets); !first.alone && assets < gatherAssets && len(q.jobs) > 0; {
		next := <-q.jobs
		if next.alone {
			q.held = next
			break
		}
		jobs = append(jobs, next)
		assets += len(next.targets)
	}
	return jobs
}

func (s *Store) writeLoop(ctx context.Context) {
	for ctx.Err() == nil {
		var live []*job
		for _, j := range s.queue.gather(ctx) {
			if j.err = j.ctx.Err(); j.err != nil {
				s.queue.finish(j)
			} else {
				live = append(live, j)
			}
		}
		if len(live) > 0 {
			s.commit(ctx, live)
		}
	}
}

// commit runs jobs in one transaction and answers them. Even a refusal waits for
// the commit, since it may rest on what a neighbour wrote.
func (s *Store) commit(ctx context.Context, jobs []*job) {
	err := s.transact(ctx, jobs)
	for _, j := range jobs {
		if err != nil && len(jobs) > 1 && !Unavailable(err) {
			s.commit(ctx, []*job{j}) // whichever job is to blame must not fail the others
			continue
		}
		if err != nil {
			j.result, j.err = registry.Result{}, err
		}
		s.queue.finish(j)
	}
}

func (s *Store) transact(ctx context.Context, jobs []*job) error {
	var targets []registry.Target
	for _, j := range jobs {
		targets = append(targets, j.targets...)
	}
	tx, err := beginAppend(ctx, s.writer, targets)
	if err != nil {
		return err
	}
	defer tx.end(ctx)
	if tx.unread > 0 {
		if len(jobs) > 1 {
			return errors.New("too much to read in one step")
		}
		jobs[0].alone = true
	}

	for _, j := range jobs {
		j.result, j.err = j.run(ctx, tx)
		if _, refused := errors.AsType[*contracts.Error](j.err); j.err != nil && (j.alone || !refused) {
			return j.err
		}
	}
	if err := tx.commit(ctx); err != nil {
		return err
	}
	if tx.appended > 0 {
		s.appended.Add(tx.appended)
		s.head.moved(tx.head.ChainHash)
	}
	return nil
}
