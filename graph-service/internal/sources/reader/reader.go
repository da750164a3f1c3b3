// Package reader holds what the readers of all formats share: how a format is declared,
// the caller's options, and the claims that a reader fills.
package reader

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/oci"
	"github.com/asset-registry/asset-registry/graph-service/internal/sources/scan"
	"github.com/asset-registry/asset-registry/internal/tabular/cellvalue"
)

// The limits of one document.
const (
	MaxAssets       = 100_000
	MaxDependencies = 1_000_000
)

// A Format is one kind of document, and the way to read it.
type Format struct {
	Name         string
	Source, Mode string // unless the caller names others
	Detect       func(*scan.Input) bool
	Read         func(*scan.Input, Options, *Claims) error
}

// Options are the caller's parameters. A format ignores those it has no use for.
type Options struct {
	Format      string // by default, told from the content
	Scope       string
	Mode        string // the caller's, if any
	Subject     string // "<type>:<key>"; supplies or overrides an SBOM's subject
	Environment string
	Tags        Tags
	KeyBy       map[string]bool // [ByKind], [ByNamespace], [ByRelease]
	Tenant      string          // the caller's, to which an asset list's references must belong

	Attested []AttestedSubject // set by the reader of an attestation, for the SBOM inside it
}

// An AttestedSubject is one of the things that an in-toto statement is about.
type AttestedSubject struct {
	Digest string
	Image  oci.Image // empty unless its name is an image's
}

// Claims gathers what a reader finds. It is the only way into a [registry.Document],
// and lets nothing in that the write path would refuse.
type Claims struct {
	*scan.Warnings
	Assets     []contracts.Input
	Copies     map[string]registry.Copy       // as in [registry.Document]
	Lists      map[string][]contracts.Package // likewise
	Skipped    map[string]int                 // entries that yield no asset, by kind
	MayBeEmpty bool                           // an empty snapshot is for the registry to judge
	WhyEmpty   string                         // what to tell the caller if no asset is found
	Err        error                          // the limit that was passed

	places map[string]int // "<type>:<key>" to its place in Assets
	edges  map[edge]struct{}
	sboms  []registry.SBOM
	listed map[sbomID]int             // a list's place in sboms
	groups map[string]string          // by reference, the first group that an SBOM stated
	marks  map[string][]registry.Mark // by reference
	tagged map[string]bool            // the names of the tags that some asset has
}

type edge struct {
	from int
	to   string
}

type sbomID struct{ ref, tool string }

// NewClaims returns an empty set of claims.
func NewClaims() *Claims {
	return &Claims{
		Warnings: &scan.Warnings{}, Skipped: map[string]int{},
		places: map[string]int{}, edges: map[edge]struct{}{}, listed: map[sbomID]int{}, groups: map[string]string{},
		marks: map[string][]registry.Mark{}, tagged: map[string]bool{},
	}
}

// Skip counts an entry that yields no asset.
func (c *Claims) Skip(kind string) { c.Skipped[kind]++ }

// Asset returns the asset that Add gave ref for, or nil. The pointer is good until the next Add.
func (c *Claims) Asset(ref string) *contracts.Input {
	if i, known := c.places[ref]; known {
		return &c.Assets[i]
	}
	return nil
}

// Add claims an asset and returns its reference, "<type>:<key>", or why the key
// cannot be one. An attribute that the registry would refuse is dropped with a
// warning. Of an asset named twice, the first values win.
func (c *Claims) Add(t contracts.AssetType, name string, attributes map[string]string) (string, error) {
	key, err := ParseKey(t, name)
	if err != nil {
		return "", err
	}
	ref := string(t) + ":" + key
	i, known := c.places[ref]
	if !known {
		i = len(c.Assets)
		if !c.RoomFor(i + 1) {
			return ref, nil
		}
		c.places[ref] = i
		c.Assets = append(c.Assets, contracts.Input{Type: t, Key: key, Attributes: map[string]string{}})
	}
	kept := c.Assets[i].Attributes
	for _, attribute := range slices.Sorted(maps.Keys(attributes)) {
		value := Respelt(attribute, norm.NFC.String(attributes[attribute]))
		if err := contracts.CheckAttribute(attribute, value); err != nil {
			c.Warnf("%s %q: %s was dropped: it %v", t, key, contracts.FieldName(attribute), err)
		} else if value != "" && kept[attribute] == "" {
			kept[attribute] = value
		}
	}
	return ref, nil
}

// ParseKey returns name as a key. The privacy check sees the name, the key and the
// reference, since lower-casing or a prefix can make harmless text look like a secret.
func ParseKey(t contracts.AssetType, name string) (string, error) {
	key, err := contracts.ParseKey(norm.NFC.String(name))
	if err != nil {
		return "", err
	}
	if err := contracts.CheckText(key); err != nil {
		return "", err
	}
	return key, contracts.CheckText(string(t) + ":" + key)
}

// AddService is Add for a service that a document names in passing. If the name is
// refused, it warns, counts the service as skipped and returns "".
func (c *Claims) AddService(name string, attributes map[string]string) string {
	ref, err := c.Add(contracts.TypeService, name, attributes)
	if err != nil {
		c.Warnf("a service was skipped: its name %v", err)
		c.Skip("service with a refused name")
	}
	return ref
}

// AddSBOM claims a list of packages for an asset, and fills in the list's type and key. Lists
// from one tool are united. It takes over the slice.
func (c *Claims) AddSBOM(ref string, list registry.SBOM) {
	asset := c.Asset(ref)
	if asset == nil {
		return
	}
	id := sbomID{ref, list.Tool}
	if group := c.groups[ref]; group == "" {
		c.groups[ref] = list.Group
	} else if list.Group != "" && !strings.EqualFold(group, list.Group) {
		c.Warnf("two applications share %s, one of the group %q and one of %q; send them apart, each with its own subject=service:<key>", ref, group, list.Group)
	}
	place, known := c.listed[id]
	if !known {
		list.Type, list.Key = asset.Type, asset.Key
		c.listed[id], c.sboms = len(c.sboms), append(c.sboms, list)
		return
	}
	united := &c.sboms[place]
	if united.Empty != list.Empty {
		c.Warnf("one of the SBOMs of %s lists no software, so its packages may be incomplete", ref)
	}
	united.Group, united.Empty = cmp.Or(united.Group, list.Group), united.Empty && list.Empty
	united.Packages = append(united.Packages, list.Packages...)
}

// Within fails the document if n is past limit, with a fault such as "holds more than
// %d spans". It reports whether the document is still within all its limits.
func (c *Claims) Within(n, limit int, fault string) bool {
	if n > limit && c.Err == nil {
		c.Err = scan.TooLarge(fault, limit)
	}
	return c.Err == nil
}

// RoomFor is Within for the number of assets.
func (c *Claims) RoomFor(assets int) bool {
	return c.Within(assets, MaxAssets, "names more than %d assets")
}

// RoomForDependencies is Within for the number of dependencies.
func (c *Claims) RoomForDependencies(n int) bool {
	return c.Within(n, MaxDependencies, "names more than %d dependencies between assets")
}

// Depend claims that one asset needs another. Both references come from Add.
func (c *Claims) Depend(from, to string) {
	if i, known := c.places[from]; known && from != to && c.Err == nil {
		c.edges[edge{i, to}] = struct{}{}
		c.RoomForDependencies(len(c.edges))
	}
}

// Document ends the reading of a document in format f.
func (c *Claims) Document(f Format) (*registry.Document, error) {
	if len(c.Assets) == 0 && !c.MayBeEmpty {
		return nil, scan.Refuse("document", "%s", strings.TrimSuffix("names no asset: "+c.WhyEmpty, ": "))
	}
	for e := range c.edges {
		c.Assets[e.from].DependsOn = append(c.Assets[e.from].DependsOn, e.to)
	}
	for _, asset := range c.Assets {
		slices.Sort(asset.DependsOn)
	}
	if len(c.marks) == 0 {
		c.marks = nil
	}
	return &registry.Document{
		Format: f.Name, Source: f.Source, Mode: f.Mode, Assets: c.Assets, SBOMs: c.sboms, Marks: c.marks, Warnings: c.List(), Skipped: c.Skipped,
		Copies: c.Copies, Lists: c.Lists,
	}, nil
}

// Respelt mends a value that the registry would refuse only for its spelling, such
// as 30.06.2027. One that is ambiguous stays, and is refused.
func Respelt(name, value string) string {
	if contracts.CheckAttribute(name, value) == nil {
		return value
	}
	if mended, err := cellvalue.Attribute(name, value, "", ""); err == nil && mended != "" && contracts.CheckText(value) == nil {
		return mended
	}
	return value
}

// WarnOfSharedScope warns a snapshot that names no scope, since all that send one without share their claims.
// Covers says what the scope should name.
func (c *Claims) WarnOfSharedScope(opts Options, covers string) {
	if contracts.NormalizeKey(opts.Mode) == "snapshot" && strings.TrimSpace(opts.Scope) == "" {
		c.Warnf("this snapshot has no scope, so it retires whatever another without one recorded; give a scope that names %s", covers)
	}
}
