package contracts

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func FuzzParseAssetAgreesWithEncodingJSON(f *testing.F) {
	for _, e := range readVectors(f).Events {
		f.Add(e.PayloadJSON)
		f.Add(strings.Replace(e.PayloadJSON, `,"type"`, `,"later":[1],"type"`, 1))
		f.Add(e.PayloadJSON[:len(e.PayloadJSON)/2])
	}
	f.Fuzz(func(t *testing.T, payload string) {
		var want Asset
		valid := json.Unmarshal([]byte(payload), &want) == nil && utf8.ValidString(payload)
		got, err := ParseAsset(payload)
		if (err == nil) != valid || valid && got.Canonical() != want.Canonical() {
			t.Fatalf("got %v, %v; encoding/json gives %v, valid %t", got, err, want, valid)
		}
	})
}

func FuzzCanonicalFormKeepsText(f *testing.F) {
	f.Add("R&D <\"lab\"> \\ \t\n\b\f\r\x01\x7f\u2028 é 😀", int64(1_777_536_060_120_000))
	f.Fuzz(func(t *testing.T, text string, micros int64) {
		if !utf8.ValidString(text) {
			return
		}
		at := time.UnixMicro(micros & (1<<55 - 1))
		payload := Asset{Attributes: map[string]string{"a": text}, DependsOn: []string{text}, LastSeen: at}.Canonical()
		r := canonicalReader{rest: payload, whole: true}
		if got := r.asset(); r.failed || got.Attributes["a"] != text || got.DependsOn[0] != text || !got.LastSeen.Equal(at) {
			t.Fatalf("%s came back as %v", payload, got)
		}
	})
}

func TestTimesHaveTheFewestExactDigits(t *testing.T) {
	india := time.FixedZone("", 5*3600+1800)
	for nanos, want := range map[int]string{0: "Z", 999: "Z", 120e6: ".120Z", 120_001_999: ".120001Z", 999_999_999: ".999999Z"} {
		if got := FormatTime(time.Date(2026, 4, 30, 13, 30, 0, nanos, india)); got != "2026-04-30T08:00:00"+want {
			t.Errorf("%d ns: %s", nanos, got)
		}
	}
}
