//go:build faults

package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/asset-registry/asset-registry/contracts"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/checker"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

var (
	divergenceCluster   stack.Shared[*stack.Cluster]
	divergenceDatabases atomic.Int64
)

// undisturbedCluster holds the databases whose server no test touches. It makes t parallel.
func undisturbedCluster(t *testing.T) *stack.Cluster {
	t.Helper()
	c := divergenceCluster.Get(t, func(t testing.TB) *stack.Cluster { return stack.StartCluster(t, nil) })
	if c == nil {
		t.Fatal("the shared cluster did not start")
	}
	t.Parallel()
	return c
}

func unusedDatabase(t *testing.T, c *stack.Cluster) stack.Database {
	t.Helper()
	return c.Database(t, fmt.Sprint("db", divergenceDatabases.Add(1)))
}

// A mirroredLog is a graph service, its database, and the database of its mirror.
type mirroredLog struct {
	id          *stack.Identity
	graph       *stack.Graph
	log, mirror stack.Database
	history     *checker.History
}

func newMirroredLog(t *testing.T, log, mirror stack.Database) mirroredLog {
	t.Helper()
	m := mirroredLog{id: stack.NewIdentity(t), mirror: mirror, history: &checker.History{}}.servedFrom(t, log)
	stack.Run(t, 0, stack.Projector, m.env(), "migrate")
	return m
}

// servedFrom points the same mirror at a new service on another database.
func (m mirroredLog) servedFrom(t *testing.T, log stack.Database) mirroredLog {
	t.Helper()
	m.log, m.graph = log, stack.StartGraph(t, m.id, string(log))
	return m
}

func (m mirroredLog) env() stack.Env { return m.id.ProjectorEnv(string(m.mirror), m.graph.GRPCAddr) }

// write appends one event per mark, whose content depends on the mark alone. It
// outlasts the connections that a restart of the database left dead.
func (m mirroredLog) write(t *testing.T, marks ...string) {
	t.Helper()
	client := m.graph.Client(stack.GRPC, m.id.TenantToken(t, "acme"))
	for _, mark := range marks {
		request := &pb.RecordAssetsRequest{
			ObservedAt: timestamppb.New(time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC)),
			Assets:     []*pb.AssetInput{{Type: "host", Key: mark, Attributes: map[string]string{"mark": mark}}},
		}
		m.graph.Await(t, "a write", func() bool {
			err := client.Record(request).Err
			if f, ok := errors.AsType[*stack.Failure](err); err != nil && (!ok || f.Body.Code != contracts.CodeUnavailable) {
				t.Fatalf("write %s: %v", mark, err)
			}
			return err == nil
		})
		m.history.Acknowledged(mark)
	}
}

func (m mirroredLog) wantLength(t *testing.T, want int) {
	t.Helper()
	if got := len(m.log.Events(t, "graph")); got != want {
		t.Fatalf("the log has %d events, want %d", got, want)
	}
}

// catchUp projects to the head, and expects the mirror to equal the log.
func (m mirroredLog) catchUp(t *testing.T) {
	t.Helper()
	stack.Run(t, 0, stack.Projector, m.env(), "run", "--once")
	if got, want := m.mirror.Events(t, "findings"), m.log.Events(t, "graph"); !slices.Equal(got, want) {
		t.Fatalf("the mirror holds\n%+v\nbut the log\n%+v", got, want)
	}
}

// follow returns a running projector that has reached the head.
func (m mirroredLog) follow(t *testing.T) *stack.Process {
	t.Helper()
	projector := stack.Start(t, stack.Projector, m.env(), "run")
	m.awaitMirror(t, projector)
	return projector
}

func (m mirroredLog) awaitMirror(t *testing.T, projector *stack.Process) {
	t.Helper()
	log := m.log.Events(t, "graph")
	projector.Await(t, "the mirror to equal the log", func() bool { return slices.Equal(m.mirror.Events(t, "findings"), log) })
}

func (m mirroredLog) holds(t *testing.T) {
	t.Helper()
	checker.Holds(t, m.history, string(m.log), string(m.mirror))
}

// mirrorRows has each row's xmin, so it shows even a rewrite with equal values.
func (m mirroredLog) mirrorRows(t *testing.T) string {
	t.Helper()
	return stack.Value[string](t, m.mirror, `
		SELECT string_agg(query_to_xml(format('SELECT xmin, * FROM findings.%I', tablename), true, false, '')::text, '' ORDER BY tablename)
		FROM pg_tables WHERE schemaname = 'findings'`)
}

// refusesTwice expects a projector to refuse in these words, and so too after a
// restart, without touching the mirror.
func (m mirroredLog) refusesTwice(t *testing.T, env stack.Env, words ...string) {
	t.Helper()
	before := m.mirrorRows(t)
	for range 2 {
		m.awaitRefusal(t, stack.Start(t, stack.Projector, env, "run"), before, words...)
	}
}

func (m mirroredLog) awaitRefusal(t *testing.T, projector *stack.Process, rowsBefore string, words ...string) {
	t.Helper()
	wantVerdict(t, projector, words...)
	if after := m.mirrorRows(t); after != rowsBefore {
		t.Errorf("the mirror changed from\n%s\nto\n%s", rowsBefore, after)
	}
}

// wantVerdict expects exit code 3, and these words on standard error.
func wantVerdict(t *testing.T, p *stack.Process, words ...string) {
	t.Helper()
	p.Wait(t, 3)
	for _, word := range words {
		if !strings.Contains(p.Stderr(), word) {
			t.Errorf("%q is missing from:\n%s", word, p.Stderr())
		}
	}
}

// pastTheTriggers lets a superuser's statements change the append-only log.
const pastTheTriggers = "SET session_replication_role = replica; "
