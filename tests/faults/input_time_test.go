//go:build faults

package faults

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestScenario06CursorsRiseAndWritesApplyWhenTheClockStepsBack(t *testing.T) {
	r := newCalmRig(t)
	t.Parallel()
	setClock := r.takeClock()
	r.serve()
	user, start := r.user(stack.GRPC), time.Now().Add(-time.Minute).Truncate(time.Second)

	// Four events fill the microseconds before start, so the burst fills the millisecond after it.
	setClock(start.Add(-4 * time.Microsecond))
	user.Record(&pb.RecordAssetsRequest{Mode: "snapshot", Assets: r.hosts(3, "old-%d")}).Must(t)
	user.Delete("host:old-0").Must(t)
	setClock(start.Add(-time.Hour))
	r.same("created", r.record(r.hosts(1000, "burst-%d")...).GetCreated(), int32(1000))
	r.same("restored", r.record(r.host("old-0")).GetRestored(), int32(1))
	r.same("updated", r.record(r.host("old-1", "location", "Oslo")).GetUpdated(), int32(1))
	r.same("deleted", user.Delete("host:old-2").Must(t).GetTombstoned(), int32(1))

	log := r.graphDB.Events(t, "graph")
	r.same("events", len(log), 1007)
	for i, e := range log {
		if want := start.Add(time.Duration(i-4) * time.Microsecond); e.Sequence != int64(i+1) || !e.RecordedAt.Equal(want) {
			t.Fatalf("event %d has sequence %d and was recorded at %v, want %v", i+1, e.Sequence, e.RecordedAt, want)
		}
	}
	for _, limit := range []int32{1, 2, 7, 5000} {
		r.sameAsLog(fmt.Sprint("the feed by ", limit), r.walkFeed(stack.GRPC, limit), log)
	}
	r.sameAsLog("the feed over REST", r.walkFeed(stack.REST, 7), log)
	r.sameAsLog("the history", r.walkHistory(user, 7), log)
	r.holds(nil)
}

func TestScenario07ResumingSkipsAndRepeatsNothingInAnyTimeZone(t *testing.T) {
	t.Setenv("TZ", "America/St_Johns") // for the programs
	r := newCalmRig(t)
	setClock := r.takeClock()
	r.configure(r.graphDB, "timezone = 'Asia/Kathmandu'")
	r.configure(r.findingsDB, "timezone = 'Pacific/Chatham'")
	r.serve()

	for i, micros := range []int{0, 120000, 999999} {
		now := time.Date(2025, time.March, 1, 23, 59, 59, micros*1000, time.UTC)
		setClock(now)
		body := fmt.Sprintf(`{"observedAt": "2025-03-01T05:00:00.123456789+05:30", "assets": [{"type": "host", "key": "a%d"}]}`, i)
		r.user(stack.REST).HTTP(http.MethodPost, "/graph/assets", []byte(body)).Must(t)
		r.holds(nil) // so the projector resumes from this very time
		observed := time.Date(2025, time.February, 28, 23, 30, 0, 123456789, time.UTC)
		r.user(stack.GRPC).Record(&pb.RecordAssetsRequest{ObservedAt: timestamppb.New(observed), Assets: r.hosts(1, fmt.Sprint("b", i, "-%d"))}).Must(t)
		r.same("recordedAt", r.graphDB.Events(t, "graph")[2*i].RecordedAt, now)
	}

	log := r.graphDB.Events(t, "graph")
	for i, e := range log {
		r.same("occurredAt", e.OccurredAt.Format(time.RFC3339Nano), "2025-02-28T23:30:00.123456Z")
		for _, via := range bothTransports {
			page := r.Client(via, r.id.FeedToken(t)).Feed(&pb.ReadEventsRequest{AfterRecordedAt: timestamppb.New(e.RecordedAt), AfterEventId: e.EventID})
			r.sameAsLog("the feed over "+string(via), page.Must(t).GetEvents(), log[i+1:])
		}
		for _, minutes := range []int{0, 330, -480, 840} {
			for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.000000Z07:00", "2006-01-02T15:04:05.000000000-07:00"} {
				after := e.RecordedAt.In(time.FixedZone("", 60*minutes)).Format(layout)
				r.sameAsLog("the feed after "+after, r.feedAfter(after, e.EventID), log[i+1:])
			}
		}
	}
	r.holds(nil)
}

// feedAfter resumes over REST, with the time spelt as given.
func (r *calmRig) feedAfter(recordedAt, eventID string) []*pb.Event {
	query := url.Values{"afterRecordedAt": {recordedAt}, "afterEventId": {eventID}}
	answer := r.Client(stack.REST, r.id.FeedToken(r.t)).HTTP(http.MethodGet, "/graph/asset-registry/events?"+query.Encode(), nil)
	var page pb.ReadEventsResponse
	r.must(protojson.Unmarshal(answer.Must(r.t).Body, &page))
	return page.GetEvents()
}
