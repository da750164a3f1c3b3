package stack

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Cluster is a PostgreSQL server that one test owns and may crash, freeze or
// roll back. Only one goroutine at a time may change its state.
type Cluster struct {
	dir, password string
	port          int
	settings      map[string]string
	server        *Process // nil while the cluster is down
}

// StartCluster starts a new cluster on loopback, with fsync on. The settings are
// as in postgresql.conf. Its processes and files go when t ends.
func StartCluster(t testing.TB, settings map[string]string) *Cluster {
	t.Helper()
	c := newCluster(t, rand.Text(), settings)
	passwordFile := filepath.Join(c.dir, "password")
	check(t, os.WriteFile(passwordFile, []byte(c.password), 0o600))
	giveToServer(t, passwordFile)
	// Small WAL segments keep backups small.
	c.run(t, "initdb", "--pgdata", c.data(), "--username=postgres", "--auth=password", "--pwfile", passwordFile,
		"--encoding=UTF8", "--locale=C", "--wal-segsize=1", "--no-sync")
	c.Start(t)
	return c
}

func newCluster(t testing.TB, password string, settings map[string]string) *Cluster {
	t.Helper()
	c := &Cluster{dir: tempDir(t), password: password, port: reservePort(t), settings: map[string]string{
		"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "on",
		"shared_buffers": "32MB", "wal_keep_size": "64MB",
		"dynamic_shared_memory_type": "mmap", // in the data directory, so a crash leaves nothing elsewhere
	}}
	maps.Copy(c.settings, settings)
	giveToServer(t, c.dir)
	t.Cleanup(func() { c.shutDown(t, syscall.SIGQUIT) })
	return c
}

// Database returns a database of the cluster, which it creates if absent. The URL
// stays good across restarts.
func (c *Cluster) Database(t testing.TB, name string) Database {
	t.Helper()
	if !Value[bool](t, c.admin(), "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", name) {
		c.admin().Exec(t, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	}
	return c.database(name)
}

// Start brings a stopped or killed cluster back on its port, and returns once it
// answers. It does nothing to a cluster that is up.
func (c *Cluster) Start(t testing.TB) {
	t.Helper()
	if c.server != nil {
		return
	}
	args := []string{"-D", c.data(), "-p", strconv.Itoa(c.port)}
	for name, value := range c.settings {
		args = append(args, "-c", name+"="+value)
	}
	p := &Process{name: fmt.Sprint("postgres on port ", c.port), cmd: c.command(t, "postgres", args...), done: make(chan struct{})}
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, 5*time.Second
	check(t, p.cmd.Start())
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // ProcessState has the outcome
	}()
	c.server = p
	p.Await(t, "it to accept connections", func() bool {
		return c.lockFileLine(lockPID) == strconv.Itoa(p.PID()) && c.lockFileLine(lockStatus) == "ready"
	})
}

// Stop ends every session and shuts the cluster down cleanly, even if it is paused.
func (c *Cluster) Stop(t testing.TB) {
	t.Helper()
	c.shutDown(t, syscall.SIGINT)
}

func (c *Cluster) shutDown(t testing.TB, mode syscall.Signal) {
	t.Helper()
	p := c.server
	if p == nil {
		return
	}
	c.Resume(t)
	p.Signal(t, mode)
	if !p.endsWithin(patience) {
		t.Errorf("%s ignored %v", p.name, mode)
		c.Kill(t)
	}
	c.server = nil
	if log := p.Stderr(); t.Failed() {
		t.Logf("%s wrote:\n%s", p.name, log[max(0, len(log)-2000):])
	}
}

func (c *Cluster) data() string { return filepath.Join(c.dir, "data") }

func (c *Cluster) admin() Database { return c.database("postgres") }

func (c *Cluster) database(name string) Database {
	return Database(fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s?sslmode=disable", c.password, c.port, name))
}

// Lines of postmaster.pid, from 0.
const (
	lockPID          = 0
	lockSharedMemory = 6
	lockStatus       = 7
)

// lockFileLine is empty until the server has written that line.
func (c *Cluster) lockFileLine(n int) string {
	content, _ := os.ReadFile(filepath.Join(c.data(), "postmaster.pid"))
	if lines := strings.Split(string(content), "\n"); n < len(lines) {
		return strings.TrimSpace(lines[n])
	}
	return ""
}

// command prepares one of PostgreSQL's programs, to run under the server's account.
func (c *Cluster) command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	bin, err := postgresBinDir()
	check(t, err)
	return c.asServer(exec.Command(filepath.Join(bin, program), args...))
}

func (c *Cluster) run(t testing.TB, program string, args ...string) {
	t.Helper()
	complete(t, c.command(t, program, args...))
}

func complete(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Path, err, output)
	}
}
