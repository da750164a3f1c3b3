package sources

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/asset-registry/asset-registry/contracts"
)

// A catalogEntry is one asset of a hand-written catalogue: an integration, a
// plugin or a Backstage entity. Its warnings give the line, never the value.
type catalogEntry struct {
	out *claims
	at  manifestPlace
	contracts.Input
}

func newCatalogEntry(t contracts.AssetType, w *jsonWalker, out *claims) *catalogEntry {
	return &catalogEntry{out: out, at: w.place(), Input: contracts.Input{Type: t, Attributes: map[string]string{}}}
}

// catalogFold makes dependsOn, depends_on and Depends-On one key.
var catalogFold = strings.NewReplacer("_", "", "-", "", " ", "").Replace

// catalogKeys are the keys that every list entry may have.
var catalogKeys = []string{"id", "ownership", "owner", "ownerTeamRef", "ownerActorRef", "credentialRef", "criticality", "dependsOn", "attributes"}

// readCatalogList reads the entries of integrations: or plugins:. The key own is
// the one that only this type has, and becomes the attribute of that name.
func readCatalogList(w *jsonWalker, t contracts.AssetType, own string, out *claims) error {
	known := append([]string{own}, catalogKeys...)
	for range w.elements() {
		if w.peek() == 'n' {
			continue
		}
		e := newCatalogEntry(t, w, out)
		for name := range w.members() {
			switch key := catalogFold(name); {
			case key == "id" && e.Key != "":
				return w.place().refuse(`has an entry with a second id; start each entry with "-"`)
			case key == "id":
				e.Key = w.scalar()
			case key == own:
				e.Attributes[own] = w.scalar()
			case key == "criticality":
				e.readCriticality(w)
			case key == "dependson":
				e.readDependencies(w, catalogDependency)
			case key == "attributes":
				e.readAttributes(w)
			case key == "ownership" && w.peek() == '{':
				for name := range w.members() {
					if !e.readOwnership(catalogFold(name), w) {
						catalogWarnUnknown(w, out, []string{"ownerTeamRef", "ownerActorRef", "credentialRefs"})
					}
				}
			case !e.readOwnership(key, w):
				catalogWarnUnknown(w, out, known)
			}
		}
		if err := e.claim("id"); err != nil {
			return err
		}
	}
	return nil
}

// readOwnership reports whether key is one of ownership's.
func (e *catalogEntry) readOwnership(key string, w *jsonWalker) bool {
	at := w.place()
	switch key {
	case "owner", "ownership", "team", "ownerteam", "ownerteamref":
		e.setOwner(w.scalar(), at)
	case "actor", "owneractor", "owneractorref":
		e.Ownership.OwnerActorRef = e.opaqueRef("actor", w.scalar(), at)
	case "credentialref", "credentialrefs":
		for given := range catalogStrings(w) {
			if ref := e.opaqueRef("cred", given, at); ref != "" {
				e.Ownership.CredentialRefs = append(e.Ownership.CredentialRefs, ref)
				if key == "credentialref" && e.Attributes["credential_ref"] == "" {
					e.Attributes["credential_ref"] = ref
				}
			}
		}
	default:
		return false
	}
	return true
}

// setOwner takes a bare name for a team's, as Backstage does.
func (e *catalogEntry) setOwner(owner string, at manifestPlace) {
	kind, name, found := strings.Cut(owner, ":")
	if !found {
		kind, name = "team", owner
	}
	switch kind = contracts.NormalizeKey(kind); {
	case owner == "":
	case kind == "team" || kind == "group":
		e.Ownership.OwnerTeamRef = e.opaqueRef("team", "team:"+strings.TrimPrefix(strings.TrimSpace(name), "default/"), at)
	case kind == "actor":
		e.Ownership.OwnerActorRef = e.opaqueRef("actor", owner, at)
	case kind == "user":
		at.warnf(e.out, "the owner was dropped: it is a person; name a team")
	default:
		at.warnf(e.out, "the owner was dropped: it must be a team's name, team:<id> or group:<id>")
	}
}

// opaqueRef insists on the kind: without it, the value may be the very password or name that it should stand for.
func (e *catalogEntry) opaqueRef(kind, given string, at manifestPlace) string {
	prefix, id, _ := strings.Cut(given, ":")
	ref := contracts.NormalizeKey(prefix) + ":" + strings.TrimSpace(id)
	switch err := contracts.CheckText(ref); {
	case given == "":
	case err != nil:
		at.warnf(e.out, "a %s reference was dropped: it %v", kind, err)
	case !contracts.IsOpaqueRef(kind, ref):
		at.warnf(e.out, "a reference was dropped: it must be %s:<id>, the id matching [A-Za-z0-9._/-]{1,128}", kind)
	default:
		return ref
	}
	return ""
}

var catalogCriticalities = map[string]string{
	"med": "medium", "moderate": "medium", "crit": "critical", "missioncritical": "critical", "businesscritical": "critical",
}

func (e *catalogEntry) readCriticality(w *jsonWalker) {
	at, word := w.place(), catalogFold(strings.ToLower(w.scalar()))
	if usual, ok := catalogCriticalities[word]; ok {
		word = usual
	}
	if c, err := contracts.ParseCriticality(word); err != nil {
		at.warnf(e.out, "criticality was dropped: it %v", err)
	} else if c != contracts.CriticalityUnknown {
		e.Criticality = c
	}
}

// readDependencies keeps the references that parse accepts.
func (e *catalogEntry) readDependencies(w *jsonWalker, parse func(string) (string, error)) {
	at := w.place()
	for given := range catalogStrings(w) {
		ref, err := "", contracts.CheckText(given)
		if err == nil {
			ref, err = parse(given)
		}
		if err != nil {
			at.warnf(e.out, "a dependency was dropped: it %v", err)
		} else {
			e.DependsOn = append(e.DependsOn, ref)
		}
	}
}

// catalogDependency takes a bare name for a service's. The tenant of a full
// reference is left for the write path to check.
func catalogDependency(given string) (string, error) {
	kind, name, found := strings.Cut(given, ":")
	if !found {
		kind, name = "service", given
	}
	if strings.EqualFold(kind, "gn") {
		tenant, _, _ := strings.Cut(contracts.NormalizeKey(name), ":")
		ref, err := contracts.ParseRef(tenant, norm.NFC.String(given))
		return ref.Full, err
	}
	t, err := contracts.ParseAssetType(kind)
	if err != nil {
		return "", fmt.Errorf("has a type that %w", err)
	}
	key, err := parseKey(t, name)
	return string(t) + ":" + key, err
}

var catalogWordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|[ .-]+`)

// readAttributes puts names in snake case, and joins a list with commas.
func (e *catalogEntry) readAttributes(w *jsonWalker) {
	out := w.out
	w.out = nil // its warnings would quote the attribute's name
	defer func() { w.out = out }()
	if kind := w.peek(); kind != '{' && kind != 'n' {
		w.place().warnf(out, "attributes was dropped: it must hold names with values")
	}
	for range w.members() {
		at, name := w.place(), strings.ToLower(catalogWordStart.ReplaceAllString(catalogTypedKey(w), "${1}_${2}"))
		var values []string
		nested := false
		for range w.elements() {
			nested = nested || w.peek() == '{' || w.peek() == '['
			values = append(values, w.scalar())
		}
		switch {
		case nested:
			at.warnf(out, "an attribute was dropped: it must be text or a list of text")
		case name == contracts.AttrAssetKey:
			at.warnf(out, "%s was dropped: it is set from the id", name)
		case len(e.Attributes) >= contracts.MaxAttributes-2: // leaving room for the entry's own
			at.warnf(out, "an attribute was dropped: an entry may have %d", contracts.MaxAttributes-2)
		case e.Attributes[name] == "":
			e.Attributes[name] = strings.Join(values, ",")
		}
	}
}

// claim adds the entry. Of one named twice, the first values win and lists are united.
func (e *catalogEntry) claim(keyField string) error {
	key, err := parseKey(e.Type, e.Key)
	if err != nil {
		return e.at.refuse("has an entry whose " + keyField + " " + err.Error())
	}
	if i, known := e.out.assets[string(e.Type)+":"+key]; known {
		e.at.warnf(e.out, "%s %q is listed again; its first values win", e.Type, key)
		all := maps.Clone(e.out.doc.Assets[i].Attributes)
		if maps.Copy(all, e.Attributes); len(all) > contracts.MaxAttributes {
			return e.at.refuse("repeats an entry, which then has too many attributes")
		}
	}
	ref, err := e.out.add(e.Type, e.Key, e.Attributes)
	if err != nil || e.out.err != nil {
		return cmp.Or(e.out.err, err)
	}
	asset := &e.out.doc.Assets[e.out.assets[ref]]
	asset.Criticality = cmp.Or(asset.Criticality, e.Criticality)
	owners := &asset.Ownership
	owners.OwnerTeamRef = cmp.Or(owners.OwnerTeamRef, e.Ownership.OwnerTeamRef)
	owners.OwnerActorRef = cmp.Or(owners.OwnerActorRef, e.Ownership.OwnerActorRef)
	slices.Sort(e.Ownership.CredentialRefs)
	owners.CredentialRefs = append(owners.CredentialRefs, slices.Compact(e.Ownership.CredentialRefs)...)
	for _, to := range e.DependsOn {
		e.out.depend(ref, to)
	}
	return e.out.err
}

// catalogStrings yields the items of a list, or of text separated by commas.
func catalogStrings(w *jsonWalker) iter.Seq[string] {
	return func(yield func(string) bool) {
		for range w.elements() {
			for item := range strings.SplitSeq(w.scalar(), ",") {
				if item = strings.TrimSpace(item); item != "" && !yield(item) {
					return
				}
			}
		}
	}
}

// catalogTypedKey returns the current member's name in its own letter case.
func catalogTypedKey(w *jsonWalker) string {
	return strings.TrimSpace(w.dec.StackPointer().LastToken())
}

// catalogWarnUnknown warns of the current member. It names only a key that
// resembles a known one, since any other may be a person's name or a secret.
func catalogWarnUnknown(w *jsonWalker, out *claims, known []string) {
	if !catalogWarnMisspelt(w, out, known) {
		w.place().warnf(out, "an unknown key was ignored; the keys here are %s", strings.Join(known, ", "))
	}
}

// catalogWarnMisspelt warns if the current member's name is near a known one, and reports that.
func catalogWarnMisspelt(w *jsonWalker, out *claims, known []string) bool {
	typed := catalogTypedKey(w)
	for _, key := range known {
		if catalogNear(catalogFold(strings.ToLower(typed)), strings.ToLower(key), min(2, len(key)/2)) {
			w.place().warnf(out, "the key %s was ignored; did you mean %s?", contracts.FieldName(typed), key)
			return true
		}
	}
	return false
}

// catalogNear reports whether so many letters, added, dropped or changed, can turn a into b.
func catalogNear(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= edits
	}
	return edits > 0 && (catalogNear(a[1:], b, edits-1) || catalogNear(a, b[1:], edits-1) || catalogNear(a[1:], b[1:], edits-1))
}
