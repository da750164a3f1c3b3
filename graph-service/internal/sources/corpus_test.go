package sources

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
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
	StatementSubjects        []string
}

// corpusSecrets are in the corpus, and must be in nothing that is read from it.
var corpusSecrets = []string{
	"superSecret", "cudatools@nvidia.com", "jane-doe-1@acme.com", "support@partner.org", "itsupport@example.com", "breanna-davison@example.com",
	"Jane Doe", "Fedor Indutny",
}

// TestCorpusYieldsItsFacts reads the real SBOMs in CORPUS_DIR.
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
		if !strings.HasPrefix(name, "sbom/") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			var facts corpusFacts
			if err := json.Unmarshal(entry, &facts); err != nil {
				t.Fatal(err)
			}
			facts.checkDocument(t, data)
		})
	}
}

func (f corpusFacts) checkDocument(t *testing.T, data []byte) {
	opts := Options{}
	hasSubject := f.SubjectKind == "image" || f.SubjectType == "application"
	if !hasSubject {
		opts.Subject = "image:given"
	}
	doc := mustRead(t, data, opts)
	t.Logf("%v\n%s found %d packages\n%q", doc.Assets, doc.SBOMs[0].Tool, len(doc.SBOMs[0].Packages), doc.Warnings)
	said := strings.ToLower(fmt.Sprintf("%+v", doc))
	for _, secret := range corpusSecrets {
		if strings.Contains(said, strings.ToLower(secret)) || strings.Contains(said, strings.ToLower(url.QueryEscape(secret))) {
			t.Errorf("%q was copied", secret)
		}
	}
	if f.Wrapper != "" {
		f.Format = "in-toto"
	}
	packages := len(doc.SBOMs[0].Packages)
	if doc.Format != f.Format || len(doc.SBOMs) != 1 || packages > f.Components || (packages == 0) != (f.Components == 0) || doc.Skipped["component"] > 0 {
		t.Errorf("%s with %d packages, skipping %v; want %+v", doc.Format, packages, doc.Skipped, f)
	}
	switch {
	case hasSubject:
		f.check(t, doc.Assets)
	case doc.Assets[0].Attributes["component_count"] != strconv.Itoa(f.Components):
		t.Errorf("got %+v, want %d components", doc.Assets[0], f.Components)
	case len(f.Services) == 0:
		wantRefusal(t, data, Options{}, "document", "subject=")
	default:
		f.check(t, mustRead(t, data, Options{}).Assets)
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
	named := strings.Contains(tagged, f.Name) || got.Key == f.Name || len(f.RepoTags) > 0 ||
		(got.Attributes["repository"] != "" && strings.Contains(fmt.Sprint(f.StatementSubjects), got.Attributes["repository"]))
	if got.Attributes["repository"] == "" {
		tagged = f.Name
	}
	if got.Type != contracts.TypeImage || got.Key != cmp.Or(digest, id, tagged) ||
		got.Attributes["digest"] != digest || got.Attributes["image_id"] != id ||
		got.Attributes["component_count"] != strconv.Itoa(f.Components) ||
		!named ||
		(len(f.RepoTags) > 0 && !slices.Contains(f.RepoTags, tagged)) ||
		(len(f.Digests) == 0 && tagPattern.MatchString(f.Version) && got.Attributes["tag"] != f.Version) {
		t.Errorf("got %+v, want %+v", got, f)
	}
}
