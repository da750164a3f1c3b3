package stack

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A Backup is a base backup of a whole cluster. It can be restored many times.
type Backup struct{ data string }

// Backup takes a base backup of the running cluster.
func (c *Cluster) Backup(t testing.TB) Backup {
	t.Helper()
	dir := tempDir(t)
	giveToServer(t, dir)
	backup := Backup{filepath.Join(dir, "data")}
	c.baseBackup(t, backup.data)
	return backup
}

// Restore stops the cluster, replaces its data by one of its own backups, and
// starts it on the same port.
func (c *Cluster) Restore(t testing.TB, backup Backup) {
	t.Helper()
	c.Stop(t)
	check(t, os.RemoveAll(c.data()))
	complete(t, c.asServer(exec.Command("cp", "-Rp", backup.data, c.data())))
	c.Start(t)
}

// DumpInto copies a database with pg_dump and pg_restore, and returns the copy.
func (c *Cluster) DumpInto(t testing.TB, other *Cluster, name string) Database {
	t.Helper()
	archive, copied := filepath.Join(c.dir, "dump"), other.Database(t, name)
	c.run(t, "pg_dump", "--format=custom", "--file", archive, "--dbname", string(c.database(name)))
	c.run(t, "pg_restore", "--exit-on-error", "--dbname", string(copied), archive)
	return copied
}

// Replication says whether a commit waits for the standby.
type Replication string

// The kinds of replication, as pg_stat_replication spells them.
const (
	Asynchronous Replication = "async"
	Synchronous  Replication = "sync"
)

// StartStandby returns the cluster's one standby, once it is streaming. To make
// an asynchronous one lag, stop it.
func (c *Cluster) StartStandby(t testing.TB, mode Replication) *Cluster {
	t.Helper()
	standby := newCluster(t, c.password, c.settings)
	c.baseBackup(t, standby.data(), "--write-recovery-conf")
	standby.Start(t)
	if mode == Synchronous {
		c.admin().Exec(t, "ALTER SYSTEM SET synchronous_standby_names = '*'")
		c.admin().Exec(t, "SELECT pg_reload_conf()")
	}
	standby.server.Await(t, "streaming", func() bool {
		return Value[bool](t, c.admin(), "SELECT EXISTS (SELECT FROM pg_stat_replication WHERE state = 'streaming' AND sync_state = $1)", string(mode))
	})
	// Commits wait only once the checkpointer has read the setting too.
	c.admin().Exec(t, "CHECKPOINT")
	return standby
}

// Promote makes a standby a primary, with all that it has received.
func (c *Cluster) Promote(t testing.TB) {
	t.Helper()
	if !Value[bool](t, c.admin(), "SELECT pg_promote(true, $1)", int(patience.Seconds())) {
		t.Fatalf("%s is still a standby", c.server.name)
	}
}

func (c *Cluster) baseBackup(t testing.TB, data string, args ...string) {
	t.Helper()
	c.run(t, "pg_basebackup", append(args, "--dbname", string(c.admin()), "--pgdata", data, "--checkpoint=fast", "--no-sync", "--no-manifest")...)
}
