//go:build faults

package faults

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestScenario10AMirrorThatCrashesLosesOnlyWhatIsFetchedAgain(t *testing.T) {
	logs := undisturbedCluster(t)
	cluster := stack.StartCluster(t, map[string]string{"autovacuum": "off"})
	m := newMirroredLog(t, unusedDatabase(t, logs), cluster.Database(t, "findings"))
	crash := func() (kept int) {
		cluster.Kill(t)
		cluster.Start(t)
		cluster.PauseWALWriter(t)
		return len(m.mirror.Events(t, "findings"))
	}
	written := 0
	write := func() {
		written++
		m.write(t, fmt.Sprint("host-", written))
	}
	wantAllKept := func(when string) {
		if kept := crash(); kept != written {
			t.Fatalf("a crash %s left %d events, want %d", when, kept, written)
		}
	}
	cluster.PauseWALWriter(t)
	write()
	m.catchUp(t)
	wantAllKept("after run --once")

	var projector *stack.Process
	m.graph.Await(t, "a stop that does not give up on a slow disk", func() bool {
		projector = m.follow(t)
		write()
		m.awaitMirror(t, projector)
		projector.Stop(t)
		return !strings.Contains(projector.Stderr(), "cannot confirm that the last pages are on disk")
	})
	wantAllKept("after the projector was stopped")

	wantFlush := func(after string, do func()) {
		before := stack.Value[string](t, m.mirror, `SELECT pg_current_wal_insert_lsn()::text`)
		do()
		projector.Await(t, "a flush after "+after, func() bool {
			return stack.Value[bool](t, m.mirror, `SELECT pg_current_wal_flush_lsn() > $1::text::pg_lsn`, before)
		})
	}
	wantFlush("a start at the head", func() { projector = m.follow(t) })
	wantFlush("the feed went quiet", write)
	wantFlush("the feed failed", func() {
		write()
		m.awaitMirror(t, projector)
		m.graph.Signal(t, syscall.SIGKILL)
	})
	projector.Stop(t)
	m = m.servedFrom(t, m.log)
	projector = m.follow(t)

	// The projector may flush before it is frozen, so this goes on until a crash has lost an event.
	for flushed, lost := written, false; !lost; {
		write()
		m.awaitMirror(t, projector)
		projector.Signal(t, syscall.SIGSTOP)
		kept := crash()
		if lost = kept < written; kept < flushed || !lost && written == flushed+10 {
			t.Fatalf("a crash left %d events of %d, of which the first %d were flushed and the last was not", kept, written, flushed)
		}
		projector.Signal(t, syscall.SIGCONT)
		m.awaitMirror(t, projector)
	}
	projector.Stop(t)
	m.holds(t)
	cluster.Kill(t)
}

// While the log grows, the last page is not empty, so no quiet feed causes the flush.
func TestScenario10RunOnceFailsIfItsLastPageCannotBeFlushed(t *testing.T) {
	cluster := undisturbedCluster(t)
	m := newMirroredLog(t, unusedDatabase(t, cluster), unusedDatabase(t, cluster))
	proxy := stack.StartProxy(t, string(m.mirror))
	m.write(t, "first")
	firstPage := proxy.Trap(endsCopy)
	projector := stack.Start(t, stack.Projector, m.id.ProjectorEnv(proxy.URL, m.graph.GRPCAddr), "run", "--once", "--max-outage=0")
	projector.Await(t, "the first page", firstPage.Sprung)
	m.write(t, "second")
	proxy.Trap(func(m stack.Message) bool { return strings.HasSuffix(m.SQL, "FOR KEY SHARE") }).Cut()
	firstPage.Release()
	projector.Wait(t, 1)
	if log := projector.Stderr(); !strings.Contains(log, "flush: ") || strings.Contains(log, "reached the head") {
		t.Errorf("the projector wrote:\n%s", log)
	}
	m.holds(t)
}
