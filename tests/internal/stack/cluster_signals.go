package stack

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Kill crashes the cluster: all its processes get SIGKILL, and none can react to
// another's death. Like Pause and Resume it needs Linux, and does nothing to a
// cluster that is down.
func (c *Cluster) Kill(t testing.TB) {
	t.Helper()
	if c.server == nil {
		return
	}
	c.Pause(t)
	c.signalChildren(t, syscall.SIGKILL, "Z")
	c.server.Signal(t, syscall.SIGKILL)
	c.server.Wait(t, -1)
	c.server = nil
	// The kernel would keep the server's System V segment for good.
	var key, id int
	if _, err := fmt.Sscan(c.lockFileLine(lockSharedMemory), &key, &id); err == nil {
		_, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil)
	}
}

// Pause freezes the cluster. Its connections stay open, and get no answer.
func (c *Cluster) Pause(t testing.TB) {
	t.Helper()
	if c.server == nil {
		return
	}
	c.freezeParent(t)
	c.signalChildren(t, syscall.SIGSTOP, "TZ")
}

// Resume lets a paused cluster go on.
func (c *Cluster) Resume(t testing.TB) {
	t.Helper()
	if c.server == nil {
		return
	}
	if state, _ := processState(c.server.PID()); state == "T" {
		for _, pid := range childrenOf(c.server.PID()) {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
		c.server.Signal(t, syscall.SIGCONT)
	}
}

// PauseWALWriter freezes the WAL writer, so that only a commit that waits for the disk gets there.
// The cluster then cannot shut down, and must be killed.
func (c *Cluster) PauseWALWriter(t testing.TB) {
	t.Helper()
	// At work it holds a lock that every such commit needs.
	const idleWriter = `SELECT coalesce(max(pid), 0) FROM pg_stat_activity WHERE wait_event = 'WalWriterMain'`
	c.server.Await(t, "its WAL writer to be caught idle", func() bool {
		pid := Value[int](t, c.admin(), idleWriter)
		if pid == 0 {
			return false
		}
		check(t, syscall.Kill(pid, syscall.SIGSTOP))
		awaitState(t, pid, "T")
		idle := Value[int](t, c.admin(), idleWriter) == pid
		if !idle {
			check(t, syscall.Kill(pid, syscall.SIGCONT))
		}
		return idle
	})
}

// freezeParent fixes the set of children: a stopped parent neither forks nor reaps,
// so none is missed and none of their ids can pass to another process.
func (c *Cluster) freezeParent(t testing.TB) {
	t.Helper()
	c.server.Signal(t, syscall.SIGSTOP)
	awaitState(t, c.server.PID(), "T")
}

// signalChildren goes one by one, because each child is its own process group.
func (c *Cluster) signalChildren(t testing.TB, signal syscall.Signal, states string) {
	t.Helper()
	children := childrenOf(c.server.PID())
	for _, pid := range children {
		check(t, syscall.Kill(pid, signal))
	}
	for _, pid := range children {
		awaitState(t, pid, states)
	}
}

func awaitState(t testing.TB, pid int, states string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		state, _ := processState(pid)
		if state != "" && strings.Contains(states, state) {
			return
		}
		if state == "" || time.Now().After(deadline) {
			t.Fatalf("PostgreSQL's process %d is in state %q, want one of %q", pid, state, states)
		}
	}
}

func childrenOf(parent int) (children []int) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		if _, its := processState(pid); its == parent {
			children = append(children, pid)
		}
	}
	return children
}

// processState returns the state letter of proc(5), which is empty for no such process.
func processState(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	afterName := string(stat[strings.LastIndexByte(string(stat), ')')+1:])
	_, _ = fmt.Sscan(afterName, &state, &parent)
	return state, parent
}
