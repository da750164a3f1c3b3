package contracts

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// MaxKeyBytes is the longest key.
const MaxKeyBytes = 512

const (
	idDigits  = 32
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	uppercase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

var (
	letterChars = charsOf(lowercase)
	alnumChars  = charsOf(lowercase + digits)
	tenantChars = charsOf(lowercase + digits + "._-")
	sourceChars = charsOf(lowercase + digits + ".-")
	hexChars    = charsOf(digits + "abcdef")
)

// ErrOtherTenant means a well-formed reference names another tenant's asset.
var ErrOtherTenant = errors.New("names an asset of another tenant")

// AssetID returns "gn:<tenant>:asset:" and the first 32 hex digits of
// H(tenant, type, key), the key being normalised first.
//
// The service puts text in Unicode NFC before this, which the standard library
// cannot do: pass a key that is already in NFC.
func AssetID(tenant string, t AssetType, key string) string {
	var buf [256]byte
	sum := preimage(buf[:0]).text(tenant).text(string(t)).text(NormalizeKey(key)).sum()
	return "gn:" + tenant + ":asset:" + string(sum[:idDigits])
}

// NormalizeKey trims key and lower-cases its ASCII letters.
func NormalizeKey(key string) string {
	key = strings.TrimSpace(key)
	for i := range len(key) {
		if isUpper(key[i]) {
			b := []byte(key)
			for ; i < len(b); i++ {
				if isUpper(b[i]) {
					b[i] += 'a' - 'A'
				}
			}
			return string(b)
		}
	}
	return key
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// ParseKey returns the normalised key, or why it cannot be one.
func ParseKey(s string) (string, error) {
	key, err := parseKeyShape(s)
	if err != nil {
		return "", err
	}
	// Token shapes depend on letter case, so look before it is lost.
	if err := CheckText(s); err != nil {
		return "", err
	}
	return key, nil
}

func parseKeyShape(s string) (string, error) {
	key := NormalizeKey(s)
	switch {
	case key == "":
		return "", errors.New("is required")
	case len(key) > MaxKeyBytes:
		return "", fmt.Errorf("is %d bytes long; the limit is %d", len(key), MaxKeyBytes)
	case strings.ContainsFunc(key, unicode.IsControl):
		return "", errors.New("holds a control character")
	}
	return key, checkEncoding(key)
}

// ParseTenant trims, lower-cases and checks a tenant id. A claim's scope has the same form.
func ParseTenant(s string) (string, error) {
	if s = NormalizeKey(s); !isWord(s, alnumChars, tenantChars, 63) {
		return "", errors.New("must match [a-z0-9][a-z0-9._-]{0,62}")
	}
	return s, nil
}

// ParseSource trims, lower-cases and checks the name of a source.
func ParseSource(s string) (string, error) {
	if s = NormalizeKey(s); !isWord(s, letterChars, sourceChars, 64) {
		return "", errors.New("must match [a-z][a-z0-9.-]{0,63}")
	}
	return s, nil
}

// ParseAssetType trims, lower-cases and checks a type. For things that are
// often mistaken for assets, the error says what to do instead.
func ParseAssetType(s string) (AssetType, error) {
	t := AssetType(NormalizeKey(s))
	if t.Valid() {
		return t, nil
	}
	const rule = "must be one of image, container, service, integration, plugin, host"
	switch t {
	case "component", "software", "software-component", "software_component", "package", "library", "dependency":
		return "", errors.New(rule + "; a software component is not an asset: index the SBOM of the image or service that contains it")
	case "credential", "credentials", "secret", "token", "key", "certificate":
		return "", errors.New(rule + "; a credential is not an asset: refer to it as cred:<id> in ownership.credentialRefs")
	case "person", "people", "user", "employee", "actor", "team", "group":
		return "", errors.New(rule + "; people are not assets: refer to them as actor:<id> or team:<id> in ownership")
	}
	return "", errors.New(rule)
}

// ParseCriticality trims, lower-cases and checks a criticality; "" is unknown.
func ParseCriticality(s string) (Criticality, error) {
	c := Criticality(NormalizeKey(s))
	if c == "" {
		return CriticalityUnknown, nil
	}
	if !c.Valid() {
		return "", errors.New("must be one of unknown, low, medium, high, critical")
	}
	return c, nil
}

// A Ref is a reference to an asset, which need not exist.
type Ref struct {
	Full    string // as stored: the asset id, or gn:<tenant>:<type>:<key>
	AssetID string // what it resolves to
}

// ParseRef reads an asset id, "gn:<tenant>:<type>:<key>" or "<type>:<key>" within
// tenant. It does not apply the privacy rules, so that an asset whose key breaks
// a later rule can still be read and redacted.
func ParseRef(tenant, s string) (Ref, error) {
	const rule = "must be an asset id, gn:<tenant>:<type>:<key> or <type>:<key>"
	rest, owner := NormalizeKey(s), tenant
	rest, full := strings.CutPrefix(rest, "gn:")
	if full {
		owner, rest, _ = strings.Cut(rest, ":")
	}
	kind, key, ok := strings.Cut(rest, ":")
	if !ok || !isWord(owner, alnumChars, tenantChars, 63) {
		return Ref{}, errors.New(rule)
	}

	var ref Ref
	if full && kind == "asset" {
		if len(key) != idDigits || !hexChars.holdsAll(key) {
			return Ref{}, errors.New("is not an asset id, which ends in 32 hex digits")
		}
		ref.Full = "gn:" + owner + ":asset:" + key
		ref.AssetID = ref.Full
	} else {
		t, err := ParseAssetType(kind)
		if err != nil {
			return Ref{}, fmt.Errorf("%s, and the type %w", rule, err)
		}
		if key, err = parseKeyShape(key); err != nil {
			return Ref{}, fmt.Errorf("has a key that %w", err)
		}
		ref = Ref{Full: "gn:" + owner + ":" + string(t) + ":" + key, AssetID: AssetID(owner, t, key)}
	}
	if owner != tenant {
		return Ref{}, ErrOtherTenant
	}
	return ref, nil
}

// A charSet is a set of bytes.
type charSet [256]bool

func charsOf(s string) *charSet {
	var set charSet
	for i := range len(s) {
		set[s[i]] = true
	}
	return &set
}

func (set *charSet) holdsAll(s string) bool {
	for i := range len(s) {
		if !set[s[i]] {
			return false
		}
	}
	return true
}

// isWord reports whether s has 1 to maxLen bytes, the first from first and all from rest.
func isWord(s string, first, rest *charSet, maxLen int) bool {
	return s != "" && len(s) <= maxLen && first[s[0]] && rest.holdsAll(s)
}
