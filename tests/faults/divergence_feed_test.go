//go:build faults

package faults

import (
	"testing"

	"google.golang.org/protobuf/proto"

	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestScenario12EachUntrustworthyFeedGetsItsRefusal(t *testing.T) {
	cluster := undisturbedCluster(t)
	m := newMirroredLog(t, unusedDatabase(t, cluster), unusedDatabase(t, cluster))
	m.write(t, "mirrored-1", "mirrored-2")
	m.catchUp(t)
	m.write(t, "next-1", "next-2", "next-3", "next-4")
	feed := m.graph.Client(stack.GRPC, m.id.FeedToken(t))
	whole := feed.Feed(&pb.ReadEventsRequest{}).Must(t)

	// serving gives a stand-in whose page after the checkpoint has these sequences of the real log.
	type page = *pb.ReadEventsResponse
	serving := func(damage func(page), sequences ...int) stack.Env {
		answer := proto.CloneOf(whole)
		events := answer.GetEvents()
		answer.Events = nil
		for _, sequence := range sequences {
			answer.Events = append(answer.Events, events[sequence-1])
		}
		damage(answer)
		return m.id.ProjectorEnv(string(m.mirror), stack.StartFeed(t, func(req *pb.ReadEventsRequest) (page, error) {
			if req.GetAfterEventId() == events[1].GetEventId() {
				return answer, nil
			}
			result := feed.Feed(req)
			return result.Value, result.Err
		}))
	}
	intact := func(page) {}
	garbage := func(p page) {
		p.Reset()
		p.ProtoReflect().SetUnknown([]byte("<html>Bad Gateway</html>"))
	}
	for _, c := range []struct {
		name, reason, fact string
		env                stack.Env
	}{
		{"swapped", "PAGE_OUT_OF_ORDER", "sequence 5", serving(intact, 3, 5, 4, 6)},
		{"swapped at the start", "PAGE_OUT_OF_ORDER", "sequence 3", serving(intact, 4, 3, 5, 6)},
		{"repeated", "PAGE_OUT_OF_ORDER", "sequence 4", serving(intact, 3, 4, 4, 5, 6)},
		{"repeated from the page before", "PAGE_OUT_OF_ORDER", "sequence 2", serving(intact, 2, 3, 4, 5, 6)},
		{"missing", "PAGE_OUT_OF_ORDER", "sequence 5", serving(intact, 3, 5, 6)},
		{"missing at the start", "HISTORY_DIVERGED", "sequence 4", serving(intact, 4, 5, 6)},
		{"all missing", "HISTORY_DIVERGED", "sequence 6", serving(intact)},
		{"unknown asset type", "PAGE_MALFORMED", "assetType", serving(func(p page) { p.Events[1].AssetType = "printer" }, 3, 4)},
		{"unknown event type", "PAGE_MALFORMED", "eventType", serving(func(p page) { p.Events[1].EventType = "asset.moved" }, 3, 4)},
		{"garbage", "PAGE_MALFORMED", "not a feed page", serving(garbage)},
		{"no feed", "ROUTE_ABSENT", "Unimplemented", m.id.ProjectorEnv(string(m.mirror), stack.StartFeed(t, nil))},
		{"wrong key", "IDENTITY_REFUSED", "Unauthenticated", stack.NewIdentity(t).ProjectorEnv(string(m.mirror), m.graph.GRPCAddr)},
	} {
		t.Run(c.name, func(t *testing.T) { m.refusesTwice(t, c.env, c.reason, c.fact) })
	}

	// The stand-in itself is not what was refused.
	stack.Run(t, 0, stack.Projector, serving(intact, 3, 4, 5, 6), "run", "--once")
	if got := len(m.mirror.Events(t, "findings")); got != 6 {
		t.Fatalf("the mirror has %d events, want 6", got)
	}
	m.holds(t)
}

func TestScenario12ADroppedFeedStateIsRefusedAndNotMadeAnew(t *testing.T) {
	cluster := undisturbedCluster(t)
	m := newMirroredLog(t, unusedDatabase(t, cluster), unusedDatabase(t, cluster))
	m.write(t, "mirrored-1", "mirrored-2")
	projector := m.follow(t)

	m.mirror.Exec(t, "DROP TABLE findings.asset_registry_feed_state")
	rows := m.mirrorRows(t)
	m.write(t, "next-1")
	words := []string{"SCHEMA_MISSING", "asset_registry_feed_state"}
	m.awaitRefusal(t, projector, rows, words...)
	m.refusesTwice(t, m.env(), words...)
	m.awaitRefusal(t, stack.Start(t, stack.Projector, m.env(), "run", "--migrate"), rows, words...)
}
