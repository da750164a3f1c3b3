package stack

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

const pgbouncerConfig = `[databases]
db = host=%s port=%d dbname=%s user=%s password=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
log_connections = 0
log_disconnections = 0
`

// StartPgBouncer puts PgBouncer, in transaction mode and with four server
// connections, before a database. It returns the URL through it.
func StartPgBouncer(t testing.TB, databaseURL string) string {
	t.Helper()
	db, err := pgconn.ParseConfig(databaseURL)
	check(t, err)
	port := reservePort(t)
	config := fmt.Sprintf(pgbouncerConfig, db.Host, db.Port, db.Database, db.User, db.Password, port)
	if os.Geteuid() == 0 {
		config += "user = nobody\n"
	}
	file := filepath.Join(tempDir(t), "pgbouncer.ini")
	check(t, os.WriteFile(file, []byte(config), 0o600))

	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // where Debian puts it, outside a user's PATH
	}
	p := &Process{name: "pgbouncer", cmd: exec.Command(program, file), done: make(chan struct{})}
	p.cmd.Stderr, p.cmd.SysProcAttr = &p.stderr, attributes()
	if err := p.cmd.Start(); err != nil {
		t.Fatalf("this test needs pgbouncer: %v", err)
	}
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // ProcessState has the outcome
	}()
	t.Cleanup(func() { p.finish(t) })
	p.Await(t, "it to listen", func() bool { return strings.Contains(p.Stderr(), "process up") })
	return fmt.Sprintf("postgres://%s@127.0.0.1:%d/db?sslmode=disable", db.User, port)
}

// ReserveAddr returns a loopback address on which a program can come back after a restart.
func ReserveAddr(t testing.TB) string {
	t.Helper()
	return fmt.Sprint("127.0.0.1:", reservePort(t))
}
