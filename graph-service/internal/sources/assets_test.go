package sources

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
)

var assetLines = []string{
	`{"type":"Host","key":"DB-1","criticality":"High","attributes":{"cores":16,"os":1.10,"virtual":true,"rack":"","note":null}}`,
	`{"type":"service","key":"ledger","ownership":{"ownerTeamRef":"team:a"},"depends_on":["gn:demo:host:db-1"]}`,
	`{"type":"service","key":"ledger","ownership":{"ownerTeamRef":"team:b","credentialRefs":["cred:x"]},"dependsOn":["host:db-1","host:db-2"]}`,
}

func TestAssetListGivesOneResultInEveryLayout(t *testing.T) {
	want := []contracts.Input{
		{Type: "host", Key: "db-1", Criticality: "high", Attributes: map[string]string{"cores": "16", "os": "1.10", "virtual": "true", "rack": ""}},
		{
			Type: "service", Key: "ledger", Attributes: map[string]string{}, DependsOn: []string{"host:db-1", "host:db-2"},
			Ownership: contracts.Ownership{OwnerTeamRef: "team:a", CredentialRefs: []string{"cred:x"}},
		},
	}
	for _, text := range []string{
		strings.Join(assetLines, "\n"),
		"\uFEFF\r\n" + strings.Join(assetLines, "\r\n\r\n") + "\r\n",
		"[" + strings.Join(assetLines, ",") + "]\n",
	} {
		doc := mustRead(t, []byte(text), Options{Tenant: "demo"})
		if !reflect.DeepEqual(doc.Assets, want) || len(doc.Warnings) > 0 || doc.Format+doc.Source+doc.Mode != "assetsexternalmerge" {
			t.Errorf("got %+v\nwant %+v", doc, want)
		}
	}
}

func assetFaults(t *testing.T, text string) (fields []string) {
	t.Helper()
	_, err := Read([]byte(text), Options{Tenant: "demo"})
	refusal, ok := errors.AsType[*contracts.Error](err)
	if !ok {
		t.Fatalf("got %v, want a refusal", err)
	}
	for _, fault := range refusal.Violations {
		fields = append(fields, fault.Field)
	}
	return fields
}

func TestAssetListNamesEveryFaultByLine(t *testing.T) {
	lines := []string{
		`{"kind":"host"}`,
		`{"type":"host","key":"a","attributes":{"rto":"soon","foo":[1],"Name":"x","nul":"\u0000"},"ownership":{"team":"a"}}`,
		`7`,
		`{"type":"host","key":{},"type":"host","dependsOn":["gn:other:host:a"],"tombstone":true}`,
		`{"type":"host","key":{},"dependsOn":["gn:other:host:a"]}`,
	}
	want := []string{
		"line 1: kind", "line 1: type", "line 1: key",
		"line 2: attributes.foo", "line 2: ownership.team", "line 2: attributes.Name", "line 2: attributes.nul", "line 2: attributes.rto",
		"line 3", "line 4: key", "line 4: type", "line 4: tombstone", "line 5: key", "line 5: dependsOn[0]",
	}
	for _, text := range []string{strings.Join(lines, "\n"), "[" + strings.Join(lines, ",\n") + "]"} {
		if got := assetFaults(t, text); !slices.Equal(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
	if got := assetFaults(t, strings.Repeat(`{"key":"a"}`+"\n", 500)); len(got) != contracts.MaxViolations {
		t.Errorf("got %d faults", len(got))
	}
	wantRefusal(t, []byte(assetLines[0]+"\n"+assetLines[1][:30]), Options{}, "document", "ends early, at line 2")
	wantRefusal(t, []byte("[]\n"), Options{Format: "assets"}, "document", "names no asset")
}

func TestAssetListDropsPrivateValuesAndKeepsTheAsset(t *testing.T) {
	doc := mustRead(t, []byte(`{"type":"host","key":"a","attributes":{"note":"x@example.com","password":"hunter2","os":"linux"},
		"ownership":{"ownerActorRef":"x@example.com"},"dependsOn":["host:x@example.com"]}`), Options{})
	if text := fmt.Sprint(doc); len(doc.Warnings) != 4 || strings.Contains(text, "x@") || strings.Contains(text, "hunter2") || !strings.Contains(text, "linux") {
		t.Errorf("got %s", text)
	}
	wantRefusal(t, []byte(`{"type":"host","key":"x@example.com"}`), Options{}, "line 1: key", "")
}

func assetExport(tenant string) []byte {
	id := func(key string) string { return contracts.AssetID(tenant, "host", key) }
	line := func(key string, tombstone bool, needs ...string) string {
		return contracts.Asset{
			SchemaVersion: contracts.SchemaVersion, AssetID: id(key), Type: "host", TenantID: tenant, Criticality: "unknown",
			Attributes: map[string]string{"asset_key": key}, DependsOn: needs, Tombstone: tombstone,
		}.Canonical() + "\n"
	}
	return []byte(line("a", false, id("b"), id("gone"), id("elsewhere"), "gn:"+tenant+":service:s") + line("b", false) + line("gone", true))
}

func TestExportCarriesOverToTheImportingTenant(t *testing.T) {
	doc := mustRead(t, assetExport("old"), Options{Tenant: "demo"})
	if len(doc.Assets) != 2 || doc.Skipped["tombstone"] != 1 || len(doc.Warnings) != 1 ||
		!slices.Equal(doc.Assets[0].DependsOn, []string{"host:b", "host:gone", "service:s"}) {
		t.Errorf("from another tenant: %+v", doc)
	}
	doc = mustRead(t, assetExport("demo"), Options{Tenant: "demo"})
	if needs := doc.Assets[0].DependsOn; len(doc.Warnings) > 0 || len(needs) != 4 || !slices.Contains(needs, contracts.AssetID("demo", "host", "elsewhere")) {
		t.Errorf("from the same tenant: %+v", doc)
	}
}

func FuzzAssetList(f *testing.F) {
	f.Add([]byte(strings.Join(assetLines, "\n")))
	f.Add([]byte("[" + strings.Join(assetLines, ",") + "]"))
	f.Add(assetExport("old"))
	fuzzNamedReader(f, "assets")
}

// fuzzNamedReader checks that a format yields a sound document or a contract error.
func fuzzNamedReader(f *testing.F, format string) {
	f.Fuzz(func(t *testing.T, data []byte) {
		if doc, err := Read(data, Options{Format: format, Tenant: "demo"}); err == nil {
			checkPromises(t, doc)
		} else if _, ok := errors.AsType[*contracts.Error](err); !ok {
			t.Fatalf("%T is not a contract error: %v", err, err)
		}
	})
}
