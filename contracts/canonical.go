package contracts

import (
	"slices"
	"strconv"
)

// Canonical returns the asset's RFC 8785 JSON: the bytes that are hashed,
// stored and exported. The asset's text must be valid UTF-8.
func (a Asset) Canonical() string {
	var buf [1024]byte
	b := appendString(append(buf[:0], `{"assetId":`...), a.AssetID)
	b = appendAttributes(append(b, `,"attributes":`...), a.Attributes)
	b = appendString(append(b, `,"criticality":`...), string(a.Criticality))
	b = appendStrings(append(b, `,"dependsOn":`...), a.DependsOn)
	b = appendTime(append(b, `,"firstSeen":"`...), a.FirstSeen)
	b = appendTime(append(b, `","lastSeen":"`...), a.LastSeen)
	b = appendStrings(append(b, `","ownership":{"credentialRefs":`...), a.Ownership.CredentialRefs)
	b = appendString(append(b, `,"ownerActorRef":`...), a.Ownership.OwnerActorRef)
	b = appendString(append(b, `,"ownerTeamRef":`...), a.Ownership.OwnerTeamRef)
	b = appendString(append(b, `},"schemaVersion":`...), a.SchemaVersion)
	b = appendString(append(b, `,"tenantId":`...), a.TenantID)
	b = strconv.AppendBool(append(b, `,"tombstone":`...), a.Tombstone)
	b = appendString(append(b, `,"type":`...), string(a.Type))
	return string(append(b, '}'))
}

// MarshalJSON writes the canonical form, so that no field is ever null.
// encoding/json may escape it further: hash only [Asset.Canonical].
func (a Asset) MarshalJSON() ([]byte, error) { return []byte(a.Canonical()), nil }

// appendAttributes sorts names by byte. RFC 8785 sorts by UTF-16 code unit,
// which is the same order because attribute names are ASCII.
func appendAttributes(b []byte, attributes map[string]string) []byte {
	names := make([]string, 0, 16)
	for name := range attributes {
		names = append(names, name)
	}
	slices.Sort(names)
	b = append(b, '{')
	for i, name := range names {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendString(append(appendString(b, name), ':'), attributes[name])
	}
	return append(b, '}')
}

func appendStrings(b []byte, list []string) []byte {
	b = append(b, '[')
	for i, s := range list {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendString(b, s)
	}
	return append(b, ']')
}

// escapes holds the only escapes that RFC 8785 allows. Unlike encoding/json, it
// leaves <, >, &, U+2028 and U+2029 as they are.
var escapes = func() (table [256]string) {
	for c := range 0x20 {
		table[c] = `\u00` + strconv.FormatInt(int64(0x100+c), 16)[1:]
	}
	table['\b'], table['\t'], table['\n'], table['\f'], table['\r'] = `\b`, `\t`, `\n`, `\f`, `\r`
	table['"'], table['\\'] = `\"`, `\\`
	return table
}()

func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	start := 0
	for i := range len(s) {
		if escape := escapes[s[i]]; escape != "" {
			b = append(append(b, s[start:i]...), escape...)
			start = i + 1
		}
	}
	return append(append(b, s[start:]...), '"')
}
