package bench

import (
	"testing"

	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

// write has 32 clients create assets in an empty database. Each contender first
// makes a few calls that are not timed, to open its connections.
func (r *rig) write(b *testing.B, out *report) {
	const warmUp, calls, batched = 1000, 15_000, 64_000
	const (
		single, batch    = "write, one asset a call (events/s)", "write, 1,000 assets a call (events/s)"
		plain, watermill = "write, plain transactions (events/s)", "write, watermill-sql, log row only (events/s)"
	)
	timed := func(call func(n int) error) float64 {
		crowd(b, warmUp, call)
		return crowd(b, calls, func(n int) error { return call(warmUp + n) })
	}
	product := func(events int, rate func(service) float64) float64 {
		db := r.newGraph(b)
		defer r.source.drop(b, db)
		s := r.serve(b, db)
		defer s.Stop(b)
		measured := rate(s)
		stack.Run(b, 0, stack.GraphService, stack.Env{"GRAPH_DATABASE_URL": string(db)}, "verify")
		wantRows(b, db, "graph", events)
		return measured
	}
	for range rounds {
		out.add(single, product(warmUp+calls, func(s service) float64 { return timed(func(n int) error { return s.record(n, 1) }) }))

		db := r.newGraph(b)
		pool := connect(b, db)
		out.add(plain, timed(func(n int) error { return plainWrite(b.Context(), pool, n) }))
		wantRows(b, db, "graph", warmUp+calls)
		pool.Close()
		t := newTopic(b, db)
		out.add(watermill, timed(t.publish))
		t.pool.Close()
		r.source.drop(b, db)

		out.add(batch, product(warmUp+batched, func(s service) float64 {
			s.load(b, 0, warmUp)
			return s.load(b, warmUp, warmUp+batched)
		}))
	}
	out.Ratios["writeVsPlainTransactions"] = out.ratio(single, plain)
	out.Ratios["batchVsPlainTransactions"] = out.ratio(batch, plain)
}
