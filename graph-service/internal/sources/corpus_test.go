package sources

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
)

// corpusFacts is an SBOM's entry in expected.json.
type corpusFacts struct {
	Format, Wrapper          string
	SubjectKind, SubjectType string
	Name, Version            string
	RepoTags, Services       []string
	Digests                  []struct{ Digest, Label string }
	Components               int
}

// TestCorpusYieldsItsFacts reads the real documents in CORPUS_DIR. One in a
// format that has no reader must be refused, not misread.
func TestCorpusYieldsItsFacts(t *testing.T) {
	dir := os.Getenv("CORPUS_DIR")
	if dir == "" {
		t.Skip("CORPUS_DIR is not set")
	}
	index, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var expected map[string]json.RawMessage
	if err := json.Unmarshal(index, &expected); err != nil || len(expected) == 0 {
		t.Fatalf("expected.json: %d entries, error %v", len(expected), err)
	}
	for name, entry := range expected {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			var facts corpusFacts
			if strings.HasPrefix(name, "sbom/") {
				if err := json.Unmarshal(entry, &facts); err != nil {
					t.Fatal(err)
				}
			}
			if facts.Format != "cyclonedx-json" || facts.Wrapper != "" {
				wantRefusal(t, data, Options{}, "document", "unknown format")
				return
			}
			doc := mustRead(t, data, Options{})
			t.Logf("%v\n%q", doc.Assets, doc.Warnings)
			facts.check(t, doc.Assets)
		})
	}
}

func (f corpusFacts) check(t *testing.T, assets []contracts.Input) {
	want := slices.Clone(f.Services)
	if f.SubjectKind == "image" {
		f.checkImage(t, assets[0])
		assets = assets[1:]
	} else if f.SubjectType == "application" {
		want = append(want, f.Name)
	}
	var got []string
	for _, asset := range assets {
		got = append(got, asset.Attributes[contracts.AttrDisplayName])
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("services %q, want %q", got, want)
	}
}

func (f corpusFacts) checkImage(t *testing.T, got contracts.Input) {
	digests := map[string]string{}
	for _, d := range f.Digests {
		digests[d.Label] = d.Digest
	}
	digest, id := cmp.Or(digests["manifest"], digests["unknown"]), digests["config-image-id"]
	tagged := got.Attributes["repository"] + ":" + got.Attributes["tag"]
	if got.Type != contracts.TypeImage || got.Key != cmp.Or(digest, id, tagged) ||
		got.Attributes["digest"] != digest || got.Attributes["image_id"] != id ||
		got.Attributes["component_count"] != strconv.Itoa(f.Components) ||
		!strings.Contains(tagged, f.Name) ||
		(len(f.RepoTags) > 0 && !slices.Contains(f.RepoTags, tagged)) ||
		(len(f.Digests) == 0 && got.Attributes["tag"] != f.Version) {
		t.Errorf("got %+v, want %+v", got, f)
	}
}
