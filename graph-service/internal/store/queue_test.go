package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

// stall keeps the writer busy until release is called, so that requests gather.
func (f fixture) stall() (release func()) {
	running, released := make(chan struct{}), make(chan struct{})
	f.queue.offer(&job{ctx: context.Background(), done: make(chan struct{}), run: func(context.Context, *appendTx) (registry.Result, error) {
		close(running)
		<-released
		return registry.Result{}, nil
	}})
	<-running
	return func() { close(released) }
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the condition never held")
		}
	}
}

// together runs calls, in order, behind one stall.
func (f fixture) together(beforeRelease func(), calls ...func() error) []error {
	release, errs := f.stall(), make([]error, len(calls))
	var group sync.WaitGroup
	for i, call := range calls {
		group.Go(func() { errs[i] = call() })
		eventually(f.t, func() bool { return len(f.queue.jobs) == i+1 })
	}
	beforeRelease()
	release()
	group.Wait()
	return errs
}

func (f fixture) call(ctx context.Context, r request, assets ...contracts.Input) func() error {
	return func() error {
		_, err := f.try(ctx, r, assets...)
		return err
	}
}

func TestRefusedCancelledAndDryRequestsLeaveTheirNeighboursAlone(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	cancelled, cancel := context.WithCancel(ctx)
	errs := f.together(cancel,
		f.call(ctx, request{}, host("a")),
		f.call(ctx, request{Source: "manual"}, host("a", "refused", "x"), host("missing")),
		f.call(cancelled, request{}, host("a", "cancelled", "x")),
		f.call(ctx, request{DryRun: true}, host("a", "dry", "x")),
		f.call(ctx, request{Source: "manual"}, host("a", "kept", "x")),
	)
	if errors.Join(errs[0], errs[3], errs[4]) != nil || codeOf(errs[1]) != contracts.CodeValidationFailed || !errors.Is(errs[2], context.Canceled) {
		t.Fatal(errs)
	}
	if got := fmt.Sprint(f.get("a").Attributes); got != "map[asset_key:a kept:x]" {
		t.Error(got)
	}
	f.wantEvents(2)
	var transactions int
	must(t, f.readers.QueryRow(ctx, `SELECT count(DISTINCT xmin::text) FROM graph.asset_registry_events`).Scan(&transactions))
	if transactions != 1 {
		t.Errorf("the requests took %d transactions", transactions)
	}
}

func TestARequestThatTheDatabaseRejectsFailsAlone(t *testing.T) {
	f := newFixture(t)
	f.exec(`ALTER TABLE graph.asset_registry_events ADD CHECK (source <> 'poison')`)
	errs := f.together(func() {},
		f.call(t.Context(), request{}, host("a")),
		f.call(t.Context(), request{Source: "poison"}, host("b")),
		f.call(t.Context(), request{}, host("c")),
	)
	if errs[0] != nil || errs[1] == nil || errs[2] != nil {
		t.Fatal(errs)
	}
	f.wantEvents(2)
}

func TestAFullQueueRefusesAtOnce(t *testing.T) {
	f := newFixture(t)
	var calls []func() error
	for _, h := range hosts(f.options.QueueSize) {
		calls = append(calls, f.call(t.Context(), request{}, h))
	}
	var overflow error
	errs := f.together(func() { _, overflow = f.try(t.Context(), request{}, host("late")) }, calls...)
	if must(t, errors.Join(errs...)); codeOf(overflow) != contracts.CodeUnavailable {
		t.Fatal(overflow)
	}
	f.wantEvents(len(calls))
}

func TestTwoStoresOnOneDatabaseKeepOneChain(t *testing.T) {
	f := newFixture(t)
	stores := []fixture{f, openFixture(t, f.url)}
	var group sync.WaitGroup
	for writer := range 16 {
		group.Go(func() {
			for i := range 20 {
				if _, err := stores[writer%2].try(t.Context(), request{}, host("shared", "v", fmt.Sprint(writer, "/", i))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	f.wantEvents(16 * 20)
}

func TestAnAssetThatWasWrittenBehindCanChangeAgainInTheSameTransaction(t *testing.T) {
	f := newFixture(t)
	needingAll := func(ref string) []contracts.Input {
		all := hosts(2*flushRows + 1)
		for i := range all {
			all[i].DependsOn = []string{ref}
		}
		return all
	}
	must(t, errors.Join(f.together(func() {},
		f.call(t.Context(), request{}, append(needingAll("host:old"), host("old"), host("new"))...),
		f.call(t.Context(), request{Mode: "replace"}, needingAll("host:new")...),
	)...))
	f.wantEvents(2*(2*flushRows+1) + 2)
	for key, want := range map[string]int{"old": 0, "new": 2*flushRows + 1} {
		g, err := f.Walk(t.Context(), tenant, hostID(key), true, 1)
		if must(t, err); len(g.Edges) != want {
			t.Errorf("%d assets need %s, want %d", len(g.Edges), key, want)
		}
	}
}

func TestAFailureOfAWriteBehindFailsItsRequest(t *testing.T) {
	f := newFixture(t)
	f.exec(`ALTER TABLE graph.asset_registry_events ADD CHECK (sequence <> 1)`)
	if _, err := f.try(t.Context(), request{}, hosts(3*flushRows)...); err == nil || !strings.Contains(err.Error(), "check constraint") {
		t.Fatal(err)
	}
	f.wantEvents(0)
}
