package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/asset-registry/asset-registry/contracts"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestErrorsAreTheSameOverBothTransports(t *testing.T) {
	r := sharedRegistry(t)
	u := r.newUser(t, stack.GRPC)
	u.record(t, host("a"))
	feedToken, tooMany := r.id.FeedToken(t), hosts("h", 10_001)
	for code, call := range map[contracts.Code]func(stack.Client) error{
		contracts.CodeValidationFailed: func(c stack.Client) error { return c.Export(&pb.ExportAssetsRequest{Format: "xml"}).Err },
		contracts.CodeUnauthenticated:  func(c stack.Client) error { c.Token = ""; return c.Delete("host:a").Err },
		contracts.CodeForbidden:        func(c stack.Client) error { return c.Feed(&pb.ReadEventsRequest{}).Err },
		contracts.CodeNotFound:         func(c stack.Client) error { return c.Delete("host:absent").Err },
		contracts.CodeMassRemoval:      func(c stack.Client) error { return c.Record(&pb.RecordAssetsRequest{Mode: "snapshot"}).Err },
		contracts.CodeTooLarge:         func(c stack.Client) error { return c.Record(&pb.RecordAssetsRequest{Assets: tooMany}).Err },
		contracts.CodeEpochDiverged: func(c stack.Client) error {
			c.Token = feedToken
			return c.Feed(&pb.ReadEventsRequest{ExpectedEpoch: foreignEpoch}).Err
		},
	} {
		overGRPC := refused(t, "gRPC", call(r.Client(stack.GRPC, u.Token)), code)
		overREST := refused(t, "REST", call(r.Client(stack.REST, u.Token)), code)
		equal(t, string(code), overREST.Body, overGRPC.Body)

		var body map[string]json.RawMessage
		must(t, json.Unmarshal([]byte(overREST.Raw), &body))
		equal(t, "fields", slices.Sorted(maps.Keys(body)), []string{"code", "message", "metadata", "violations"})
		equal(t, "openings of violations and metadata", string(body["violations"][:1])+string(body["metadata"][:1]), "[{")
	}
	equal(t, "events", len(u.events(t)), 1)
}

func TestUnknownRouteIs404AndWrongMethodIs405(t *testing.T) {
	u := sharedRegistry(t).newUser(t, stack.REST)
	for _, path := range []string{"/", "/graph", "/graph/asset-registry", "/graph/history/1"} {
		refused(t, path, u.HTTP(http.MethodGet, path, nil).Err, contracts.CodeNotFound)
	}
	for path, method := range map[string]string{
		"/graph/assets": http.MethodPut, "/graph/assets/host:a": http.MethodPatch, "/graph/history": http.MethodPost,
		"/graph/index": http.MethodGet, "/graph/asset-registry/events": http.MethodPost,
	} {
		err := u.HTTP(method, path, nil).Err
		if f, ok := errors.AsType[*stack.Failure](err); !ok || f.HTTPStatus != http.StatusMethodNotAllowed || f.Body.Code != contracts.CodeNotFound {
			t.Errorf("%s %s: got %v, want 405", method, path, err)
		}
	}
}

func TestUnknownOrUnreadableParametersAndFieldsAreRefusedByName(t *testing.T) {
	r := sharedRegistry(t)
	u := r.newUser(t, stack.REST)
	u.record(t, host("a"))
	invalid(t, r.feed(t, stack.REST).HTTP(http.MethodGet, "/graph/asset-registry/events?expectedEpoc="+foreignEpoch, nil).Err, "expectedEpoc")
	for _, c := range []struct{ request, body, fields string }{
		{"GET /graph/assets?tpye=host&lmit=1", "", "tpye lmit"},
		{"GET /graph/assets?limit=many&asOf=yesterday&includeLineage=perhaps", "", "limit asOf includeLineage"},
		{"GET /graph/assets/host:a?includeClaim=true", "", "includeClaim"},
		{"GET /graph/history?after=1", "", "after"},
		{"DELETE /graph/assets/host:a?dryRun=true", "", "dryRun"},
		{"POST /graph/index?dryrn=true", string(sbom(t)), "dryrn"},
		{"POST /graph/assets?dryRun=true", `{"assets": [{"type": "host", "key": "b"}]}`, "dryRun"},
		{"POST /graph/assets", `{"dryRn": true, "assets": [{"type": "host", "key": "b", "owner": "x"}]}`, "dryRn assets[0].owner"},
		{"POST /graph/assets/query", `{"types": ["host"]}`, "types"},
		{"POST /graph/assets/export", `{"formatt": "json"}`, "formatt"},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		invalid(t, u.HTTP(method, target, []byte(c.body)).Err, strings.Fields(c.fields)...)
	}
	for _, body := range []string{`{"assets": [`, `[]`, `{} {}`, `{"assets": [{"type": "host", "key": "` + "\xff" + `"}]}`} {
		refused(t, body, u.HTTP(http.MethodPost, "/graph/assets", []byte(body)).Err, contracts.CodeValidationFailed)
	}
	equal(t, "events", len(u.events(t)), 1)
}

func TestRefusalListsEveryFaultAndRepeatsNoValue(t *testing.T) {
	r := sharedRegistry(t)
	const mark = "quokka" // in every refused value
	r.overBoth(t, func(t *testing.T, u user) {
		f := invalid(t, u.Record(&pb.RecordAssetsRequest{
			Source: mark + "!", Mode: mark, ObservedAt: timestamppb.New(time.Now().Add(time.Hour)),
			Assets: list(
				host("sound"),
				&pb.AssetInput{Type: mark, Key: "b", Criticality: mark},
				host(mark+"@example.com", "password", mark, "site", "https://me:"+mark+"@example.com/", "note", mark+"\x00"),
				&pb.AssetInput{Type: "host", Key: "d", Ownership: &pb.Ownership{OwnerTeamRef: mark}, DependsOn: []string{"gn:" + mark + ":host:x"}},
			),
		}).Err, "source", "mode", "observedAt", "assets[1].type", "assets[1].criticality", "assets[2].key",
			"assets[2].attributes.password", "assets[2].attributes.site", "assets[2].attributes.note",
			"assets[3].ownership.ownerTeamRef", "assets[3].dependsOn[0]")
		said := f.Raw
		said += invalid(t, u.Query(&pb.QueryAssetsRequest{Ordering: mark, Limit: 501}).Err, "ordering", "limit").Raw
		said += invalid(t, u.Query(&pb.QueryAssetsRequest{Cursor: mark}).Err, "cursor").Raw
		said += invalid(t, u.History(&pb.ListHistoryRequest{AssetId: mark, Limit: 5001}).Err, "assetId", "limit").Raw
		said += invalid(t, u.HTTP(http.MethodGet, "/graph/assets?limit="+mark, nil).Err, "limit").Raw
		said += invalid(t, u.HTTP(http.MethodPost, "/graph/assets", []byte(`{"observedAt": "`+mark+`"}`)).Err, "observedAt").Raw
		if said += r.Stderr(); strings.Contains(said, mark) {
			t.Errorf("an error or the log repeats a refused value:\n%s", said)
		}
		f = refused(t, "150 faults", u.Record(&pb.RecordAssetsRequest{Assets: hosts("h", 150, "Bad Name", "x")}).Err, contracts.CodeValidationFailed)
		equal(t, "faults listed", len(f.Body.Violations), 100)
		equal(t, "events", len(u.events(t)), 0)
	})
}

func TestRecordOver16MiBIsTooLarge(t *testing.T) {
	r := sharedRegistry(t)
	u := r.newUser(t, stack.GRPC)
	refused(t, "gRPC", u.Record(&pb.RecordAssetsRequest{Assets: hosts("h", 85, bulk(50)...)}).Err, contracts.CodeTooLarge)
	body := append(bytes.Repeat([]byte(" "), 16<<20), `{"assets": [{"type": "host", "key": "a"}]}`...)
	refused(t, "REST", u.HTTP(http.MethodPost, "/graph/assets", body).Err, contracts.CodeTooLarge)
	equal(t, "events", len(u.events(t)), 0)
}

func TestDocumentOver128MiBUnpackedIsTooLarge(t *testing.T) {
	u := sharedRegistry(t).newUser(t, stack.REST)
	// Gzip members may follow one another, so the test never holds the whole document.
	padding := bytes.Repeat(gzipped(t, bytes.Repeat([]byte(" "), 1<<20)), 128)
	refused(t, "index", u.Index(&pb.IndexOptions{}, append(gzipped(t, sbom(t)), padding...)).Err, contracts.CodeTooLarge)
	equal(t, "events", len(u.events(t)), 0)
}
