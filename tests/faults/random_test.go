//go:build faults

package faults

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func faultDuration(t *testing.T) time.Duration {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("FAULT_DURATION"), "20s"))
	if err != nil || length <= 0 {
		t.Fatal("FAULT_DURATION must be a length of time, such as 10m")
	}
	return length
}

// faultSeed fixes the faults, their order and their lengths, and each writer's
// requests. How those interleave is still up to the machine.
func faultSeed(t *testing.T) uint64 {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("FAULT_SEED"), fmt.Sprint(rand.Uint32())), 10, 64)
	if err != nil {
		t.Fatal("FAULT_SEED must be a whole number")
	}
	t.Logf("FAULT_SEED=%d", seed)
	return seed
}

// A mishap is a fault that can befall one part of the system.
type mishap struct {
	part, kind   string
	inject, heal func()
}

// A victim is a program that comes back after each mishap.
type victim struct {
	*stack.Process
	mishaps []mishap
}

// startVictim runs start with a way of its own to db.
func startVictim(t *testing.T, part string, db stack.Database, start func(url string) *stack.Process) *victim {
	proxy := stack.StartProxy(t, string(db))
	v := &victim{Process: start(proxy.URL)}
	restart := func() { v.Process = start(proxy.URL) }
	// The exit codes also show that the program had not ended by itself.
	kill := func() { v.Signal(t, syscall.SIGKILL); v.Wait(t, -1) }
	v.mishaps = []mishap{
		{part, "program killed", kill, restart},
		{part, "program restarted", func() { v.stop(t) }, restart},
		{part, "program paused", func() { v.Signal(t, syscall.SIGSTOP) }, func() { v.Signal(t, syscall.SIGCONT) }},
		{part, "program cut off", proxy.Cut, proxy.Restore},
	}
	return v
}

func (v *victim) stop(t *testing.T) {
	v.Await(t, "it to handle signals", func() bool { return v.Stderr() != "" })
	v.Stop(t)
}

func clusterMishaps(t *testing.T, part string, c *stack.Cluster) []mishap {
	return []mishap{
		{part, "database killed", func() { c.Kill(t) }, func() { c.Start(t) }},
		{part, "database restarted", func() { c.Stop(t) }, func() { c.Start(t) }},
		{part, "database paused", func() { c.Pause(t) }, func() { c.Resume(t) }},
	}
}

// inflictMishaps deals from a shuffled deck, so that all get their turn, and lets
// up to three overlap. It leaves everything healed, and returns the counts by kind.
func inflictMishaps(t *testing.T, random *rand.Rand, mishaps []mishap, length time.Duration) map[string]int {
	counts := map[string]int{}
	var deck []int
	for end := time.Now().Add(length); time.Now().Before(end) && !t.Failed(); {
		time.Sleep(time.Duration(300+random.IntN(1200)) * time.Millisecond)
		if len(deck) == 0 {
			deck = random.Perm(len(mishaps))
		}
		var hand []int
		for size := 1 + random.IntN(3); len(hand) < size && len(deck) > 0; deck = deck[1:] {
			if slices.ContainsFunc(hand, func(i int) bool { return mishaps[i].part == mishaps[deck[0]].part }) {
				break
			}
			hand = append(hand, deck[0])
		}
		slices.Sort(hand) // programs come first, so some start while their database is away
		lasts := time.Duration(50+random.IntN(800)) * time.Millisecond
		if random.IntN(50) == 0 && length > time.Minute {
			lasts = 22 * time.Second // past the timeouts that take a lock from its holder
		}
		for _, i := range hand {
			mishaps[i].inject()
			counts[mishaps[i].kind]++
		}
		time.Sleep(lasts)
		for _, i := range hand {
			mishaps[i].heal()
		}
	}
	return counts
}

// load keeps six writers at up to about 270 events a second in all, until stop.
func (r *trial) load(seed uint64, replicas []*stack.Endpoint) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var writers sync.WaitGroup
	for writer := range 6 {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(1+writer)))
			for pace := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-pace {
				r.writeAtRandom(random, writer, replicas, 2*time.Second)
			}
		})
	}
	stop = func() { cancel(); writers.Wait() }
	r.t.Cleanup(stop)
	return stop
}

func TestScenario04RandomFaultsUnderLoadLoseNothing(t *testing.T) {
	t.Parallel()
	seed, length := faultSeed(t), faultDuration(t)
	graph, findings := stack.StartCluster(t, nil), stack.StartCluster(t, nil)
	r := newTrialOn(t, graph.Database(t, "graph"), findings.Database(t, "findings"))
	stack.Run(t, 0, stack.Projector, r.id.ProjectorEnv(string(r.findings), ""), "migrate")
	var (
		replicas           []*stack.Endpoint
		graphs, projectors []*victim
		mishaps            []mishap
	)
	for i := range 2 {
		grpcAddr, httpAddr := stack.ReserveAddr(t), stack.ReserveAddr(t)
		g := startVictim(t, fmt.Sprint("replica ", i), r.graph, func(url string) *stack.Process {
			return stack.Start(t, stack.GraphService, stack.Env{"GRAPH_DATABASE_URL": url, "GRAPH_TRUST_FILE": r.id.TrustFile},
				"serve", "--migrate", "--grpc-addr", grpcAddr, "--http-addr", httpAddr)
		})
		p := startVictim(t, fmt.Sprint("projector ", i), r.findings, func(url string) *stack.Process {
			return stack.Start(t, stack.Projector, r.id.ProjectorEnv(url, grpcAddr), "run", "--migrate")
		})
		replicas = append(replicas, stack.Connect(t, grpcAddr, "http://"+httpAddr))
		graphs, projectors, mishaps = append(graphs, g), append(projectors, p), slices.Concat(mishaps, g.mishaps, p.mishaps)
	}
	mishaps = slices.Concat(mishaps, clusterMishaps(t, "graph", graph), clusterMishaps(t, "findings", findings))
	everyReplicaWrites := func() {
		for i, g := range graphs {
			g.Await(t, "a write", func() bool { return r.write(replicas[i].Client(stack.GRPC, r.token), r.hosts("probe", i, 1)) == nil })
		}
	}

	everyReplicaWrites()
	finishGRPC, finishREST := r.read(stack.GRPC, 200, 20*time.Millisecond, replicas...), r.read(stack.REST, 5000, 100*time.Millisecond, replicas...)
	stop := r.load(seed, replicas)
	counts := inflictMishaps(t, rand.New(rand.NewPCG(seed, 0)), mishaps, length)
	stop()

	// One projector leaves, cleanly, and the other has to carry on alone.
	projectors[0].stop(t)
	everyReplicaWrites()
	finishGRPC()
	finishREST()

	faults := 0
	for _, n := range counts {
		faults += n
	}
	acknowledged, refused, unanswered := r.history.Writes()
	t.Logf("%d events; writes: %d acknowledged, %d refused, %d unanswered; %d faults in %s: %v",
		r.logged(), acknowledged, refused, unanswered, faults, length, counts)
	r.converges(projectors[1].Process)
}
