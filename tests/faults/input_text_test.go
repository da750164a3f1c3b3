//go:build faults

package faults

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/asset-registry/asset-registry/contracts"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/checker"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestScenario15OrderAndExportHashIgnoreTheLocale(t *testing.T) {
	const english = "LOCALE_PROVIDER icu ICU_LOCALE 'en'"
	a, b := newCalmRig(t), newCalmRig(t)
	t.Parallel()
	a.graphDB, b.findingsDB = a.database(english), b.database(english)
	const order = `SELECT string_agg(k, ' ' ORDER BY k) FROM unnest('{a_z,ab,A-b,é}'::text[]) AS k`
	a.same("the English order", stack.Value[string](t, a.graphDB, order), "a_z A-b ab é")
	a.same("the C order", stack.Value[string](t, b.graphDB, order), "A-b a_z ab é")
	a.same("answers", a.answersInOrder(), b.answersInOrder())
}

// answersInOrder records names that locales sort differently, and returns every answer that has an order.
func (r *calmRig) answersInOrder() map[string]any {
	r.serve()
	user, keys := r.user(stack.GRPC), []string{"a_z", "ab", "A-b", "é"}
	for _, scope := range []string{"a_z", "a-b", "ab"} {
		req := &pb.RecordAssetsRequest{Scope: scope, ObservedAt: timestamppb.New(time.Unix(1e9, 0))}
		for _, key := range keys {
			host := r.host(key, "winner", scope, "a_z", "1", "ab", "2", "a1", "3")
			req.Assets = append(req.Assets, host, &pb.AssetInput{Type: "service", Key: key, DependsOn: []string{"host:" + key, "host:" + scope}})
		}
		user.Record(req).Must(r.t)
	}
	r.holds(nil)
	r.same("the tie's winner", user.Get(&pb.GetAssetRequest{AssetId: "host:é"}).Must(r.t).GetAsset().GetAttributes()["winner"], "a-b")
	byID, found := r.walkAssets(user, &pb.QueryAssetsRequest{Limit: 1, Ordering: "assetId"}), r.walkAssets(user, &pb.QueryAssetsRequest{Query: "É"})
	r.same("assets", len(byID), 8)
	r.same("ids in byte order", slices.IsSorted(byID), true)
	r.same("assets found by É", len(found), 2)
	return map[string]any{
		"by id": byID, "found": found, "by type": r.walkAssets(user, &pb.QueryAssetsRequest{Limit: 1}),
		"walk":   user.Walk(&pb.WalkDependenciesRequest{AssetId: "service:é"}).Must(r.t),
		"export": user.Export(&pb.ExportAssetsRequest{}).Must(r.t).Summary.GetContentSha256(),
		"replay": r.projector("events", "--tenant", "t").Stdout(),
	}
}

// An awkwardText is spelt one way in protobuf and URLs, and another in JSON.
type awkwardText struct {
	raw, json string
	valid     bool
}

var awkwardTexts = []awkwardText{
	{"\x00", `\u0000`, false}, {"\xed\xa0\x80", `\ud800`, false}, {"\xff", "\xff", false},
	{"<>&", "<>&", true}, {"\u2028", "\u2028", true}, {"\u2028", `\u2028`, true},
}

// awkwardRequests puts text in each field in turn.
func awkwardRequests(text string) map[string]*pb.RecordAssetsRequest {
	requests := map[string]*pb.RecordAssetsRequest{}
	in := func(field string) *pb.AssetInput {
		asset := &pb.AssetInput{Type: "host", Attributes: map[string]string{}, Ownership: &pb.Ownership{}}
		requests[field] = &pb.RecordAssetsRequest{Assets: []*pb.AssetInput{asset}}
		return asset
	}
	for _, field := range []string{"source", "scope", "mode"} {
		in(field)
	}
	requests["source"].Source, requests["scope"].Scope, requests["mode"].Mode = text, text, text
	in("type").Type, in("key").Key, in("criticality").Criticality = text, text, text
	in("name").Attributes[text], in("value").Attributes["note"] = "v", text
	in("actor").Ownership.OwnerActorRef, in("team").Ownership.OwnerTeamRef = "actor:"+text, "team:"+text
	in("credential").Ownership.CredentialRefs, in("dependency").DependsOn = []string{"cred:" + text}, []string{"host:" + text}
	return requests
}

func TestScenario17AwkwardTextIsRefusedOrMirroredAndSparesItsNeighbours(t *testing.T) {
	r, history := startCalmRig(t), &checker.History{}
	kept := map[string]string{} // the text that each mark's payload must hold
	for i, text := range awkwardTexts {
		for _, via := range bothTransports {
			for field, req := range awkwardRequests("a" + strings.Repeat("~", len(text.raw)) + "z") {
				mark := fmt.Sprint(via, "-", field, "-", i)
				req.Assets[0].Key += mark
				req.Assets[0].Attributes["mark"] = mark
				accepted := r.recordAmongOthers(history, mark, func() bool { return r.recordAwkward(via, req, text) })
				r.same(mark+" accepted", accepted, text.valid && slices.Contains([]string{"key", "value", "dependency"}, field))
				if accepted {
					kept[mark] = "a" + text.raw + "z"
				}
			}
		}
	}
	r.holds(history)
	for mark, text := range kept {
		const rows = `findings.asset_registry_events WHERE payload_json::json #>> '{attributes,mark}' = $1 AND strpos(payload_json, $2) > 0`
		r.same("mirrored copies of "+mark, r.count(r.findingsDB, rows, mark, text), 1)
	}
}

func TestScenario17BadTextInAReadIsRefused(t *testing.T) {
	r := startCalmRig(t)
	for _, text := range awkwardTexts {
		for _, target := range []string{"assets?query=", "assets?cursor=", "assets?type=", "assets/host:", "history?assetId=host:", "impact?component="} {
			if target += url.QueryEscape("a" + text.raw + "z"); !text.valid {
				r.refused(target, r.user(stack.REST).HTTP(http.MethodGet, "/graph/"+target, nil).Err, contracts.CodeValidationFailed)
			}
		}
	}
}

// recordAmongOthers runs write beside a good write, which must succeed.
func (r *calmRig) recordAmongOthers(history *checker.History, mark string, write func() bool) (accepted bool) {
	user, good := r.user(stack.GRPC), "beside-"+mark
	var neighbour sync.WaitGroup
	var err error
	neighbour.Go(func() {
		err = user.Record(&pb.RecordAssetsRequest{Assets: []*pb.AssetInput{r.host(good, "mark", good)}}).Err
	})
	if accepted = write(); accepted {
		history.Acknowledged(mark)
	} else {
		history.Refused(mark)
	}
	neighbour.Wait()
	r.must(err)
	history.Acknowledged(good)
	return accepted
}

// recordAwkward swaps text for the request's tildes after encoding, since no encoder
// would write it. It reports whether the write was accepted; the only other answer allowed is 400.
func (r *calmRig) recordAwkward(via stack.Transport, req *pb.RecordAssetsRequest, text awkwardText) bool {
	user, tildes := r.user(via), []byte("a"+strings.Repeat("~", len(text.raw))+"z")
	if via == stack.REST {
		body, err := protojson.Marshal(req)
		r.must(err)
		err = user.HTTP(http.MethodPost, "/graph/assets", bytes.Replace(body, tildes, []byte("a"+text.json+"z"), 1)).Err
		if f, ok := errors.AsType[*stack.Failure](err); ok && f.HTTPStatus == http.StatusBadRequest {
			return false
		}
		r.must(err)
		return true
	}
	body, err := proto.Marshal(req)
	r.must(err)
	var verbatim emptypb.Empty
	verbatim.ProtoReflect().SetUnknown(bytes.Replace(body, tildes, []byte("a"+text.raw+"z"), 1))
	ctx := metadata.AppendToOutgoingContext(r.t.Context(), "authorization", "Bearer "+user.Token)
	err = r.Conn.Invoke(ctx, pb.IndexService_RecordAssets_FullMethodName, &verbatim, &pb.WriteResponse{})
	if status.Code(err) == codes.InvalidArgument {
		return false
	}
	r.must(err)
	return true
}
