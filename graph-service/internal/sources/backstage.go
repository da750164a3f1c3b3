package sources

import (
	"cmp"
	"errors"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
)

// backstageKinds are taken for Backstage's even without an apiVersion.
var backstageKinds = []string{"component", "resource", "plugin", "api", "system", "domain", "group", "user", "location"}

// isBackstage also takes a catalogue that holds no service and no plugin, to say so.
func isBackstage(in *input) bool {
	m := in.manifests()
	return m.holds(m.backstageServices || (m.backstage && !m.backstagePlugins && !m.pluginList))
}

func readBackstage(in *input, _ Options, out *claims) error {
	out.whyEmpty = "the catalogue has no Component or Resource that is a service; people, groups, APIs, systems, libraries and documentation are not assets"
	return in.manifests().read(out, func(w *jsonWalker) error {
		return readBackstageEntity(w, contracts.TypeService, out)
	})
}

// A backstageHead is what decides whether an entity is an asset.
type backstageHead struct {
	kind, specType string
	isList, joined bool
	hasSpec        bool
}

// readBackstageEntity reads an entity, or a list of them, and claims those of
// type want. The kind may come last, so every body is read, and the warnings
// of one that is no asset are taken back.
func readBackstageEntity(w *jsonWalker, want contracts.AssetType, out *claims) error {
	e := newCatalogEntry(want, w, out)
	var head backstageHead
	warned, unlisted := len(out.doc.Warnings), out.unlisted
	for name := range w.members() {
		if err := head.read(name, w, e); err != nil {
			return err
		}
	}
	isService, isPlugin := head.kind == "component" || head.kind == "resource", head.kind == "plugin"
	isLibrary := head.kind == "component" && (head.specType == "library" || head.specType == "documentation")
	isAsset := (isService && !isLibrary && want == contracts.TypeService) || (isPlugin && want == contracts.TypePlugin)
	if !isAsset && !head.isList {
		out.doc.Warnings, out.unlisted = out.doc.Warnings[:warned], unlisted
	}
	switch {
	case w.err != nil:
		return w.err
	case head.joined:
		return e.at.refuse(manifestsJoined)
	case head.isList:
	case head.kind == "":
		return e.at.refuse("is truncated or incomplete: an entity has no kind")
	case isLibrary:
		out.skip(head.specType)
	case isAsset && isService && !head.hasSpec:
		return e.at.refuse("is truncated or incomplete: an entity has no spec")
	case isAsset:
		e.Attributes[contracts.AttrDisplayName] = cmp.Or(e.Attributes[contracts.AttrDisplayName], e.Key)
		return e.claim("metadata.name")
	default:
		if isPlugin && out.doc.Skipped[head.kind] == 0 {
			e.at.warnf(out, "plugins have a source of their own; send the file again with format=plugins")
		} else if !isService && (catalogNear(head.kind, "component", 2) || catalogNear(head.kind, "resource", 2)) {
			e.at.warnf(out, "the entity was skipped; did you mean kind Component or Resource?")
		}
		out.skip(manifestKind(head.kind))
	}
	return nil
}

func (h *backstageHead) read(name string, w *jsonWalker, e *catalogEntry) error {
	want, out := e.Type, e.out
	switch at := w.place(); name {
	case "kind":
		h.joined = h.joined || h.kind != ""
		h.kind = strings.ToLower(w.string())
	case "metadata":
		readBackstageMetadata(w, e)
	case "spec":
		h.hasSpec, h.specType = true, readBackstageSpec(w, e)
	case "items": // as the catalogue's API answers
		h.isList = true
		for range w.elements() {
			if err := readBackstageEntity(w, want, out); err != nil {
				return err
			}
		}
	case "plugins":
		if h.isList = true; want == contracts.TypePlugin {
			return readCatalogList(w, want, contracts.AttrVersion, out)
		}
		at.warnf(out, "plugins have a source of their own; send the file again with format=plugins")
	default:
		catalogWarnMisspelt(w, out, []string{"metadata", "spec", "plugins"})
	}
	return nil
}

func readBackstageMetadata(w *jsonWalker, e *catalogEntry) {
	for name := range w.members() {
		switch name {
		case "name":
			e.Key = w.scalar()
		case "title":
			e.Attributes[contracts.AttrDisplayName] = w.scalar()
		case "description":
			e.Attributes[contracts.AttrDescription] = w.scalar()
		default:
			catalogWarnMisspelt(w, e.out, []string{"name", "title", "description"})
		}
	}
}

func readBackstageSpec(w *jsonWalker, e *catalogEntry) (specType string) {
	for name := range w.members() {
		switch catalogFold(name) {
		case "type":
			specType = strings.ToLower(w.string())
		case "owner":
			e.readOwnership("owner", w)
		case "dependson":
			e.readDependencies(w, backstageDependency)
		case "version":
			e.Attributes[contracts.AttrVersion] = w.scalar()
		case "criticality":
			e.readCriticality(w)
		default:
			catalogWarnMisspelt(w, e.out, []string{"type", "owner", "dependsOn", "version", "criticality"})
		}
	}
	return specType
}

// backstageDependency reads [<kind>:][<namespace>/]<name>. A service is known by its name alone.
func backstageDependency(given string) (string, error) {
	kind, name, found := strings.Cut(given, ":")
	if !found {
		kind, name = "component", given
	}
	if kind = contracts.NormalizeKey(kind); kind != "component" && kind != "resource" {
		return "", errors.New("is neither a component nor a resource")
	}
	return catalogDependency("service:" + name[strings.LastIndexByte(name, '/')+1:])
}
