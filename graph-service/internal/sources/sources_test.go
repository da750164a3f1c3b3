package sources

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/asset-registry/asset-registry/contracts"
)

func sample(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/checkout.cdx.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustRead(t testing.TB, data []byte, opts Options) *Document {
	t.Helper()
	doc, err := Read(data, opts)
	if err != nil {
		t.Fatal(err)
	}
	checkPromises(t, doc)
	return doc
}

// checkPromises checks what holds for every document.
func checkPromises(t testing.TB, doc *Document) {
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
	for _, sbom := range doc.SBOMs {
		if !seen[contracts.AssetID("demo", sbom.Type, sbom.Key)] {
			t.Fatalf("an SBOM of %s:%s, which is not among the assets", sbom.Type, sbom.Key)
		}
		checkPackages(t, sbom)
	}
	if len(seen) == 0 {
		t.Fatal("accepted a document without assets")
	}
}

func wantRefusal(t *testing.T, data []byte, opts Options, field, cause string) {
	t.Helper()
	_, err := Read(data, opts)
	e, ok := errors.AsType[*contracts.Error](err)
	if !ok || e.Code != contracts.CodeValidationFailed || e.Violations[0].Field != field || !strings.Contains(e.Message, cause) {
		t.Fatalf("got %v, want a violation on %s that says %q", err, field, cause)
	}
}

func gzipped(t testing.TB, data []byte) []byte {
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

func TestHowAFileWasSavedDoesNotMatter(t *testing.T) {
	clean := sample(t)
	encode := func(e encoding.Encoding) []byte {
		data, err := e.NewEncoder().Bytes(clean)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var tree any
	if err := json.Unmarshal(clean, &tree); err != nil {
		t.Fatal(err)
	}
	sorted, err := json.Marshal(tree)
	if err != nil {
		t.Fatal(err)
	}
	const marker = `"bomFormat": "CycloneDX"`
	replace := func(pairs ...string) []byte { return []byte(strings.NewReplacer(pairs...).Replace(string(clean))) }
	want := mustRead(t, clean, Options{})
	for name, data := range map[string][]byte{
		"UTF-8 with a mark":  encode(unicode.UTF8BOM),
		"UTF-16LE":           encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":           encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"UTF-16LE, unmarked": encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)),
		"UTF-16BE, unmarked": encode(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"Windows-1252":       encode(charmap.Windows1252),
		"decomposed accents": replace("é", "e\u0301"),
		"CRLF":               replace("\n", "\r\n"),
		"blank lines around": []byte("\n\n " + string(clean) + "\n\n"),
		"sorted keys":        sorted,
		"format named last":  replace(marker+",", "", "\n}", ","+marker+"}"),
		"letter case":        replace(`"bomFormat"`, `"BomFormat"`, "CycloneDX", "cyclonedx", `"name"`, `"Name"`, "application", "Application"),
		"gzip":               gzipped(t, clean),
		"gzip twice":         gzipped(t, gzipped(t, clean)),
	} {
		t.Run(name, func(t *testing.T) {
			got := mustRead(t, data, Options{})
			if !reflect.DeepEqual(got.Assets, want.Assets) {
				t.Errorf("got %+v\nwant %+v", got.Assets, want.Assets)
			}
			if guessed := name == "Windows-1252"; guessed != (len(got.Warnings) > 0) {
				t.Errorf("warnings: %q", got.Warnings)
			}
		})
	}
}

func TestBadDocumentIsRefusedWithCauseAndPlace(t *testing.T) {
	good := string(sample(t))
	packed := gzipped(t, sample(t))
	damaged := bytes.Clone(packed)
	damaged[len(damaged)-6]++
	for name, c := range map[string]struct{ data, cause string }{
		"empty":             {"", "is empty"},
		"blank":             {"\uFEFF \n", "is empty"},
		"prose":             {"hello", "unknown format; expected cyclonedx-json"},
		"other JSON":        {`{"openapi": "3.1.0"}`, "unknown format"},
		"a list":            {`[1]`, "unknown format"},
		"another bomFormat": {`{"bomFormat": "Other", "specVersion": "1.6", "components": []}`, "unknown format"},
		"syntax":            {"{\"bomFormat\": \"CycloneDX\",\n\"a\": ?}", "not valid JSON at line 2, column 6"},
		"cut before format": {"{\n\"components\": [\n{", "truncated: its JSON ends early, at line 3"},
		"two documents":     {good + good, fmt.Sprintf("goes on after its JSON ends, at line %d", strings.Count(good, "\n")+1)},
		"deep":              {strings.Repeat("[", 1<<20), "nested more than 200 levels deep at line 1"},
		"deep components":   {`{"bomFormat":"CycloneDX",` + strings.Repeat(`"components":[{`, 1<<16), "nested more than"},
		"cut gzip":          {string(packed[:len(packed)/2]), "truncated"},
		"damaged gzip":      {string(damaged), "damaged gzip"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, []byte(c.data), Options{}, "document", c.cause) })
	}
}

func TestEveryTruncationIsRefusedAsSuch(t *testing.T) {
	data := bytes.TrimSpace(sample(t))
	for n := 1; n < len(data); n++ {
		wantRefusal(t, data[:n], Options{}, "document", fmt.Sprintf("ends early, at line %d", 1+bytes.Count(data[:n], []byte("\n"))))
	}
}

func TestNamedFormatMustExistAndFit(t *testing.T) {
	mustRead(t, sample(t), Options{Format: " CycloneDX-JSON "})
	wantRefusal(t, sample(t), Options{Format: "pdf"}, "format", "must be one of cyclonedx-json")
	wantRefusal(t, []byte(`{}`), Options{Format: "cyclonedx-json", Subject: "service:a"}, "document", "expected cyclonedx-json")
}

func manyServices(n int) []byte {
	var b bytes.Buffer
	for i := range n {
		fmt.Fprintf(&b, `,{"name":"s%d"}`, i)
	}
	return bom(`"services":[` + b.String()[1:] + `]`)
}

func TestLimitsAreEnforced(t *testing.T) {
	if doc, err := Read(manyServices(MaxAssets), Options{}); err != nil || len(doc.Assets) != MaxAssets {
		t.Fatalf("a document at the limit: %v", err)
	}
	for name, c := range map[string]struct {
		data []byte
		opts Options
	}{
		"bytes":              {data: make([]byte, MaxBytes+1)},
		"unpacked bytes":     {data: bytes.Repeat(gzipped(t, make([]byte, 1<<20)), MaxBytes>>20+1)},
		"assets":             {data: manyServices(MaxAssets + 1)},
		"assets and subject": {manyServices(MaxAssets), Options{Subject: "host:a"}},
	} {
		_, err := Read(c.data, c.opts)
		if e, ok := errors.AsType[*contracts.Error](err); !ok || e.Code != contracts.CodeTooLarge {
			t.Errorf("%s: got %v, want %s", name, err, contracts.CodeTooLarge)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f), "")
	f.Add(gzipped(f, sample(f)), "service:checkout")
	for _, c := range imageCases {
		f.Add(bom(`"metadata":{`+c.metadata+`}`), c.subject)
	}
	fuzzFormat(f, "")
}

// fuzzFormat takes seeds of a document and a subject.
func fuzzFormat(f *testing.F, format string) {
	f.Fuzz(func(t *testing.T, data []byte, subject string) {
		before := bytes.Clone(data)
		doc, err := Read(data, Options{Format: format, Subject: subject})
		if !bytes.Equal(data, before) {
			t.Fatal("Read changed its input")
		}
		if err == nil {
			checkPromises(t, doc)
		} else if _, ok := errors.AsType[*contracts.Error](err); !ok {
			t.Fatalf("%T is not a contract error: %v", err, err)
		}
	})
}

func TestDatesAndCodesAreReadAsPeopleSpellThem(t *testing.T) {
	const attributes = `"attributes": {"support_end": "30.06.2027", "reviewed_on": "2 June 2026", "countries": "de; fr", "rto": "4 Hours"}`
	for _, document := range []string{`{"type": "host", "key": "a", ` + attributes + `}`, `{"plugins": [{"id": "a", ` + attributes + `}]}`} {
		got := fmt.Sprint(mustRead(t, []byte(document), Options{}).Assets[0].Attributes)
		if got != "map[countries:DE,FR reviewed_on:2026-06-02 rto:4h support_end:2027-06-30]" {
			t.Errorf("%s gave %s", document, got)
		}
	}
	wantRefusal(t, []byte(`{"type": "host", "key": "a", "attributes": {"support_end": "01/02/2027"}}`), Options{}, "line 1: attributes.support_end", "YYYY-MM-DD")
}
