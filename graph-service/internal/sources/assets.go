package sources

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
)

// recordsSniffed is how many records detection looks at, so that a faulty first
// one gets its fault and not "unknown format".
const recordsSniffed = 20

func isAssetList(in *input) bool {
	if first := in.firstByte(); first != '{' && first != '[' {
		return false
	}
	w := walkJSON(in.text(), nil)
	seen, found := 0, false
	eachRecord(w, func() bool {
		for name := range w.members() {
			switch name {
			case "key", "assetid":
				found = true
			case "type":
				_, err := contracts.ParseAssetType(w.string())
				found = found || err == nil
			}
		}
		seen++
		return !found && seen < recordsSniffed
	})
	return found || (seen == 0 && w.err == nil)
}

// eachRecord calls read, until it returns false, at each top-level value, or
// at each element of one that is a list. Read must take the value.
func eachRecord(w *jsonWalker, read func() bool) {
	for w.err == nil && len(bytes.TrimLeft(w.text[w.dec.InputOffset():], " \t\r\n")) > 0 {
		if w.peek() != '[' {
			if !read() {
				return
			}
			continue
		}
		for w.next(); w.err == nil && w.peek() != ']'; {
			if !read() {
				return
			}
		}
		w.next()
	}
}

// An assetList is the reading of one list of assets.
type assetList struct {
	out    *claims
	tenant string
	faults contracts.Violations

	references int
	readable   map[string]string // "<type>:<key>" by the id it had in another tenant's export
	foreignIDs []assetForeignID
}

// An assetForeignID is a dependency that only the rest of the export can explain.
type assetForeignID struct {
	line, from int
	id         string
}

func readAssetList(in *input, opts Options, out *claims) error {
	list := &assetList{out: out, tenant: cmp.Or(opts.Tenant, "default"), readable: map[string]string{}}
	w := walkJSON(in.text(), nil)
	line, counted := 1, 0
	eachRecord(w, func() bool {
		start := len(w.text) - len(bytes.TrimLeft(w.text[w.dec.InputOffset():], " \t\r\n,"))
		line += bytes.Count(w.text[counted:start], []byte("\n"))
		counted = start
		record, isObject := &assetRecord{line: line}, w.peek() == '{'
		if isObject {
			assetDecoder{w, record}.read()
		} else {
			w.skip()
			record.faults.Addf("", "must be an object")
		}
		if w.err == nil {
			if isObject {
				list.take(record)
			}
			list.report(record)
		}
		return out.err == nil && len(list.faults) < contracts.MaxViolations
	})
	if syntax, ok := errors.AsType[*contracts.Error](w.err); ok {
		for _, fault := range syntax.Violations {
			list.faults.Addf(fault.Field, "%s", fault.Description)
		}
	}
	if out.err != nil {
		return out.err
	}
	list.finish()
	return list.faults.Err()
}

func (l *assetList) report(r *assetRecord) {
	for _, fault := range r.faults {
		l.faults.Addf(strings.TrimSuffix(fmt.Sprintf("line %d: %s", r.line, fault.Field), ": "), "%s", fault.Description)
	}
}

// take checks a record, and claims it unless it is a tombstone or has faults.
func (l *assetList) take(r *assetRecord) {
	foreign := r.exportedBy != "" && r.exportedBy != l.tenant
	if foreign {
		l.noteExported(r)
	}
	if r.tombstone {
		l.out.skip("tombstone")
		return
	}
	if l.references += len(r.DependsOn); l.references > maxDependencies {
		l.out.err = tooLarge("names more than %d dependencies between assets", maxDependencies)
		return
	}
	l.dropPrivate(r)
	for name, value := range r.Attributes {
		r.Attributes[name] = respelt(name, value)
	}
	var ids []string
	if foreign {
		ids = r.leaveTenant()
	}
	asset, faults := r.Normalize(l.tenant)
	if asset.Key != "" {
		_, err := parseKey(asset.Type, r.Key)
		faults.Check("key", err)
	}
	for _, fault := range faults {
		// A value of the wrong JSON type was read as empty, and has its fault already.
		if !slices.ContainsFunc(r.faults, func(f contracts.Violation) bool { return f.Field == fault.Field }) {
			r.faults = append(r.faults, fault)
		}
	}
	if len(r.faults) > 0 {
		return
	}
	ref, err := l.out.add(asset.Type, asset.Key, nil)
	r.faults.Check("key", err)
	if i, ok := l.out.assets[ref]; ok {
		l.merge(r, &l.out.doc.Assets[i], asset)
		for _, id := range ids {
			l.foreignIDs = append(l.foreignIDs, assetForeignID{r.line, i, id})
		}
	}
}

// noteExported remembers what an exported id stands for. A tombstone may be a target too.
func (l *assetList) noteExported(r *assetRecord) {
	t, typeErr := contracts.ParseAssetType(string(r.Type))
	key, keyErr := parseKey(t, r.Key)
	if typeErr == nil && keyErr == nil {
		l.readable[contracts.AssetID(r.exportedBy, t, key)] = string(t) + ":" + key
	}
}

// leaveTenant makes the readable references of the export's tenant relative, and
// takes out its ids, which hash the tenant and so mean nothing in another.
func (r *assetRecord) leaveTenant() (ids []string) {
	var kept []string
	for _, s := range r.DependsOn {
		switch ref, err := contracts.ParseRef(r.exportedBy, s); {
		case err != nil:
			kept = append(kept, s)
		case ref.Full == ref.AssetID:
			ids = append(ids, ref.AssetID)
		default:
			kept = append(kept, strings.TrimPrefix(ref.Full, "gn:"+r.exportedBy+":"))
		}
	}
	r.DependsOn = kept
	return ids
}

var assetAttributeName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// dropPrivate takes out the optional values that look like a secret or a person.
func (l *assetList) dropPrivate(r *assetRecord) {
	dropped := func(path string, err error) bool {
		if err != nil {
			l.out.warnf("line %d: %s was dropped: it %v", r.line, path, err)
		}
		return err != nil
	}
	private := func(path, value string) bool {
		// NUL is a damaged value, not a private one, and stays to be refused.
		return !strings.Contains(value, "\x00") && dropped(path, contracts.CheckText(value))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Attributes)) {
		path := "attributes." + contracts.FieldName(name)
		if assetAttributeName.MatchString(name) && (dropped(path, contracts.CheckAttribute(name, "")) || private(path, r.Attributes[name])) {
			delete(r.Attributes, name)
		}
	}
	if private("ownership.ownerActorRef", r.Ownership.OwnerActorRef) {
		r.Ownership.OwnerActorRef = ""
	}
	if private("ownership.ownerTeamRef", r.Ownership.OwnerTeamRef) {
		r.Ownership.OwnerTeamRef = ""
	}
	r.Ownership.CredentialRefs = slices.DeleteFunc(r.Ownership.CredentialRefs, func(s string) bool {
		return private("an entry of ownership.credentialRefs", s)
	})
	// A reference is stored in lower case, which can give it a secret's shape.
	r.DependsOn = slices.DeleteFunc(r.DependsOn, func(s string) bool {
		return private("an entry of dependsOn", s) || private("an entry of dependsOn", contracts.NormalizeKey(s))
	})
}

// merge adds a record to what earlier ones said of its asset. The first value wins.
func (l *assetList) merge(r *assetRecord, into *contracts.Input, from contracts.Input) {
	before := len(into.Attributes)
	for name, value := range from.Attributes {
		if _, given := into.Attributes[name]; !given {
			into.Attributes[name] = value
		}
	}
	if n := len(into.Attributes); before > 0 && n > before && n > contracts.MaxAttributes {
		r.faults.Addf("attributes", "brings this asset to %d entries; the limit is %d from one source", n, contracts.MaxAttributes)
	}
	if from.Criticality != contracts.CriticalityUnknown {
		into.Criticality = cmp.Or(into.Criticality, from.Criticality)
	}
	owners := &into.Ownership
	owners.OwnerActorRef = cmp.Or(owners.OwnerActorRef, from.Ownership.OwnerActorRef)
	owners.OwnerTeamRef = cmp.Or(owners.OwnerTeamRef, from.Ownership.OwnerTeamRef)
	owners.CredentialRefs = append(owners.CredentialRefs, from.Ownership.CredentialRefs...)
	for _, ref := range from.DependsOn {
		if short := strings.TrimPrefix(ref, "gn:"+l.tenant+":"); !strings.HasPrefix(short, "asset:") {
			ref = short
		}
		into.DependsOn = append(into.DependsOn, ref)
	}
}

func (l *assetList) finish() {
	assets := l.out.doc.Assets
	for _, f := range l.foreignIDs {
		if ref := l.readable[f.id]; ref != "" {
			assets[f.from].DependsOn = append(assets[f.from].DependsOn, ref)
		} else {
			l.out.warnf("line %d: an entry of dependsOn was dropped: it is the id, ending in %s, of another tenant's asset that is not in this file",
				f.line, f.id[strings.LastIndexByte(f.id, ':')+1:])
		}
	}
	for i := range assets {
		asset := &assets[i]
		asset.DependsOn = slices.Compact(slices.Sorted(slices.Values(asset.DependsOn)))
		asset.Ownership.CredentialRefs = slices.Compact(slices.Sorted(slices.Values(asset.Ownership.CredentialRefs)))
	}
	l.out.whyEmpty = "the list is empty, or holds only tombstones"
}
