package sources

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	integrationsYAML = "Integrations:\n- ID: gh\n  provider: github\n  credential_ref: cred:gh\n  owner: platform\n  Criticality: HIGH\n  dependsOn: api\n  attributes: {baseUrl: x}\n  onwer: hunter2\n"
	pluginsYAML      = "base: &b {owner: team:a, version: 2}\nplugins:\n- <<: *b\n  id: p\n  version: 1.10\n"
	backstageYAML    = "kind: component\nmetadata: {name: a}\nspec: {owner: \"user:hunter2\", dependsOn: \"resource:default/db\"}\n---\n# none\n---\nkind: Resource\nmetadata: {name: db}\nspec: {owner: \"group:default/data\"}\n---\nkind: User\nmetadata: {name: hunter2}\n"
)

func TestCataloguesAreReadHoweverSaved(t *testing.T) {
	for text, facts := range map[string][]string{
		integrationsYAML: {"integrations.profile", "base_url:x credential_ref:cred:gh provider:github", "team:platform [cred:gh]} high [service:api]", "line 9: the key onwer"},
		pluginsYAML:      {"plugin.catalog", "version:1.10", "team:a"},
		backstageYAML:    {"catalog.backstage", "[service:db]", "team:data", "line 3: the owner was dropped", "user:1"},
	} {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{text, wide, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			wantManifestFacts(t, mustRead(t, []byte(saved), Options{}), facts...)
		}
	}
}

func TestBadYAMLIsRefusedWithoutQuotingIt(t *testing.T) {
	bomb := "plugins: &a0 [x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("k%d: &a%d [*a%[1]d, *a%[1]d]\n", i, i+1)
	}
	for text, cause := range map[string]string{
		bomb:                                    "aliases that expand",
		"plugins: &a [*a]":                      "nested more than",
		"plugins: " + strings.Repeat("[", 2e4):  "nested more than",
		"plugins: " + strings.Repeat("a,", 3e5): "send it as JSON",
		"plugins: *hunter2":                     "without an anchor",
		"plugins:\n- id: a\n  b: c: hunter2":    "near line 3",
		"plugins:\n- version: 1":                "id is required, at line 2",
		"kind: Resource\nkind: Resource":        "run together",
	} {
		if _, err := Read([]byte(text), Options{}); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

// forManifestCorpus checks each file of one folder of CORPUS_DIR, and that no secret or person in it gets out.
func forManifestCorpus(t *testing.T, folder string, check func(*testing.T, []byte, json.RawMessage)) {
	dir := os.Getenv("CORPUS_DIR")
	if dir == "" {
		t.Skip("CORPUS_DIR is not set")
	}
	var expected map[string]json.RawMessage
	if index, err := os.ReadFile(filepath.Join(dir, "expected.json")); err != nil || json.Unmarshal(index, &expected) != nil {
		t.Fatalf("cannot read expected.json: %v", err)
	}
	forbidden := regexp.MustCompile(`(?i)superSecret|cudatools|breanna|@(?:acme|partner|example)\.`)
	for name, facts := range expected {
		if !strings.HasPrefix(name, folder) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			if leak := forbidden.FindString(fmt.Sprint(Read(data, podOptions))); leak != "" {
				t.Errorf("%s got out", leak)
			}
			check(t, data, facts)
		})
	}
}

func TestBackstageCorpusYieldsItsFacts(t *testing.T) {
	forManifestCorpus(t, "backstage/", func(t *testing.T, data []byte, expected json.RawMessage) {
		var rows []struct {
			Kind, Name, Type, Owner string
			DependsOn               []string
		}
		if err := json.Unmarshal(expected, &rows); err != nil {
			t.Fatal(err)
		}
		var got, want []string
		seen := map[string]bool{}
		for _, r := range rows {
			if key := strings.ToLower(r.Name); slices.Contains([]string{"Component", "Resource", "Plugin"}, r.Kind) && r.Type != "library" && !seen[key] {
				seen[key] = true
				slices.Sort(r.DependsOn)
				want = append(want, strings.NewReplacer("group:", "", "component:", "service:").Replace(fmt.Sprintln(key, r.Owner, r.DependsOn)))
			}
		}
		if want == nil {
			wantRefusal(t, data, Options{}, "document", "no Component or Resource")
			return
		}
		for _, a := range mustRead(t, data, Options{}).Assets {
			got = append(got, fmt.Sprintln(a.Key, strings.TrimPrefix(a.Ownership.OwnerTeamRef, "team:"), a.DependsOn))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	})
}

func fuzzManifests(f *testing.F, format, seed string) {
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		if doc, err := Read(data, Options{Format: format, Scope: "a"}); err == nil {
			checkPromises(t, doc)
		}
	})
}

func FuzzIntegrations(f *testing.F) { fuzzManifests(f, "integrations", integrationsYAML) }
func FuzzPlugins(f *testing.F)      { fuzzManifests(f, "plugins", pluginsYAML) }
func FuzzBackstage(f *testing.F)    { fuzzManifests(f, "backstage", backstageYAML) }

func TestCataloguesMayBeJSON(t *testing.T) {
	for text, fact := range map[string]string{
		`{"integrations":[{"id":"a","provider":"p"}]}`:            "provider:p",
		`{"plugins":[{"id":"a","version":1.10}]}`:                 "version:1.10",
		`[{"kind":"Resource","metadata":{"name":"a"},"spec":{}}]`: "service a",
	} {
		wantManifestFacts(t, mustRead(t, []byte(text), Options{}), fact)
	}
}
