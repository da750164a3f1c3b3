package api

import (
	"context"
	"sync/atomic"

	"github.com/asset-registry/asset-registry/contracts"
)

// A gate bounds how many costly calls run at once, and how many wait to.
type gate struct {
	what       string
	running    chan struct{}
	waiting    atomic.Int64
	maxWaiting int64
}

func newGate(what string, running, waiting int) *gate {
	return &gate{what: what, running: make(chan struct{}, running), maxWaiting: int64(waiting)}
}

func (g *gate) enter(ctx context.Context) error {
	defer g.waiting.Add(-1)
	if g.waiting.Add(1) > g.maxWaiting {
		return contracts.Errorf(contracts.CodeUnavailable, "too many %s are under way; nothing was written", g.what)
	}
	select {
	case g.running <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gate) leave() { <-g.running }
