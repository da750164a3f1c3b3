package bench

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/asset-registry/asset-registry/tests/internal/realistic"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

const (
	lagRounds = 5   // a percentile is noisier than a rate
	lagRate   = 500 // events/s
	lagEvents = 5 * lagRate
	lagWarmUp = lagRate // the first second does not count
)

// lag times each write from the start of its call until its row is in the mirror.
func (r *rig) lag(b *testing.B, out *report) {
	contender := func(name string, run func(graph, mirror stack.Database) []float64) {
		graph, mirror := r.newGraph(b), r.newMirror(b)
		mirror.Exec(b, `ALTER TABLE findings.asset_registry_events ADD arrived timestamptz DEFAULT clock_timestamp()`)
		lags := run(graph, mirror)
		out.add("lag p50, "+name+" (ms)", lags[len(lags)/2])
		out.add("lag p99, "+name+" (ms)", lags[len(lags)*99/100])
		r.source.drop(b, graph)
		r.target.drop(b, mirror)
	}
	for range lagRounds {
		contender("findings-projector", func(graph, mirror stack.Database) []float64 {
			s := r.serve(b, graph)
			defer s.Stop(b)
			defer stack.Start(b, stack.Projector, r.id.ProjectorEnv(string(mirror), s.GRPCAddr), "run").Stop(b)
			sent := pace(b, s)
			await(b, mirror, "findings", lagEvents)
			r.verifyMirror(b, mirror, s, lagEvents)
			return lags(b, mirror, "findings", sent)
		})
		contender("logical replication", func(graph, mirror stack.Database) []float64 {
			publishLog(b, graph, "live")
			defer subscribe(b, graph, mirror, "live")()
			s := r.serve(b, graph)
			defer s.Stop(b)
			sent := pace(b, s)
			await(b, mirror, "graph", lagEvents)
			return lags(b, mirror, "graph", sent)
		})
	}
	out.Ratios["lagP50VsLogicalReplication"] = out.ratio("lag p50, findings-projector (ms)", "lag p50, logical replication (ms)")
}

// pace starts writes at a steady rate, however long each takes, and returns when
// each asset's began.
func pace(b *testing.B, s service) map[string]time.Time {
	var group errgroup.Group
	sent, start := map[string]time.Time{}, time.Now()
	for n := range lagEvents {
		id := idOf(realistic.Entry(n))
		time.Sleep(time.Until(start.Add(time.Duration(n) * time.Second / lagRate)))
		if n >= lagWarmUp {
			sent[id] = time.Now()
		}
		group.Go(func() error { return s.record(realistic.Entry, n, 1) })
	}
	must(b, group.Wait())
	return sent
}

// lags returns milliseconds, sorted. A row counts from its commit. A replicated row
// carries the source's commit time, so it counts from its insertion instead.
func lags(b *testing.B, mirror stack.Database, schema string, sent map[string]time.Time) (all []float64) {
	var (
		id      string
		arrived time.Time
	)
	conn := mirror.Connect(b)
	defer conn.Close(b.Context())
	rows, _ := conn.Query(b.Context(), `SELECT asset_id, greatest(arrived, pg_xact_commit_timestamp(xmin)) FROM `+schema+`.asset_registry_events`)
	_, err := pgx.ForEachRow(rows, []any{&id, &arrived}, func() error {
		if at, counts := sent[id]; counts {
			all = append(all, arrived.Sub(at).Seconds()*1000)
		}
		return nil
	})
	if must(b, err); len(all) != len(sent) {
		b.Fatalf("%d of %d events arrived", len(all), len(sent))
	}
	slices.Sort(all)
	return all
}
