package contracts

import (
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode/utf8"
)

// ParseAsset reads an event's payload or a line of an export. It ignores fields
// that a later release of v1 may add. Its errors never quote the payload.
func ParseAsset(payload string) (Asset, error) {
	return parseAsset(payload, true)
}

// parseAsset may leave out the attributes and lists unless whole is set.
func parseAsset(payload string, whole bool) (Asset, error) {
	if !utf8.ValidString(payload) {
		return Asset{}, errors.New("the payload is not valid UTF-8")
	}
	r := canonicalReader{rest: payload, whole: whole}
	if a := r.asset(); !r.failed {
		return a, nil
	}
	var a Asset
	if json.Unmarshal([]byte(payload), &a) != nil {
		return Asset{}, errors.New("the payload is not an asset in JSON")
	}
	return a, nil
}

// A canonicalReader reads the layout that [Asset.Canonical] writes, several
// times faster than encoding/json, which is left to judge everything else.
type canonicalReader struct {
	rest   string
	whole  bool
	failed bool
}

func (r *canonicalReader) asset() (a Asset) {
	a.AssetID = r.after(`{"assetId":`).text()
	a.Attributes = r.after(`,"attributes":{`).attributes()
	a.Criticality = Criticality(r.after(`,"criticality":`).text())
	a.DependsOn = r.after(`,"dependsOn":[`).list()
	a.FirstSeen = r.after(`,"firstSeen":`).time()
	a.LastSeen = r.after(`,"lastSeen":`).time()
	a.Ownership.CredentialRefs = r.after(`,"ownership":{"credentialRefs":[`).list()
	a.Ownership.OwnerActorRef = r.after(`,"ownerActorRef":`).text()
	a.Ownership.OwnerTeamRef = r.after(`,"ownerTeamRef":`).text()
	a.SchemaVersion = r.after(`},"schemaVersion":`).text()
	a.TenantID = r.after(`,"tenantId":`).text()
	if a.Tombstone = r.after(`,"tombstone":`).skip("true"); !a.Tombstone {
		r.after("false")
	}
	a.Type = AssetType(r.after(`,"type":`).text())
	r.failed = r.failed || r.rest != "}"
	return a
}

func (r *canonicalReader) skip(literal string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, literal)
	return found
}

func (r *canonicalReader) after(literal string) *canonicalReader {
	r.failed = !r.skip(literal) || r.failed
	return r
}

// more reports whether another element comes before end.
func (r *canonicalReader) more(first bool, end string) bool {
	if r.skip(end) {
		return false
	}
	if !first {
		r.after(",")
	}
	return !r.failed
}

func (r *canonicalReader) attributes() (m map[string]string) {
	if r.whole {
		m = map[string]string{}
	}
	for first := true; r.more(first, "}"); first = false {
		name := r.text()
		if value := r.after(":").text(); r.whole {
			m[name] = value
		}
	}
	return m
}

func (r *canonicalReader) list() []string {
	list := []string{}
	for first := true; r.more(first, "]"); first = false {
		if s := r.text(); r.whole {
			list = append(list, s)
		}
	}
	return list
}

func (r *canonicalReader) time() time.Time {
	before := r.rest
	s := r.text()
	t, err := time.Parse(time.RFC3339, s)
	escaped := len(before)-len(r.rest) != len(s)+2
	r.failed = r.failed || err != nil || escaped
	return t
}

func (r *canonicalReader) text() string {
	s, escaped := r.rest, false
	if r.after(`"`).failed {
		return ""
	}
	for i := 1; i < len(s) && s[i] >= 0x20; i++ {
		switch s[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			r.rest = s[i+1:]
			if !escaped {
				return s[1:i]
			}
			var text string
			r.failed = json.Unmarshal([]byte(s[:i+1]), &text) != nil
			return text
		}
	}
	r.failed = true
	return ""
}
