//go:build faults

package faults

import (
	"fmt"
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
	wantKept := func(when string, want int) {
		if kept := crash(); kept != want {
			t.Fatalf("a crash %s left %d events, want %d", when, kept, want)
		}
	}
	cluster.PauseWALWriter(t)
	m.write(t, "once")
	m.catchUp(t)
	wantKept("after run --once", 1)

	projector := m.follow(t)
	m.write(t, "stopped")
	m.awaitMirror(t, projector)
	projector.Stop(t)
	wantKept("after the projector was stopped", 2)

	wantFlush := func(after string, do func()) {
		before := stack.Value[string](t, m.mirror, `SELECT pg_current_wal_insert_lsn()::text`)
		do()
		projector.Await(t, "a flush after "+after, func() bool {
			return stack.Value[bool](t, m.mirror, `SELECT pg_current_wal_flush_lsn() > $1::text::pg_lsn`, before)
		})
	}
	wantFlush("a start at the head", func() { projector = m.follow(t) })
	wantFlush("the feed went quiet", func() { m.write(t, "idle") })

	// The projector may flush before it is frozen, so this goes on until a crash has lost an event.
	for written, lost := 4, false; !lost; written++ {
		m.write(t, fmt.Sprint("at-risk-", written))
		m.awaitMirror(t, projector)
		projector.Signal(t, syscall.SIGSTOP)
		kept := crash()
		if lost = kept < written; kept < 3 || !lost && written == 10 {
			t.Fatalf("a crash left %d events of %d, of which the first 3 were flushed and the last was not", kept, written)
		}
		projector.Signal(t, syscall.SIGCONT)
		m.awaitMirror(t, projector)
	}
	projector.Stop(t)
	m.holds(t)
	cluster.Kill(t)
}
