// Command consumer prints the events that are new since its last run, each checked.
// It keeps its place in ./position.json, and reads FEED_ADDR and FEED_TOKEN.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/local"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/asset-registry/asset-registry/contracts"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
)

func main() {
	var state struct {
		At    contracts.Position
		Epoch string
	}
	if saved, err := os.ReadFile("position.json"); !os.IsNotExist(err) {
		check(cmp.Or(err, json.Unmarshal(saved, &state)))
	}
	conn, err := grpc.NewClient(os.Getenv("FEED_ADDR"), grpc.WithTransportCredentials(local.NewCredentials())) // loopback only
	check(err)
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+os.Getenv("FEED_TOKEN"))
	for more := true; more; {
		req := &pb.ReadEventsRequest{ExpectedEpoch: state.Epoch}
		if !state.At.IsZero() {
			req.AfterRecordedAt, req.AfterEventId = timestamppb.New(state.At.RecordedAt), state.At.EventID
		}
		answer, err := pb.NewFeedServiceClient(conn).ReadEvents(ctx, req)
		check(err)
		page := pageOf(answer)
		state.At, err = contracts.CheckPage(state.At, state.Epoch, page)
		check(err) // a refusal: stop, and call a person
		for _, e := range page.Events {
			fmt.Println(e.Sequence, e.EventType, e.AssetID, e.PayloadJSON)
		}
		// A crash here repeats the page. For exactly once, save events and state in one transaction.
		state.Epoch, more = page.StreamEpoch, len(page.Events) > 0
		saved, err := json.Marshal(state)
		check(err)
		check(os.WriteFile("position.tmp", saved, 0o600))
		check(os.Rename("position.tmp", "position.json"))
	}
}

func pageOf(p *pb.ReadEventsResponse) contracts.Page {
	page := contracts.Page{SchemaVersion: p.SchemaVersion, StreamEpoch: p.StreamEpoch.GetValue()}
	if p.HeadEventId != nil {
		head := contracts.Cursor{RecordedAt: p.HeadRecordedAt.AsTime(), EventID: p.HeadEventId.Value}
		page.Head = contracts.Position{Cursor: head, Sequence: p.HeadSequence, ChainHash: p.HeadChainHash}
	}
	for _, e := range p.Events {
		page.Events = append(page.Events, contracts.Event{
			Sequence: e.Sequence, EventID: e.EventId, RecordedAt: e.RecordedAt.AsTime(), TenantID: e.TenantId, AssetID: e.AssetId,
			AssetType: contracts.AssetType(e.AssetType), EventType: contracts.EventType(e.EventType), Source: e.Source,
			OccurredAt: e.OccurredAt.AsTime(), ActorRef: e.ActorRef, PayloadJSON: e.PayloadJson, PayloadHash: e.PayloadHash,
			PreviousEventHash: e.PreviousEventHash, EventHash: e.EventHash, ChainHash: e.ChainHash,
		})
	}
	return page
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
