// Package projector copies the feed into the mirror: every event checked, in
// order, exactly once.
package projector

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/findings-projector/internal/feed"
	"github.com/asset-registry/asset-registry/findings-projector/internal/mirror"
)

// A Projector is good for one Run.
type Projector struct {
	Feed   *feed.Client
	Mirror *mirror.Mirror
	Log    *slog.Logger

	// Migrate, if set, is retried until it has succeeded once.
	Migrate  func(context.Context) error
	PageSize int32
	// Wait is the length of a long poll, and so also how soon an idle projector
	// notices that its mirror was restored.
	Wait      time.Duration
	MaxOutage time.Duration
	Once      bool // stop at the head

	Progress Progress

	loaded bool // the mirror has answered at least once
	outage outage
	finish finishLine
}

// Run projects until ctx ends or, with Once, until the head; both return nil.
// Otherwise it returns a [*contracts.Refusal], an outage that lasted MaxOutage,
// or a fault that no retry cures.
func (p *Projector) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		err := p.follow(ctx)
		if !errors.Is(err, mirror.ErrMoved) {
			p.flush(ctx)
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil: // told to stop, which is no failure
		case errors.Is(err, mirror.ErrMoved):
			p.Log.Debug("the mirror has moved; reloading")
		case !p.retryable(err):
			return err
		default:
			if err := p.backOff(ctx, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush is for when the projector stops or the feed fails, which is when the mirror may be the only
// evidence of its last events. If it fails, the database still writes them out by itself.
func (p *Projector) flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := p.Mirror.Flush(ctx); err != nil {
		p.Log.Warn("cannot confirm that the last pages are on disk", "error", err.Error())
	}
}

// A step is a checked page and the two states it lies between, or the error met
// when asking from the first.
type step struct {
	from, to mirror.State
	page     contracts.Page
	err      error
	stored   chan struct{}
}

// follow starts from the stored state and stores pages until something fails.
func (p *Projector) follow(ctx context.Context) error {
	state, err := p.load(ctx)
	if err != nil {
		return err
	}
	p.Progress.loaded(state.Checkpoint)
	ctx, cancel := context.WithCancel(ctx)
	var fetcher sync.WaitGroup
	defer fetcher.Wait()
	defer cancel()
	// One page in reserve keeps the mirror busy when a fetch is slow.
	steps := make(chan step, 1)
	fetcher.Go(func() { p.fetch(ctx, state, steps) })

	for s := range steps {
		if err := p.apply(ctx, s); err != nil {
			return err
		}
		close(s.stored)
		if p.Once && p.finish.crossed(s) {
			if err := p.Mirror.Settle(ctx, s.to); err != nil {
				return err
			}
			p.Log.Info("reached the head", "sequence", s.to.Checkpoint.Sequence)
			return nil
		}
	}
	return ctx.Err()
}

func (p *Projector) load(ctx context.Context) (mirror.State, error) {
	if p.Migrate != nil {
		if err := p.Migrate(ctx); err != nil {
			return mirror.State{}, err
		}
		p.Migrate = nil
	}
	state, err := p.Mirror.Load(ctx)
	if err == nil && !p.loaded {
		p.loaded = true
		p.Log.Info("projecting", "sequence", state.Checkpoint.Sequence, "epoch", state.Epoch)
	}
	return state, err
}

// fetch reads and checks pages ahead of the mirror, assuming that each will be stored.
func (p *Projector) fetch(ctx context.Context, from mirror.State, steps chan<- step) {
	defer close(steps)
	// The first call does not wait, so a start or a recovery shows at once.
	var wait time.Duration
	for {
		s := step{from: from, stored: make(chan struct{})}
		s.page, s.err = p.Feed.Read(ctx, feed.Request{After: from.Checkpoint.Cursor, Epoch: from.Epoch, Limit: p.PageSize, Wait: wait})
		if s.err == nil {
			s.to, s.err = from.Next(s.page)
		}
		if s.err == nil {
			p.Progress.fetched(s.page)
		}
		select {
		case steps <- s:
		case <-ctx.Done():
			return
		}
		if s.err != nil {
			return
		}
		// At the head, fetching ahead would only make more and smaller pages.
		if s.to.Checkpoint.Equal(s.page.Head) && len(s.page.Events) > 0 {
			select {
			case <-s.stored:
			case <-ctx.Done():
				return
			}
		}
		from = s.to
		if !p.Once {
			wait = p.Wait
		}
	}
}

func (p *Projector) apply(ctx context.Context, s step) error {
	err := s.err
	if err == nil {
		err = p.Mirror.Store(ctx, s.from, s.to, s.page.Events)
	}
	switch {
	case err == nil:
		p.Progress.stored(len(s.page.Events), s.to.Checkpoint)
		p.endOutage()
		p.logStored(s)
	case errors.Is(err, mirror.ErrMoved):
		p.endOutage() // both ends answered
	case !p.retryable(err):
		// A verdict on a position that the mirror has left is no reason to stop.
		if err := p.Mirror.Confirm(ctx, s.from); err != nil {
			return err
		}
	}
	return err
}

func (p *Projector) logStored(s step) {
	if s.from.Epoch != s.to.Epoch {
		p.Log.Info("pinned the epoch", "epoch", s.to.Epoch)
	}
	if n := len(s.page.Events); n > 0 {
		p.Log.Debug("stored a page", "events", n, "sequence", s.to.Checkpoint.Sequence, "head", s.page.Head.Sequence)
	}
}

// A finishLine decides when Once is done. The head seen at the start is old by
// the time it is reached, while the current one may recede for ever. So the line
// is drawn twice: at the first head seen, and at the head seen on getting there.
type finishLine struct {
	sequence int64 // 0 while not drawn
	final    bool
}

func (f *finishLine) crossed(s step) bool {
	if len(s.page.Events) == 0 {
		return true
	}
	if f.sequence == 0 {
		f.sequence = s.page.Head.Sequence
	}
	if s.to.Checkpoint.Sequence < f.sequence {
		return false
	}
	done := f.final
	*f = finishLine{final: true}
	return done
}
