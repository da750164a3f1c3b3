//go:build faults

package faults

import (
	"strings"
	"syscall"
	"testing"

	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestScenario14MigrationSurvivesAKilledInstance(t *testing.T) {
	for name, commit := range map[string]bool{"amid its tables": false, "as its COMMIT is on the way": true} {
		t.Run(name, func(t *testing.T) {
			r := newTrial(t)
			r.migrateAndKill(r.graph, commit, "listening", func(url string) *stack.Process {
				return stack.Start(t, stack.GraphService, stack.Env{"GRAPH_DATABASE_URL": url, "GRAPH_TRUST_FILE": r.id.TrustFile},
					"serve", "--migrate", "--grpc-addr=127.0.0.1:0", "--http-addr=127.0.0.1:0")
			})
			g := r.replica()
			projector := r.migrateAndKill(r.findings, commit, "projecting", func(url string) *stack.Process {
				return stack.Start(t, stack.Projector, r.id.ProjectorEnv(url, g.GRPCAddr), "run", "--migrate")
			})
			r.mustWrite(g, r.hosts("host", 0, 3))
			r.converges(projector)
		})
	}
}

// migrateAndKill kills the instance that is migrating while two others wait their
// turn, starts it again, and expects all three to log ready. It returns one of them.
func (r *trial) migrateAndKill(db stack.Database, atCommit bool, ready string, start func(url string) *stack.Process) *stack.Process {
	startUntil := func(match func(stack.Message) bool) (*stack.Process, *stack.Trap) {
		proxy := stack.StartProxy(r.t, string(db))
		trap := proxy.Trap(match)
		p := start(proxy.URL)
		p.Await(r.t, "its place in the migration", trap.Sprung)
		return p, trap
	}
	var midway bool
	victim, held := startUntil(func(m stack.Message) bool {
		midway = midway || strings.Contains(m.SQL, "CREATE INDEX")
		return midway && (!atCommit || runsCommit(m))
	})
	var instances []*stack.Process
	for range 2 {
		p, trap := startUntil(func(m stack.Message) bool { return m.FromServer && strings.Contains(m.SQL, "advisory") })
		trap.Release()
		instances = append(instances, p)
	}
	victim.Signal(r.t, syscall.SIGKILL)
	victim.Wait(r.t, -1)
	held.Release()
	for _, p := range append(instances, start(string(db))) {
		p.Await(r.t, "it to come up", func() bool { return strings.Contains(p.Stderr(), ready) })
		if log := p.Stderr(); strings.Contains(log, "waiting for the database") {
			r.t.Errorf("an instance listens without having migrated:\n%s", log)
		}
	}
	return instances[0]
}
