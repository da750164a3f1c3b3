package sbom_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/reader"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/sbom"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/scan"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/sourcestest"
)

type attrs = map[string]string

func sample(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/checkout.cdx.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func bom(members string) []byte {
	return []byte(`{"bomFormat":"CycloneDX","specVersion":"1.6",` + members + `}`)
}

func TestApplicationAndServicesComeWithTheirDependencies(t *testing.T) {
	want := &registry.Document{
		Format: "cyclonedx-json", Source: "scanner.sbom", Mode: "merge", Skipped: map[string]int{},
		Assets: []contracts.Input{
			{Type: "service", Key: "checkout", DependsOn: []string{"service:card gateway"},
				Attributes: attrs{"display_name": "Checkout", "version": "4.2.0", "description": "Café orders"}},
			{Type: "service", Key: "ledger", Attributes: attrs{"display_name": "ledger", "version": "2", "description": "Double-entry books"}},
			{Type: "service", Key: "card gateway", DependsOn: []string{"service:ledger"}, Attributes: attrs{"display_name": "Card Gateway"}},
		},
	}
	got := sourcestest.MustRead(t, sample(t), sources.Options{})
	if len(got.SBOMs) != 1 || got.SBOMs[0].Type != "service" || got.SBOMs[0].Key != "checkout" {
		t.Errorf("SBOMs %+v, want the application's alone", got.SBOMs)
	}
	if got.SBOMs = nil; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestOddFieldNeitherFailsNorEmptiesADocument(t *testing.T) {
	const subject = `"component":{"type":"container","name":"app:1"`
	const list = `"components":[{"name":"a","components":[{"name":"b"}]},{"name":"c"}]`
	for name, c := range map[string]struct{ members, count, warning string }{
		"newer version":     {`"specVersion":"1.12","metadata":{` + subject + `}},` + list, "3", "specVersion is not one of"},
		"numeric version":   {`"specVersion":1.5,"metadata":{` + subject + `}},` + list, "3", ""},
		"odd bomFormat":     {`"bomFormat":{},"metadata":{` + subject + `}},` + list, "3", ""},
		"tools as text":     {`"metadata":{"tools":"x",` + subject + `}},` + list, "3", "/metadata/tools, at line 1, is not an object"},
		"purl as object":    {`"metadata":{` + subject + `,"purl":{}}},` + list, "3", "/metadata/component/purl, at line 1, is not text"},
		"nulls":             {`"metadata":{"tools":null,` + subject + `,"purl":null}},"services":null,` + list, "3", ""},
		"odd component":     {`"metadata":{` + subject + `}},"components":[{"name":"a"},7,{"name":"b"}]`, "2", "/components/1, at line 1, is not an object"},
		"one component":     {`"metadata":{` + subject + `}},"components":{"name":"a"}`, "1", ""},
		"no components":     {`"metadata":{` + subject + `}},"components":[]`, "0", ""},
		"unreadable list":   {`"metadata":{` + subject + `}},"components":true`, "", "/components, at line 1"},
		"a flood of faults": {`"metadata":{` + subject + `}},"components":[` + strings.Repeat("1,", 500) + `{"name":"a"}]`, "1", "401 more warnings"},
	} {
		t.Run(name, func(t *testing.T) {
			doc := sourcestest.MustRead(t, bom(c.members), sources.Options{})
			if got := doc.Assets[0]; got.Key != "docker.io/library/app:1" || got.Attributes["component_count"] != c.count {
				t.Errorf("got %+v, want %q components", got, c.count)
			}
			// The one warning that every case has is about the tag.
			if !strings.Contains(fmt.Sprint(doc.Warnings), c.warning) || (c.warning == "" && len(doc.Warnings) != 1) {
				t.Errorf("warnings %q, want %q", doc.Warnings, c.warning)
			}
		})
	}
}

func TestRefusedValueIsNeverRepeated(t *testing.T) {
	for _, secret := range []string{"hidden@example.com", "ghp_hidden" + strings.Repeat("A", 30), "https://u:hidden@example.com"} {
		for _, members := range []string{
			`"metadata":{"component":{"type":"application","name":"a","version":"$","description":"$"}}`,
			`"metadata":{"component":{"type":"application","name":"$"}}`,
			`"metadata":{"component":{"type":"$","name":"a"}}`,
			`"metadata":{"component":{"type":"container","name":"$"}}`,
			`"metadata":{"component":{"type":"container","name":"a","version":"$","properties":[{"name":"oci:image:RepoTag","value":"$"}]}}`,
			`"services":[{"name":"$"},{"name":"a","description":"$"}]`,
			`"$":{"$":$}`,
		} {
			doc, err := sources.Read(bom(strings.ReplaceAll(members, "$", secret)), sources.Options{})
			if said := fmt.Sprintf("%+v %#v", doc, err); strings.Contains(said, "hidden") {
				t.Errorf("%s: repeated in %s", members, said)
			}
			if err == nil && !strings.Contains(fmt.Sprint(doc.Warnings), "holds") {
				t.Errorf("%s: dropped without a warning", members)
			}
		}
	}
}

func TestEntriesThatYieldNoAssetAreCounted(t *testing.T) {
	doc := sourcestest.MustRead(t, bom(`"metadata":{"component":{"type":"library","name":"a"}},
		"services":[{"version":"1","services":[{"name":"inner"}]},{"name":"desk@example.com"}]`), sources.Options{})
	want := map[string]int{"subject": 1, "service without a name": 1, "service with a refused name": 1}
	if len(doc.Assets) != 1 || !reflect.DeepEqual(doc.Skipped, want) {
		t.Errorf("got %+v, want one asset and %v", doc, want)
	}
}

// Whatever else were part of the document would keep all of it in memory while the write waits.
func TestOnlyPackagesAreBorrowedFromTheDocument(t *testing.T) {
	image := fmt.Sprintf(`"type":"container","name":"app","version":"1","purl":"pkg:oci/app@sha256:%064d","hashes":[{"alg":"SHA-256","content":"%064d"}]`, 1, 2)
	for _, data := range [][]byte{sample(t), bom(`"metadata":{"component":{` + image + `,"pedigree":{"variants":[{"type":"container","name":"app@sha256:` + strings.Repeat("3", 64) + `"}]},
		"properties":[{"name":"aquasecurity:trivy:RepoTag","value":"app:2"}]}},"components":[{"type":"operating-system","name":"debian","version":"12"}]`)} {
		claims := reader.NewClaims()
		if err := sbom.CycloneDXJSON.Read(&scan.Input{Raw: data}, reader.Options{}, claims); err != nil {
			t.Fatal(err)
		}
		doc, err := claims.Document(sbom.CycloneDXJSON)
		if err != nil {
			t.Fatal(err)
		}
		doc.SBOMs[0].Packages = nil
		want := fmt.Sprint(*doc)
		if clear(data); fmt.Sprint(*doc) != want {
			t.Errorf("got %q\nwant %q", fmt.Sprint(*doc), want)
		}
	}
}
