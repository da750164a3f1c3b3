package registry

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/asset-registry/asset-registry/contracts"
)

// A Filter selects assets.
type Filter struct {
	Types             []contracts.AssetType   // in byte order, never empty
	Criticalities     []contracts.Criticality // never empty
	Text              string                  // folded
	IncludeTombstones bool
}

// NewFilter checks a caller's filters. Each list element may hold several values
// separated by commas, and an empty list selects everything.
func NewFilter(types, criticalities []string, text string, includeTombstones bool, faults *contracts.Violations) Filter {
	if len(text) > contracts.MaxValueBytes || strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		faults.Addf("query", "must be UTF-8 without NUL, of at most %d bytes", contracts.MaxValueBytes)
	}
	return Filter{
		Types:             selection("type", types, contracts.AssetTypes(), contracts.ParseAssetType, faults),
		Criticalities:     selection("criticality", criticalities, contracts.Criticalities(), contracts.ParseCriticality, faults),
		Text:              fold(norm.NFC.String(text)),
		IncludeTombstones: includeTombstones,
	}
}

func selection[T comparable](field string, given []string, all []T, parse func(string) (T, error), faults *contracts.Violations) []T {
	chosen := map[T]bool{}
	for word := range strings.SplitSeq(strings.Join(given, ","), ",") {
		if strings.TrimSpace(word) != "" {
			value, err := parse(word)
			faults.Check(field, err)
			chosen[value] = true
		}
	}
	return slices.DeleteFunc(all, func(value T) bool { return len(chosen) > 0 && !chosen[value] })
}

// Match reports whether the filter selects a.
func (f Filter) Match(a contracts.Asset) bool {
	return (f.IncludeTombstones || !a.Tombstone) && slices.Contains(f.Types, a.Type) &&
		slices.Contains(f.Criticalities, a.Criticality) && f.matchText(a)
}

func (f Filter) matchText(a contracts.Asset) bool {
	holds := func(s string) bool { return strings.Contains(fold(s), f.Text) }
	if holds(a.AssetID) || holds(a.Ownership.OwnerActorRef) || holds(a.Ownership.OwnerTeamRef) {
		return true
	}
	for _, value := range a.Attributes {
		if holds(value) {
			return true
		}
	}
	return slices.ContainsFunc(a.Ownership.CredentialRefs, holds)
}

// Hint returns text that every match has in its canonical form, once ASCII
// letters are lower-cased. A database can test that whatever its locale.
func (f Filter) Hint() string {
	var longest string
	for run := range strings.FieldsFuncSeq(f.Text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

// fold removes letter case. Nothing outside ASCII folds into it, or Hint would miss it.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if folded := unicode.ToLower(unicode.ToUpper(r)); r < utf8.RuneSelf || folded >= utf8.RuneSelf {
			return folded
		}
		return r
	}, s)
}
