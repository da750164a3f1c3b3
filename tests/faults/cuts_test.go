//go:build faults

package faults

import (
	"testing"

	"github.com/asset-registry/asset-registry/tests/internal/checker"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func endsCopy(m stack.Message) bool { return !m.FromServer && m.Type == stack.CopyDone }

// cutEachPoint calls attempt with the first point of its conversation cut that was not cut
// before, until it gets through. The points are each request, each reply, the end of a COPY, and the
// COMMIT within its pipeline. They are known by what they say, since background work shifts their places.
func cutEachPoint(t *testing.T, proxy *stack.Proxy, attempt func()) {
	var commits, commitReplies int
	cuts := map[stack.Message]int{} // how many occurrences of each point were cut
	for n := 0; ; n++ {
		var caught stack.Message
		seen := map[stack.Message]int{}
		trap := proxy.Trap(func(m stack.Message) bool {
			m.Size = 0 // the other fields name the point; Request tells apart round trips that end in the same SQL
			if m.First || runsCommit(m) || endsCopy(m) {
				seen[m]++
			}
			caught = m
			return seen[m] > cuts[m]
		})
		trap.Cut()
		attempt()
		switch {
		case !trap.Sprung():
			if t.Logf("cut %d points", n); commits == 0 || commitReplies == 0 {
				t.Errorf("cut %d COMMITs and %d replies to one, want both", commits, commitReplies)
			}
			return
		case n > 200:
			t.Fatal("the conversation does not end")
		case runsCommit(caught):
			commits++
		case caught.FromServer && caught.SQL == "COMMIT":
			commitReplies++
		}
		cuts[caught]++
	}
}

func TestScenario03EveryRoundTripOfAnAppendIsCut(t *testing.T) {
	r := newTrial(t)
	g, proxy := r.proxiedReplica()
	r.mustWrite(g, r.hosts("host", 0, 1))
	storedUnanswered := false
	cutEachPoint(t, proxy, func() {
		before := r.logged()
		err := r.write(g.Client(stack.GRPC, r.token), r.hosts("host", 0, 3))
		storedUnanswered = storedUnanswered || err != nil && r.logged() > before
		checker.Holds(t, &r.history, string(r.graph), "")
	})
	if acknowledged, _, _ := r.history.Writes(); !storedUnanswered || acknowledged < 2 {
		t.Errorf("%d writes succeeded; one was stored but not answered: %t", acknowledged, storedUnanswered)
	}
}

func TestScenario03EveryRoundTripOfAProjectedPageIsCut(t *testing.T) {
	r := newTrial(t)
	g, proxy := r.replica(), stack.StartProxy(t, string(r.findings))
	r.mustWrite(g, r.hosts("host", 0, 1))
	r.project(proxy.URL, g.Endpoint, "--once").Wait(t, 0)
	cutEachPoint(t, proxy, func() {
		r.mustWrite(g, r.hosts("host", 0, 3))
		projector := stack.Run(t, 0, stack.Projector, r.id.ProjectorEnv(proxy.URL, g.GRPCAddr), "run", "--once")
		r.converges(projector)
	})
}
