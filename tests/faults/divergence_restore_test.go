//go:build faults

package faults

import (
	"errors"
	"net/url"
	"syscall"
	"testing"

	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

// The service stays up throughout, and the first refusal is a running projector's.
//
// With the clock behind, the lost events are stamped an hour ahead, by moving
// graph.log_head.recorded_at. All that follows the restore then sorts before the
// checkpoint, and the feed has nothing to serve however long the log grows.
func TestScenario08ARestoredGraphIsRefusedWhateverIsWrittenNext(t *testing.T) {
	mirrors := undisturbedCluster(t)
	for clock, behind := range map[string]bool{"clock right": false, "clock behind": true} {
		t.Run(clock, func(t *testing.T) {
			t.Parallel()
			cluster := stack.StartCluster(t, nil)
			m := newMirroredLog(t, cluster.Database(t, "graph"), unusedDatabase(t, mirrors))
			m.write(t, "kept-1", "kept-2")
			backup := cluster.Backup(t)
			if behind {
				m.log.Exec(t, "UPDATE graph.log_head SET recorded_at = recorded_at + interval '1 hour'")
			}
			m.write(t, "lost-1", "lost-2", "lost-3")
			projector := m.follow(t)
			rows, checkpoint := m.mirrorRows(t), m.mirror.Events(t, "findings")[4]

			cluster.Restore(t, backup)
			m.awaitRefusal(t, projector, rows, "HISTORY_DIVERGED")
			for _, stage := range []struct {
				name   string
				marks  []string
				length int
			}{
				{"no writes", nil, 2},
				{"fewer than were lost", []string{"new-1"}, 3},
				{"exactly as many", []string{"new-2", "new-3"}, 5},
				{"more", []string{"new-4", "new-5"}, 7},
			} {
				m.write(t, stage.marks...)
				m.wantLength(t, stage.length)
				head := m.log.Events(t, "graph")[stage.length-1]
				if stage.marks != nil && head.RecordedAt.Before(checkpoint.RecordedAt) != behind {
					t.Fatalf("the head is at %v and the checkpoint at %v", head.RecordedAt, checkpoint.RecordedAt)
				}
				t.Run(stage.name, func(t *testing.T) { m.refusesTwice(t, m.env(), "HISTORY_DIVERGED") })
			}
		})
	}
}

func TestScenario08APromotedStandbyThatLaggedIsRefused(t *testing.T) {
	mirrors := undisturbedCluster(t)
	primary := stack.StartCluster(t, nil)
	m := newMirroredLog(t, primary.Database(t, "graph"), unusedDatabase(t, mirrors))
	m.write(t, "kept-1")
	standby := primary.StartStandby(t, stack.Asynchronous)
	m.write(t, "streamed-1")
	replica := standby.Database(t, "graph")
	m.graph.Await(t, "the standby", func() bool { return len(replica.Events(t, "graph")) == 2 })
	standby.Stop(t)
	m.write(t, "lost-1", "lost-2")
	m.catchUp(t)

	primary.Kill(t)
	standby.Start(t)
	standby.Promote(t)
	m = m.servedFrom(t, replica)
	m.wantLength(t, 2)
	m.refusesTwice(t, m.env(), "HISTORY_DIVERGED")
	m.write(t, "new-1", "new-2", "new-3")
	m.refusesTwice(t, m.env(), "HISTORY_DIVERGED")
	m.rebaseline(t)
}

func TestScenario10AGraphDumpedIntoANewClusterIsAccepted(t *testing.T) {
	cluster := undisturbedCluster(t)
	m := newMirroredLog(t, cluster.Database(t, "dumped"), unusedDatabase(t, cluster))
	m.write(t, "mirrored-1", "mirrored-2")
	m.catchUp(t)
	m.write(t, "pending-1")
	m.graph.Stop(t)

	m = m.servedFrom(t, cluster.DumpInto(t, stack.StartCluster(t, nil), "dumped"))
	m.catchUp(t)
	m.write(t, "new-1", "new-2")
	m.catchUp(t)
	m.holds(t)
}

// The service's URL names both servers, so both programs run through the failover.
func TestScenario10APromotedSynchronousStandbyIsAccepted(t *testing.T) {
	mirrors := undisturbedCluster(t)
	primary := stack.StartCluster(t, nil)
	original := primary.Database(t, "graph")
	standby := primary.StartStandby(t, stack.Synchronous)
	replica := standby.Database(t, "graph")
	m := newMirroredLog(t, whicheverIsPrimary(t, original, replica), unusedDatabase(t, mirrors))
	m.write(t, "mirrored-1", "mirrored-2")
	projector := m.follow(t)
	m.write(t, "last-1")

	primary.Kill(t)
	standby.Promote(t)
	m.write(t, "new-1", "new-2")
	m.log = replica
	m.awaitMirror(t, projector)
	projector.Stop(t)
	m.holds(t)
}

func whicheverIsPrimary(t *testing.T, first, second stack.Database) stack.Database {
	t.Helper()
	both, firstErr := url.Parse(string(first))
	other, secondErr := url.Parse(string(second))
	if err := errors.Join(firstErr, secondErr); err != nil {
		t.Fatal(err)
	}
	both.Host += "," + other.Host
	both.RawQuery += "&target_session_attrs=read-write"
	return stack.Database(both.String())
}

func TestScenario10ARestoredMirrorFillsUpAgain(t *testing.T) {
	logs := undisturbedCluster(t)
	cluster := stack.StartCluster(t, nil)
	m := newMirroredLog(t, unusedDatabase(t, logs), cluster.Database(t, "findings"))
	m.write(t, "backed-up-1", "backed-up-2")
	projector := m.follow(t)
	backup := cluster.Backup(t)
	m.write(t, "later-1", "later-2")
	m.awaitMirror(t, projector)

	// No write tells the running projector that its mirror went back.
	cluster.Restore(t, backup)
	m.awaitMirror(t, projector)

	// Here it next sees a page that continues where the mirror no longer is.
	projector.Signal(t, syscall.SIGSTOP)
	cluster.Restore(t, backup)
	m.write(t, "later-3")
	projector.Signal(t, syscall.SIGCONT)
	m.awaitMirror(t, projector)
	projector.Stop(t)

	cluster.Restore(t, backup)
	if got := len(m.mirror.Events(t, "findings")); got != 2 {
		t.Fatalf("the restored mirror has %d events, want 2", got)
	}
	m.catchUp(t)
	m.holds(t)
}
