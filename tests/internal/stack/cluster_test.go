//go:build faults

package stack

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func wantRows(t *testing.T, db Database, want int) {
	t.Helper()
	if got := Value[int](t, db, "SELECT count(*) FROM kept"); got != want {
		t.Fatalf("%d rows, want %d", got, want)
	}
}

func TestClusterKeepsCommitsThroughFaultsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	var dir string
	var pids []int
	t.Run("life", func(t *testing.T) {
		c := StartCluster(t, nil)
		db := c.Database(t, "one")
		db.Exec(t, "CREATE TABLE kept AS SELECT 1 AS n")
		c.Kill(t)
		c.Start(t)
		wantRows(t, c.Database(t, "one"), 1)
		if !strings.Contains(c.server.Stderr(), "automatic recovery") {
			t.Errorf("Kill was no crash:\n%s", c.server.Stderr())
		}

		conn := db.Connect(t)
		defer conn.Close(context.Background())
		c.Pause(t)
		brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if err := conn.Ping(brief); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a paused cluster answered: %v", err)
		}
		c.Resume(t)
		wantRows(t, db, 1)

		c.Pause(t)
		dir, pids = c.dir, append(childrenOf(c.server.PID()), c.server.PID())
	})
	if _, err := os.Stat(dir); err == nil {
		t.Errorf("%s is left", dir)
	}
	for _, pid := range pids {
		if state, _ := processState(pid); state != "" {
			t.Errorf("process %d is left in state %s", pid, state)
		}
	}
}

func TestClusterCopiesHoldWhatWasCommittedWhenTheyWereMade(t *testing.T) {
	t.Parallel()
	c := StartCluster(t, nil)
	db := c.Database(t, "one")
	db.Exec(t, "CREATE TABLE kept AS SELECT 1 AS n")
	backup := c.Backup(t)
	db.Exec(t, "INSERT INTO kept VALUES (2)")
	c.Restore(t, backup)
	wantRows(t, db, 1)

	standby := c.StartStandby(t, Synchronous)
	db.Exec(t, "INSERT INTO kept VALUES (2), (3)")
	c.Kill(t)
	standby.Promote(t)
	wantRows(t, standby.Database(t, "one"), 3)
	wantRows(t, standby.DumpInto(t, StartCluster(t, nil), "one"), 3)
}
