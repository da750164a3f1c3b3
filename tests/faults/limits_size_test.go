//go:build faults

package faults

import (
	"crypto/sha256"
	"fmt"
	"sort"
	"strings"
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestScenario18AnAssetAtTheLimitIsServedAndOneByteMoreIsRefused(t *testing.T) {
	r := startCalmRig(t)
	user := r.user(stack.GRPC)
	r.record(r.host("large", r.ballast(64)...))
	pad := func(letter string, n int, dryRun bool) error {
		asset := r.host("large", "pad_a", strings.Repeat(letter, n/2), "pad_b", strings.Repeat(letter, n-n/2))
		return user.Record(&pb.RecordAssetsRequest{DryRun: dryRun, Assets: []*pb.AssetInput{asset}}).Err
	}
	tooMany := sort.Search(8192, func(n int) bool { return pad("a", n, true) != nil })
	for letter := range strings.SplitSeq("abcdefghijklmnopq", "") { // over 4 MiB of history
		r.must(pad(letter, tooMany-1, false))
	}
	r.same("bytes of claims", stack.Value[int](t, r.graphDB, "SELECT octet_length(claims_json) FROM graph.assets"), 256<<10)
	r.refused("one byte more", pad("a", tooMany, false), contracts.CodeTooLarge)

	log := r.graphDB.Events(t, "graph")
	r.same("events", len(log), 18)
	r.sameAsLog("the feed", r.walkFeed(stack.GRPC, 5000), log)
	r.sameAsLog("the history", r.walkHistory(user, 5000), log)
	detail := user.Get(&pb.GetAssetRequest{AssetId: "host:large", IncludeClaims: true, IncludeLineage: true}).Must(t)
	r.same("attributes", len(detail.GetAsset().GetAttributes()), 64+3)
	r.same("deleted", user.Delete("host:large").Must(t).GetTombstoned(), int32(1))
	r.holds(nil)
}

func TestScenario18TheLongestIDsAndALargeExportFitADefaultClient(t *testing.T) {
	r := startCalmRig(t)
	user := r.Client(stack.GRPC, r.id.TenantToken(t, strings.Repeat("t", 63)))
	req := &pb.RecordAssetsRequest{Source: strings.Repeat("s", 64), Scope: strings.Repeat("c", 63), Assets: r.hosts(5000, "%0512d")}
	for _, asset := range req.GetAssets() {
		asset.Type = "integration"
	}
	r.same("results", len(user.Record(req).Must(t).GetResults()), 5000)
	r.refused("a longer key", user.Record(&pb.RecordAssetsRequest{Assets: r.hosts(1, "%0513d")}).Err, contracts.CodeValidationFailed)
	r.refused("too many assets", user.Record(&pb.RecordAssetsRequest{Assets: r.hosts(10001, "%d")}).Err, contracts.CodeTooLarge)

	log := r.graphDB.Events(t, "graph")
	r.same("events", len(log), 5000)
	r.sameAsLog("the feed", r.walkFeed(stack.GRPC, 5000), log)
	r.sameAsLog("the history", r.walkHistory(user, 5000), log)
	r.same("assets", len(r.walkAssets(user, &pb.QueryAssetsRequest{Limit: 500, IncludeLineage: true})), 5000)
	export := user.Export(&pb.ExportAssetsRequest{}).Must(t)
	r.same("the export is over 4 MiB", len(export.Body) > 4<<20, true)
	r.same("exported assets", strings.Count(export.Body, "\n"), 5000)
	r.same("the export's hash", export.Summary.GetContentSha256(), fmt.Sprintf("%x", sha256.Sum256([]byte(export.Body))))
	r.holds(nil)
}
