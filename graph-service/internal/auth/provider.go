package auth

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/asset-registry/asset-registry/contracts"
)

const (
	fetchPause    = 2 * time.Second  // the least time between two fetches from one provider
	retryInterval = 10 * time.Second // between fetches that fail and that no call asks for
)

// A provider keeps one OIDC issuer's keys. Only run fetches, so there is one fetch
// at a time, and a call that finds its key takes no lock.
type provider struct {
	source
	current atomic.Pointer[keySet]
	wanted  chan struct{} // holds a request to fetch early
	retired context.Context
	retire  context.CancelFunc
}

// A keySet is the outcome of one fetch. A failed one keeps the keys of the one before.
type keySet struct {
	keys     []jose.JSONWebKey
	began    time.Time
	fault    string
	replaced chan struct{}
}

func newProvider(s source) *provider {
	p := &provider{source: s, wanted: make(chan struct{}, 1)}
	p.retired, p.retire = context.WithCancel(context.Background())
	p.current.Store(&keySet{replaced: make(chan struct{})})
	return p
}

// keysFor returns a set that has the key in header, or else one fetched since the
// call began: a key is never called unknown on old evidence. It does not wait for
// a provider that is known to be failing.
func (p *provider) keysFor(ctx context.Context, header jose.Header) (*keySet, error) {
	for asked := time.Now(); ; {
		set := p.current.Load()
		if _, found := findKey(set.keys, header); found || set.fault == "" && !set.began.Before(asked) {
			return set, nil
		}
		select {
		case p.wanted <- struct{}{}:
		default:
		}
		if set.fault == "" {
			select {
			case <-set.replaced:
				continue
			case <-ctx.Done():
			case <-p.retired.Done():
			}
		}
		return nil, contracts.Errorf(contracts.CodeUnavailable, "the keys of the token's issuer cannot be fetched now; nothing was done, so try again")
	}
}

// run fetches the keys at once, then periodically and on request, until p is retired.
func (p *provider) run(log *slog.Logger) {
	for p.retired.Err() == nil {
		interval := p.Refresh()
		if !p.refresh(p.retired, log) {
			interval = min(interval, retryInterval)
		}
		p.sleep(fetchPause, nil)
		p.sleep(interval-fetchPause, p.wanted)
	}
}

func (p *provider) sleep(d time.Duration, wake <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-wake:
	case <-p.retired.Done():
	}
}

// refresh replaces the current set. It logs when fetching starts and stops failing.
func (p *provider) refresh(ctx context.Context, log *slog.Logger) (ok bool) {
	select {
	case <-p.wanted: // this fetch answers it
	default:
	}
	old := p.current.Load()
	next := &keySet{keys: old.keys, began: time.Now(), replaced: make(chan struct{})}
	keys, err := p.fetch(ctx)
	if err != nil {
		next.fault = err.Error()
	} else {
		next.keys = keys
	}
	p.current.Store(next)
	close(old.replaced)
	switch {
	case err != nil && next.fault != old.fault && ctx.Err() == nil:
		log.WarnContext(ctx, "OIDC keys not fetched; those already known stay in force", "issuer", p.issuer, "keys", len(next.keys), "error", err)
	case err == nil && (old.began.IsZero() || old.fault != "" || len(keys) != len(old.keys)):
		log.InfoContext(ctx, "OIDC keys fetched", "issuer", p.issuer, "keys", len(keys))
	}
	return err == nil
}
