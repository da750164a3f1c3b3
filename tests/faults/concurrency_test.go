//go:build faults

package faults

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func runsCommit(m stack.Message) bool { return m.Runs() && strings.EqualFold(m.SQL, "COMMIT") }

func TestScenario01ManyWritersMakeOneLog(t *testing.T) {
	r := newTrial(t)
	a, b := r.replica().Endpoint, r.replica().Endpoint
	projector := r.project(string(r.findings), a)
	readers := []func(){r.read(stack.GRPC, 7, 0, a, b), r.read(stack.REST, 100, 0, b, a), r.read(stack.GRPC, 5000, 0, b)}
	r.crowd(32, 20, a, b)
	for _, finish := range readers {
		finish()
	}
	r.converges(projector)
}

func TestScenario02AnAppendHeldBeforeCommitIsNotOvertaken(t *testing.T) {
	for name, commits := range map[string]bool{"then commits": true, "then is cut off": false} {
		t.Run(name, func(t *testing.T) {
			r := newTrial(t)
			a, proxy := r.proxiedReplica()
			b := r.replica()
			projector, finish := r.project(string(r.findings), b.Endpoint), r.read(stack.GRPC, 1, 0, b.Endpoint)

			trap := proxy.Trap(runsCommit)
			first := r.writeAside(a, r.hosts("first", 0, 1))
			a.Await(t, "its COMMIT", trap.Sprung)
			second := r.writeAside(b, r.hosts("second", 0, 1))
			r.awaitBackend(b.Process, "wait_event_type = 'Lock'")
			if n := r.logged(); n != 0 {
				t.Errorf("event %d is visible while the first append is open", n)
			}
			want := 1
			if commits {
				want++
				trap.Release()
			} else {
				trap.Cut()
			}
			if errA, errB := first(), second(); (errA == nil) != commits || errB != nil || r.logged() != want {
				t.Errorf("the writes gave %v and %v, and %d events, want %d", errA, errB, r.logged(), want)
			}
			finish()
			r.converges(projector)
		})
	}
}

func TestScenario13APausedProjectorDropsItsStalePage(t *testing.T) {
	const noteStepsBack = `
		CREATE TABLE public.steps_back ();
		CREATE FUNCTION public.note() RETURNS trigger LANGUAGE plpgsql
		AS 'BEGIN INSERT INTO public.steps_back DEFAULT VALUES; RETURN NULL; END';
		CREATE TRIGGER note AFTER UPDATE ON findings.asset_registry_projection_offsets FOR EACH ROW
		WHEN (NEW.last_graph_recorded_at <= OLD.last_graph_recorded_at) EXECUTE FUNCTION public.note()`
	r := newTrial(t)
	g, proxy := r.replica(), stack.StartProxy(t, string(r.findings))
	r.mustWrite(g, r.hosts("early", 0, 30))

	// A projector opens this transaction once it has a page to store.
	trap := proxy.Trap(func(m stack.Message) bool { return strings.HasPrefix(m.SQL, "BEGIN ISOLATION LEVEL READ COMMITTED") })
	paused := r.project(proxy.URL, g.Endpoint, "--page-size=7")
	paused.Await(t, "its first page", trap.Sprung)
	paused.Signal(t, syscall.SIGSTOP)
	r.findings.Exec(t, noteStepsBack)
	other := r.project(string(r.findings), g.Endpoint, "--page-size=5")
	r.converges(other)

	trap.Release()
	paused.Signal(t, syscall.SIGCONT)
	r.crowd(4, 20, g.Endpoint)
	r.converges(other)
	other.Stop(t)
	r.mustWrite(g, r.hosts("late", 0, 10))
	r.converges(paused)
	paused.Stop(t)
	if n := stack.Value[int](t, r.findings, "SELECT count(*) FROM public.steps_back"); n > 0 {
		t.Errorf("the checkpoint failed to advance %d times", n)
	}
}

func TestScenario16PgBouncerChangesNothing(t *testing.T) {
	r := newTrial(t)
	graphURL, findingsURL := stack.StartPgBouncer(t, string(r.graph)), stack.StartPgBouncer(t, string(r.findings))
	proxy := stack.StartProxy(t, graphURL)
	a, b := stack.StartGraph(t, r.id, graphURL), stack.StartGraph(t, r.id, proxy.URL)

	// The call gives up long before its wait ends, so only being woken can answer it.
	trap := proxy.Trap(func(m stack.Message) bool { return m.FromServer && strings.Contains(m.SQL, "COMMIT") })
	trap.Release()
	feed, woken := b.Client(stack.GRPC, r.id.FeedToken(t)), make(chan stack.Result[*pb.ReadEventsResponse], 1)
	feed.Timeout = 20 * time.Second
	go func() { woken <- feed.Feed(&pb.ReadEventsRequest{Wait: durationpb.New(30 * time.Second)}) }()
	b.Await(t, "a read of the empty log", trap.Sprung)
	r.mustWrite(a, r.hosts("news", 0, 1))
	if n := len((<-woken).Must(t).GetEvents()); n != 1 {
		t.Errorf("the waiting reader got %d events, want 1", n)
	}

	projector := stack.Start(t, stack.Projector, r.id.ProjectorEnv(findingsURL, b.GRPCAddr), "run", "--migrate")
	projector.Await(t, "its schema", func() bool { return strings.Contains(projector.Stderr(), "projecting") })
	finish := r.read(stack.REST, 50, 0, a.Endpoint, b.Endpoint)
	r.crowd(8, 25, a.Endpoint, b.Endpoint)
	finish()
	r.converges(projector)
	if log := projector.Stderr(); strings.Contains(log, "retrying") {
		t.Errorf("the projector met errors:\n%s", log)
	}
}
