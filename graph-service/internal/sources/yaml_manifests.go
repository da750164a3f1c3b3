package sources

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
)

// Manifests are a document seen as a series of objects, which may be written in
// YAML or JSON, one after another or in lists. It is the view of the formats for
// containers and catalogues.
type manifests struct {
	json   []byte
	isYAML bool
	err    error // why the YAML cannot be read

	// What the objects are.
	pods, otherKubernetes, docker       bool
	integrationList, pluginList         bool
	backstageServices, backstagePlugins bool
	backstage                           bool
}

// maxUnknownManifests is how far to look for a first object of a known sort.
const maxUnknownManifests = 1000

func (in *input) manifests() *manifests {
	if in.objects != nil {
		return in.objects
	}
	m := &manifests{}
	in.objects = m
	if first := in.firstByte(); first == '{' || first == '[' {
		m.json = in.text()
	} else if m.isYAML = yamlHasManifestKey(in.text()); m.isYAML {
		m.json, m.err = yamlToJSON(in.text())
	}
	if m.err == nil {
		w, seen := walkJSON(m.json, nil), 0
		for range w.manifests() {
			m.survey(w)
			if seen++; m.pods || m.docker || (!m.backstage && !m.otherKubernetes && seen > maxUnknownManifests) {
				break
			}
		}
	}
	return m
}

// yamlHasManifestKey spares other text the YAML parser, and its users a YAML error.
func yamlHasManifestKey(text []byte) bool {
	keys := [][]byte{[]byte("apiVersion"), []byte("kind"), []byte("integrations"), []byte("plugins")}
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		key, _, found := bytes.Cut(line, []byte(":"))
		key = bytes.Trim(key, " \t-{\"'")
		if found && slices.ContainsFunc(keys, func(k []byte) bool { return bytes.EqualFold(k, key) }) {
			return true
		}
	}
	return false
}

// survey notes what one object is, and what its items are.
func (m *manifests) survey(w *jsonWalker) {
	var kind, version string
	var hasID, hasConfig bool
	for name := range w.members() {
		switch name {
		case "kind":
			kind = strings.ToLower(w.string())
		case "apiversion":
			version = strings.ToLower(w.string())
		case "integrations":
			m.integrationList = true
		case "plugins":
			m.pluginList = true
		case "id":
			hasID = true
		case "config":
			hasConfig = true
		case "items":
			for range w.elements() {
				if !m.pods {
					m.survey(w)
				}
			}
		}
	}
	isBackstage := strings.Contains(version, "backstage.io") || (version == "" && slices.Contains(backstageKinds, kind))
	m.backstage = m.backstage || isBackstage
	m.backstageServices = m.backstageServices || (isBackstage && (kind == "component" || kind == "resource"))
	m.backstagePlugins = m.backstagePlugins || (isBackstage && kind == "plugin")
	m.pods = m.pods || kind == "pod" || kind == "podlist"
	m.otherKubernetes = m.otherKubernetes || (!isBackstage && version != "" && (kind != "" || version == "v1")) || kind == "list"
	m.docker = m.docker || (hasID && hasConfig && kind == "")
}

// holds is a format's verdict. Broken YAML belongs to whichever format asks, so that its error is told.
func (m *manifests) holds(found bool) bool { return found || m.err != nil }

// read calls object for each top-level object. A syntax error comes before the
// reader's own, which it may have caused.
func (m *manifests) read(out *claims, object func(*jsonWalker) error) error {
	if m.err != nil {
		return m.err
	}
	w := walkJSON(m.json, out)
	for range w.manifests() {
		var err error
		if w.peek() == '{' {
			err = object(w)
		} else if at := w.place(); w.peek() != 'n' {
			w.skip()
			err = at.refuse("has text where an object should be")
		}
		if err != nil {
			return cmp.Or(w.err, err)
		}
	}
	return w.err
}

// manifests runs the loop's body for each top-level value, or each of its
// elements if it is a list.
func (w *jsonWalker) manifests() func(yield func() bool) {
	return func(yield func() bool) {
		for w.err == nil && len(bytes.TrimLeft(w.text[w.dec.InputOffset():], " \t\r\n")) > 0 {
			for range w.elements() {
				if !yield() {
					return
				}
			}
		}
	}
}

// A manifestPlace is a position whose line is counted only if it is needed.
type manifestPlace struct {
	text   []byte
	offset int64
}

// place returns where the next value starts.
func (w *jsonWalker) place() manifestPlace {
	rest := bytes.TrimLeft(w.text[w.dec.InputOffset():], " \t\r\n,:")
	return manifestPlace{w.text, int64(len(w.text) - len(rest))}
}

func (p manifestPlace) refuse(fault string) error {
	return refuse("document", "%s, at line %d", fault, lineAt(p.text, p.offset))
}

func (p manifestPlace) warnf(out *claims, format string, args ...any) {
	if out.roomToWarn() {
		out.warnf("line %d: "+format, append([]any{lineAt(p.text, p.offset)}, args...)...)
	}
}

// scalar is like string, but also reads true and false.
func (w *jsonWalker) scalar() string {
	if kind := w.peek(); kind == 't' || kind == 'f' {
		return w.next().String()
	}
	return w.string()
}

// manifestsJoined is the fault of two YAML documents with no line between them,
// of which one would be lost.
const manifestsJoined = `has two objects run together, with no "---" between them`

var manifestKindName = regexp.MustCompile(`^[a-z][a-z0-9]{0,39}$`)

// manifestKind returns the name under which a skipped kind is counted.
func manifestKind(kind string) string {
	if !manifestKindName.MatchString(kind) || contracts.CheckText(kind) != nil {
		return "other"
	}
	return kind
}
