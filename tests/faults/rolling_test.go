//go:build faults

package faults

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestARollingRestartUnderLoadLosesNoAcknowledgedWrite(t *testing.T) {
	r := newTrial(t)
	var replicas []*stack.Graph
	start := func(grpcAddr, httpAddr string) *stack.Graph {
		return stack.StartGraph(t, r.id, string(r.graph), "--grpc-addr", grpcAddr, "--http-addr", httpAddr)
	}
	for range 2 {
		replicas = append(replicas, start(stack.ReserveAddr(t), stack.ReserveAddr(t)))
	}
	endpoints := []*stack.Endpoint{replicas[0].Endpoint, replicas[1].Endpoint}
	projector := r.project(string(r.findings), endpoints[0])

	// Like a load balancer, a writer moves to the other replica when one fails it.
	var (
		writers sync.WaitGroup
		done    atomic.Bool
	)
	stop := func() { done.Store(true); writers.Wait() }
	defer stop()
	for writer := range 8 {
		writers.Go(func() {
			via := []stack.Transport{stack.GRPC, stack.REST}[writer/4]
			for n, turn := 0, writer; n < 20_000 && !done.Load(); n++ {
				if r.write(endpoints[turn%2].Client(via, r.token), r.hosts(fmt.Sprint("writer", writer), n, 1)) != nil {
					turn++
				}
			}
		})
	}
	progress := func() {
		from := r.logged()
		projector.Await(t, "more writes", func() bool { return r.logged() > from+100 })
	}
	for turn := range 4 {
		progress()
		old := replicas[turn%2]
		old.Stop(t)
		progress()
		replicas[turn%2] = start(old.GRPCAddr, strings.TrimPrefix(old.URL, "http://"))
	}
	stop()
	r.converges(projector)
	acknowledged, _, unanswered := r.history.Writes()
	t.Logf("%d writes acknowledged and %d unanswered over 4 restarts", acknowledged, unanswered)
}
