package graph

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
	"github.com/asset-registry/asset-registry/graph-service/internal/store"
)

// A Reason says why something was not assessed.
type Reason string

// The reasons, as the API spells them.
const (
	NoSBOM             Reason = "no_sbom"
	EmptySBOM          Reason = "empty_sbom"
	DroppedSBOM        Reason = "dropped_sbom"
	NoSourcePackages   Reason = "no_source_packages"
	UnorderedVersion   Reason = "unordered_version"
	PossibleMatch      Reason = "possible_match"
	NoImage            Reason = "no_image"
	NoEnvironment      Reason = "no_environment"
	UnknownEnvironment Reason = "unknown_environment"
	NothingIndexed     Reason = "nothing_indexed"
)

var coverageReasons = map[registry.Coverage]Reason{
	registry.NoSBOM: NoSBOM, registry.EmptySBOM: EmptySBOM, registry.DroppedSBOM: DroppedSBOM, registry.NoSources: NoSourcePackages,
}

// A Gap is something that may have the package, though no SBOM says so.
type Gap struct {
	AssetID   string // or the reference to an image that is no live asset; empty if the gap is in the whole answer
	Type      contracts.AssetType
	Name      string
	Reason    Reason
	PURL      string // the package that is in doubt
	Uncovered bool   // it is a running image without packages
}

// An assessment finds the gaps in one answer.
type assessment struct {
	view store.View
	Narrowing
	affected *reach
	known    set   // the assets that are affected whatever else they have
	sources  bool  // the question may be about a source package
	doubts   []Gap // those that the caller found
}

// gaps returns them in order: those of the whole answer, the running images, the rest.
func (a assessment) gaps(ctx context.Context) ([]Gap, error) {
	survey, err := a.view.Survey(ctx, a.Environment)
	if err != nil {
		return nil, err
	}
	kinds := []registry.Coverage{registry.EmptySBOM, registry.DroppedSBOM}
	if a.sources {
		kinds = append(kinds, registry.NoSources)
	}
	doubtful, err := a.view.WithCoverage(ctx, kinds)
	if err != nil {
		return nil, err
	}
	gaps, settled, err := a.uncovered(ctx, survey.Running, doubtful)
	if err != nil {
		return nil, err
	}
	doubts := slices.Clone(a.doubts)
	for _, asset := range doubtful {
		if !settled[asset.AssetID] {
			doubts = append(doubts, Gap{AssetID: asset.AssetID, Type: asset.Type})
		}
	}
	if doubts, err = a.narrow(ctx, slices.DeleteFunc(doubts, func(g Gap) bool { return a.known.has(a.affected.byID[g.AssetID]) })); err != nil {
		return nil, err
	}
	for _, id := range survey.Imageless {
		doubts = append(doubts, Gap{AssetID: id, Type: contracts.TypeContainer, Reason: NoImage})
	}
	if gaps, err = a.describe(ctx, slices.Concat(gaps, doubts, a.withoutEnvironment())); err != nil {
		return nil, err
	}
	if !survey.HasEnvironment {
		gaps = slices.Insert(gaps, 0, Gap{Reason: UnknownEnvironment})
	}
	if !survey.Indexed {
		gaps = slices.Insert(gaps, 0, Gap{Reason: NothingIndexed})
	}
	return gaps, nil
}

// uncovered finds the running images that have no packages under any of their digests. An SBOM
// that shares only a tag may be another build's, so it does not count. Of the doubtful images,
// it settles those that it lists, and those whose empty SBOM is made up for by another record's.
func (a assessment) uncovered(ctx context.Context, running []string, doubtful []registry.Address) (gaps []Gap, settled map[string]bool, err error) {
	refs := map[string]registry.Dependency{}
	for _, d := range registry.Dependencies(contracts.Asset{TenantID: a.view.Tenant, DependsOn: running}) {
		if _, known := refs[d.AssetID]; !known || d.Type != "" {
			refs[d.AssetID] = d
		}
	}
	ids := slices.Collect(maps.Keys(refs))
	for _, asset := range doubtful {
		if _, runs := refs[asset.AssetID]; !runs && asset.Type == contracts.TypeImage {
			ids = append(ids, asset.AssetID)
		}
	}
	if ids, err = a.view.WithoutPackages(ctx, ids); err != nil {
		return nil, nil, err
	}
	live, covered, err := a.coveredByDigest(ctx, ids)
	settled = map[string]bool{}
	for _, id := range ids {
		d, runs := refs[id]
		_, recorded := live[id]
		switch settled[id] = runs || covered[id]; {
		case !runs || covered[id]:
		case live[id]:
			gaps = append(gaps, Gap{AssetID: id, Type: contracts.TypeImage, Uncovered: true})
		case recorded || d.Type == contracts.TypeImage: // any other id may be a host's
			name := strings.TrimPrefix(d.Ref, "gn:"+a.view.Tenant+":image:")
			gaps = append(gaps, Gap{AssetID: d.Ref, Type: contracts.TypeImage, Name: name, Reason: NoSBOM, Uncovered: true})
		}
	}
	return gaps, settled, err
}

// coveredByDigest reports whether each recorded one of some images is live, and which of
// them are joined by digests to an image with packages.
func (a assessment) coveredByDigest(ctx context.Context, ids []string) (live, covered map[string]bool, err error) {
	var pending []registry.Address
	for _, id := range ids {
		pending = append(pending, registry.Address{Type: contracts.TypeImage, AssetID: id})
	}
	var images []*store.Node
	live, followed := map[string]bool{}, map[string]bool{}
	for len(pending) > 0 {
		var digests []string
		if err := a.view.Nodes(ctx, pending, store.Outline, func(n *store.Node) bool {
			known := live[n.AssetID]
			if live[n.AssetID] = !n.Tombstone; n.Tombstone || known {
				return true
			}
			images = append(images, n)
			for _, digest := range n.Digests {
				if !followed[digest] {
					followed[digest], digests = true, append(digests, digest)
				}
			}
			return true
		}); err != nil {
			return nil, nil, err
		}
		links, err := a.view.Links(ctx, digests, math.MaxInt)
		if err != nil {
			return nil, nil, err
		}
		pending = sourcesOf(slices.DeleteFunc(links, func(l store.Link) bool { return live[l.AssetID] }))
	}
	same := newReach(images, nil)
	scanned := slices.DeleteFunc(slices.Clone(same.vertices), func(v *vertex) bool { return v.Coverage == registry.NoSBOM || v.Coverage == registry.EmptySBOM })
	covered = map[string]bool{}
	for _, v := range same.spread(scanned, above, false, Narrowing{}.admits) {
		covered[v.AssetID] = true
	}
	return live, covered, nil
}

// mayAdmit also accepts a container without an environment, which may be in the one asked for.
func (a assessment) mayAdmit(n *vertex) bool {
	return a.admits(n) || n.Environment == "" && Narrowing{Running: a.Running}.admits(n)
}

// narrow drops the doubts about assets that the answer would leave out even if they were affected.
func (a assessment) narrow(ctx context.Context, doubts []Gap) ([]Gap, error) {
	if a.Narrowing == (Narrowing{}) || len(doubts) == 0 {
		return doubts, nil
	}
	r, err := reachOf(ctx, a.view, gapAddresses(doubts))
	if err != nil {
		return nil, err
	}
	kept := r.setOf(r.inUse(a.mayAdmit))
	return slices.DeleteFunc(doubts, func(g Gap) bool { return !kept.has(r.byID[g.AssetID]) }), nil
}

// withoutEnvironment lists the affected containers that are left out only for having no environment.
func (a assessment) withoutEnvironment() (gaps []Gap) {
	if a.Environment == "" {
		return nil
	}
	for _, v := range a.affected.spread(a.affected.start, above, true, a.mayAdmit) {
		if !a.admits(v) {
			gaps = append(gaps, Gap{AssetID: v.AssetID, Type: v.Type, Reason: NoEnvironment})
		}
	}
	return gaps
}

// describe names gaps, takes a missing reason from the asset's coverage, and sorts them.
func (a assessment) describe(ctx context.Context, gaps []Gap) ([]Gap, error) {
	type description struct {
		name   string
		reason Reason
	}
	described := map[string]description{}
	err := a.view.Nodes(ctx, gapAddresses(gaps), store.Whole, func(n *store.Node) bool {
		name := n.Key()
		if repository, tag := n.Attributes[contracts.AttrRepository], n.Attributes[contracts.AttrTag]; n.Type == contracts.TypeImage && repository != "" && tag != "" {
			name = repository + ":" + tag
		}
		described[n.AssetID] = description{name, coverageReasons[n.Coverage]}
		return true
	})
	for i, g := range gaps {
		gaps[i].Name, gaps[i].Reason = cmp.Or(g.Name, described[g.AssetID].name), cmp.Or(g.Reason, described[g.AssetID].reason)
	}
	slices.SortFunc(gaps, func(a, b Gap) int {
		if a.Uncovered != b.Uncovered {
			return map[bool]int{true: -1, false: 1}[a.Uncovered]
		}
		return cmp.Or(cmp.Compare(a.AssetID, b.AssetID), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.PURL, b.PURL))
	})
	return slices.Compact(gaps), err
}

func gapAddresses(gaps []Gap) []registry.Address {
	addresses := make([]registry.Address, len(gaps))
	for i, g := range gaps {
		addresses[i] = registry.Address{Type: g.Type, AssetID: g.AssetID}
	}
	return slices.Compact(addresses)
}
