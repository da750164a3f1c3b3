// Package bench measures the built programs on PostgreSQL clusters with fsync on.
// Run it on a machine that does nothing else.
package bench

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/internal/platform/localpg"
)

const rounds = 3

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// A cluster is a PostgreSQL server that lasts as long as the benchmark.
type cluster struct{ *localpg.Server }

func startCluster(tb testing.TB, settings map[string]string) cluster {
	tb.Helper()
	server, err := localpg.Start(tb.Context(), localpg.Config{Dir: tb.TempDir(), Settings: settings})
	must(tb, err)
	tb.Cleanup(func() { must(tb, server.Stop()) })
	return cluster{server}
}

func (c cluster) database(tb testing.TB, name string) string {
	tb.Helper()
	conn, err := pgx.Connect(tb.Context(), c.URL("postgres"))
	must(tb, err)
	_, err = conn.Exec(tb.Context(), "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	must(tb, errors.Join(err, conn.Close(tb.Context())))
	return c.URL(name)
}
