// Package sourcestest holds the checks that the tests of every format share.
package sourcestest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/package-url/packageurl-go"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources"
	sbomformats "github.com/asset-registry/asset-registry/graph-service/internal/sources/sbom"
)

// MustRead reads a document, and checks what holds for every document. Its packages come sorted, each once.
func MustRead(t testing.TB, data []byte, opts sources.Options) *registry.Document {
	t.Helper()
	doc, err := sources.Read(data, opts)
	if err != nil {
		t.Fatal(err)
	}
	checkPromises(t, doc)
	return doc
}

func checkPromises(t testing.TB, doc *registry.Document) {
	t.Helper()
	seen := map[string]bool{}
	for _, asset := range doc.Assets {
		stored, faults := asset.Normalize("demo")
		id := contracts.AssetID("demo", stored.Type, stored.Key)
		if len(faults) > 0 || seen[id] {
			t.Fatalf("%+v: faults %v, repeated %v", asset, faults, seen[id])
		}
		seen[id] = true
	}
	for i := range doc.SBOMs {
		sbom := &doc.SBOMs[i]
		sbom.Packages = distinct(sbom.Packages)
		if !seen[contracts.AssetID("demo", sbom.Type, sbom.Key)] {
			t.Fatalf("an SBOM of %s:%s, which is not among the assets", sbom.Type, sbom.Key)
		}
		checkPackages(t, *sbom)
	}
	if len(seen) == 0 {
		t.Fatal("accepted a document without assets")
	}
}

// distinct returns the set that packages stand for, by URL.
func distinct(packages []contracts.Package) []contracts.Package {
	slices.SortFunc(packages, func(a, b contracts.Package) int {
		return cmp.Or(strings.Compare(a.PURL, b.PURL), strings.Compare(a.Canonical(), b.Canonical()))
	})
	return slices.Compact(packages)
}

// WantRefusal checks that the first violation is on field, and that the message holds cause.
func WantRefusal(t *testing.T, data []byte, opts sources.Options, field, cause string) {
	t.Helper()
	_, err := sources.Read(data, opts)
	e, ok := errors.AsType[*contracts.Error](err)
	if !ok || e.Code != contracts.CodeValidationFailed || e.Violations[0].Field != field || !strings.Contains(e.Message, cause) {
		t.Fatalf("got %v, want a violation on %s that says %q", err, field, cause)
	}
}

func checkPackages(t testing.TB, sbom registry.SBOM) {
	t.Helper()
	if sbom.Tool == "" || contracts.CheckText(sbom.Tool) != nil {
		t.Fatalf("tool %q", sbom.Tool)
	}
	checkText(t, sbom.Group)
	for _, p := range sbom.Packages {
		purl, err := packageurl.FromString(p.PURL)
		if err != nil || purl.ToString() != p.PURL || purl.Subpath != "" || p.Name == "" || (p.Source == "" && p.SourceVersion != "") {
			t.Fatalf("package %q: error %v", p, err)
		}
		for _, q := range purl.Qualifiers {
			if q.Key != "distro" && q.Key != "epoch" && q.Key != "upstream" {
				t.Fatalf("package %q keeps the qualifier %s", p, q.Key)
			}
		}
		if err := sbomformats.CheckPackage(p); err != nil {
			t.Fatalf("package %q could not be imported from a bundle: it %v", p, err)
		}
		checkText(t, p.PURL, p.Name, p.Group, p.Version, p.Source, p.SourceVersion)
	}
}

func checkText(t testing.TB, fields ...string) {
	t.Helper()
	for _, text := range fields {
		if err := contracts.CheckText(text); err != nil || len(text) > 1024 {
			t.Fatalf("%q, of %d bytes: %v", text, len(text), err)
		}
	}
}

// WantFacts checks how assets print, and that the word hunter2 went nowhere.
func WantFacts(t *testing.T, doc *registry.Document, facts ...string) {
	t.Helper()
	got := fmt.Sprint(*doc)
	for _, fact := range facts {
		if !strings.Contains(got, fact) || strings.Contains(got, "hunter2") {
			t.Errorf("want %q and no secret in %s", fact, got)
		}
	}
}

// CheckRead checks that any input is left unchanged, and yields a sound document or a contract error.
func CheckRead(t *testing.T, data []byte, opts sources.Options) {
	before := bytes.Clone(data)
	doc, err := sources.Read(data, opts)
	if !bytes.Equal(data, before) {
		t.Fatal("Read changed its input")
	}
	if err == nil {
		checkPromises(t, doc)
	} else if _, ok := errors.AsType[*contracts.Error](err); !ok {
		t.Fatalf("%T is not a contract error: %v", err, err)
	}
}

// Fuzz runs [CheckRead] on one format.
func Fuzz(f *testing.F, format string, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		CheckRead(t, data, sources.Options{Format: format, Scope: "a", Tenant: "demo"})
	})
}

// Gzipped compresses data.
func Gzipped(t testing.TB, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write(data); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// ForCorpus checks each file in one folder of CORPUS_DIR against its entry in expected.json,
// and that no secret or person in it gets out.
func ForCorpus[Facts any](t *testing.T, folder string, check func(*testing.T, []byte, Facts)) {
	dir := os.Getenv("CORPUS_DIR")
	if dir == "" {
		t.Skip("CORPUS_DIR is not set")
	}
	var expected map[string]json.RawMessage
	index, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	files, listErr := os.ReadDir(filepath.Join(dir, folder))
	if err := errors.Join(err, listErr, json.Unmarshal(index, &expected)); err != nil || len(files) == 0 {
		t.Fatalf("%d files, error %v", len(files), err)
	}
	forbidden := regexp.MustCompile(`(?i)superSecret|cudatools|breanna|@(?:acme|partner|example)\.`)
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			var facts Facts
			data, err := os.ReadFile(filepath.Join(dir, folder, file.Name()))
			if err := errors.Join(err, json.Unmarshal(expected[folder+"/"+file.Name()], &facts)); err != nil {
				t.Fatal(err)
			}
			if leak := forbidden.FindString(fmt.Sprint(sources.Read(data, sources.Options{Scope: "a", Mode: "snapshot"}))); leak != "" {
				t.Errorf("%s got out", leak)
			}
			check(t, data, facts)
		})
	}
}
