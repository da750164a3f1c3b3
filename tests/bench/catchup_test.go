package bench

import (
	"testing"
	"time"

	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

// catchUp copies a backlog into an empty mirror. The two slow baselines copy only a
// part of it, which if anything favours them: their indexes stay small.
func (r *rig) catchUp(b *testing.B, out *report) {
	const events, directEvents, watermillEvents = 300_000, 30_000, 10_000
	const (
		projector, logical = "catch-up, findings-projector (events/s)", "catch-up, logical replication (events/s)"
		direct, watermill  = "catch-up, direct SQL read (events/s)", "catch-up, watermill-sql (events/s)"
	)
	graph := r.newGraph(b)
	defer r.source.drop(b, graph)
	publishLog(b, graph, "backlog")
	defer graph.Exec(b, `SELECT pg_drop_replication_slot('backlog')`)
	s := r.serve(b, graph)
	defer s.Stop(b)
	s.load(b, 0, events)
	t := newTopic(b, graph)
	crowd(b, watermillEvents, t.publish)
	graph.Exec(b, `VACUUM ANALYZE`)

	contender := func(name string, run func(mirror stack.Database) float64) {
		mirror := r.newMirror(b)
		out.add(name, run(mirror))
		r.target.drop(b, mirror)
	}
	for range rounds {
		contender(projector, func(mirror stack.Database) float64 {
			defer r.verifyMirror(b, mirror, s, events)
			start := time.Now()
			stack.Run(b, 0, stack.Projector, r.id.ProjectorEnv(string(mirror), s.GRPCAddr), "run", "--once")
			return perSecond(events, start)
		})
		contender(logical, func(mirror stack.Database) float64 {
			defer wantRows(b, mirror, "graph", events)
			graph.Exec(b, `SELECT pg_copy_logical_replication_slot('backlog', 'round')`)
			defer subscribe(b, graph, mirror, "round")()
			start := time.Now()
			await(b, mirror, "graph", events)
			return perSecond(events, start)
		})
		contender(direct, func(mirror stack.Database) float64 {
			defer wantRows(b, mirror, "findings", directEvents)
			start := time.Now()
			must(b, directRead(b.Context(), t.pool, connect(b, mirror), directEvents))
			return perSecond(directEvents, start)
		})
		contender(watermill, func(mirror stack.Database) float64 {
			defer wantRows(b, mirror, "findings", watermillEvents)
			start := time.Now()
			t.consume(b, connect(b, mirror), watermillEvents)()
			return perSecond(watermillEvents, start)
		})
	}
	out.Ratios["catchUpVsLogicalReplication"] = out.ratio(projector, logical)
	out.Ratios["catchUpVsDirectRead"] = out.ratio(projector, direct)
	out.Ratios["catchUpVsWatermill"] = out.ratio(projector, watermill)
}
