package stack

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// nobody is the user and group of root's clusters: PostgreSQL refuses to run as root.
const nobody = 65534

// postgresBinDir looks where the local stack does, but never downloads.
var postgresBinDir = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv("POSTGRES_BIN_DIR"); dir != "" {
		return serverBinDir(dir)
	}
	var dirs []string
	if path, err := exec.LookPath("initdb"); err == nil {
		dirs = append(dirs, filepath.Dir(path))
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin", "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	} {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	for _, dir := range dirs {
		if bin, err := serverBinDir(dir); err == nil {
			return bin, nil
		}
	}
	return "", errors.New("this test needs a PostgreSQL server's programs: install them, or set POSTGRES_BIN_DIR")
})

// serverBinDir returns where the programs in dir really are.
func serverBinDir(dir string) (string, error) {
	initdb, err := filepath.EvalSymlinks(filepath.Join(dir, "initdb"))
	if err != nil {
		return "", fmt.Errorf("no PostgreSQL server in %s: %w", dir, err)
	}
	return filepath.Abs(filepath.Dir(initdb))
}

// asServer has cmd run under the server's account, without the PG variables that
// could point it at another server.
func (c *Cluster) asServer(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir, cmd.SysProcAttr = c.dir, attributes()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PG") })
	cmd.Env = append(cmd.Env, "HOME="+c.dir, "LC_ALL=C")
	if os.Geteuid() == 0 {
		if cmd.SysProcAttr == nil {
			cmd.SysProcAttr = &syscall.SysProcAttr{}
		}
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

func giveToServer(t testing.TB, path string) {
	t.Helper()
	if os.Geteuid() == 0 {
		check(t, os.Chown(path, nobody, nobody))
	}
}

// reservePort returns a port that stays free while its cluster is down. It lies
// below those that the kernel hands out, and holding its UDP twin until t ends
// keeps other clusters off it, in this process or another.
func reservePort(t testing.TB) int {
	t.Helper()
	for range 100 {
		port := 20000 + rand.IntN(10000)
		addr := fmt.Sprint("127.0.0.1:", port)
		twin, err := net.ListenPacket("udp", addr)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = twin.Close() })
		if listener, err := net.Listen("tcp", addr); err == nil {
			check(t, listener.Close())
			return port
		}
	}
	t.Fatal("found no free port for a cluster")
	return 0
}
