package graph

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/store"
	"github.com/asset-registry/asset-registry/internal/packages"
)

// A Match is a package in an asset.
type Match struct {
	AssetID, PURL string
	Source        string // set if only the package's source package matched
}

// An Impact is one page of where a package is, what is above it, and where nobody can tell.
type Impact struct {
	Page
	Assets  []contracts.Asset
	Edges   []Edge
	Matches []Match
	Gaps    []Gap
	Similar []string // other package names
	Present []string // on a miss, the URLs of that name with another version or namespace
	Summary Summary
}

// A Summary counts a whole answer.
type Summary struct {
	Running, NotRunning, LeftOut map[contracts.AssetType]int
	Gaps                         int
	Reasons                      map[Reason]int // of the gaps
}

const (
	maxSimilar = 20
	maxPresent = 100
)

// FindImpact finds the live assets that contain a package, and walks up from them.
func FindImpact(ctx context.Context, s *store.Store, tenant string, q packages.Query, narrowing Narrowing, paging Paging) (impact Impact, err error) {
	err = s.View(ctx, tenant, func(view store.View) (err error) {
		impact, err = findImpact(ctx, view, q, narrowing, paging)
		return err
	})
	if err != nil {
		return Impact{}, fmt.Errorf("find impact: %w", err)
	}
	return impact, nil
}

func findImpact(ctx context.Context, view store.View, q packages.Query, narrowing Narrowing, paging Paging) (impact Impact, err error) {
	found, err := search(ctx, view, q)
	if err != nil {
		return impact, err
	}
	holders, err := view.Holders(ctx, found.hits.ids())
	if err != nil {
		return impact, err
	}
	affected, err := reachOf(ctx, view, addressesOf(holders))
	if err != nil {
		return impact, err
	}
	shown := affected.narrowed(narrowing)
	running := affected.setOf(affected.inUse(Narrowing{true, narrowing.Environment}.admits))

	a := assessment{view: view, Narrowing: narrowing, affected: affected, known: affected.setOf(affected.start), sources: q.MayMatchSources()}
	if a.doubts, err = found.doubtful.doubts(ctx, view); err != nil {
		return impact, err
	}
	gaps, err := a.gaps(ctx)
	if err != nil {
		return impact, err
	}

	levels := contracts.Criticalities()
	assets := inOrder(shown, func(n *vertex) int {
		if n.Type == contracts.TypeService {
			return -1 - slices.Index(levels, n.Criticality) // the most critical first
		}
		return slices.Index([]bool{n.Type == contracts.TypeContainer, n.Type == contracts.TypeImage && running.has(n), true}, true)
	})
	values, page := paging.cut(withGaps(firstOfEach(gaps, paging.GapLimit), impactItems(affected, assets, holders, found.hits)))
	impact = Impact{Page: page, Edges: valuesOf[Edge](values), Matches: valuesOf[Match](values), Gaps: valuesOf[Gap](values)}
	impact.Summary = summarise(affected, affected.setOf(shown), running, gaps)
	if impact.Assets, err = view.Assets(ctx, valuesOf[*store.Node](values)); err != nil || !page.first {
		return impact, err
	}
	if impact.Similar, err = found.similar.held(ctx, view, maxSimilar); err != nil || len(holders) > 0 {
		return impact, err
	}
	impact.Present, err = found.present.held(ctx, view, maxPresent)
	return impact, err
}

// impactItems yields each asset with its matches, and with its edges to the assets before it.
func impactItems(r *reach, assets []*vertex, holders []store.Holder, hits candidates) iter.Seq[item] {
	turn := make([]int, len(r.vertices)) // from 1
	for i, v := range assets {
		turn[v.place] = i + 1
	}
	edgesAt := make([][]Edge, len(assets)+1)
	for _, a := range r.arcs {
		if from, to := turn[a.from.place], turn[a.to.place]; from > 0 && to > 0 {
			edgesAt[max(from, to)] = append(edgesAt[max(from, to)], *a.Edge)
		}
	}
	hitsIn := make([][]int32, len(r.vertices))
	for _, h := range holders {
		if v := r.byID[h.AssetID]; v != nil {
			hitsIn[v.place] = slices.CompactFunc(h.Places, func(a, b int32) bool { return hits[a].text == hits[b].text })
		}
	}
	return func(yield func(item) bool) {
		for i, n := range assets {
			if !yield(item{key: [3]string{n.AssetID}, bytes: n.Bytes(), value: n.Node}) {
				return
			}
			for _, hit := range hitsIn[n.place] {
				m := Match{n.AssetID, hits[hit].text, hits[hit].source}
				if !yield(item{[3]string{m.AssetID, m.PURL, m.Source}, 12, m}) {
					return
				}
			}
			slices.SortFunc(edgesAt[i+1], func(a, b Edge) int {
				return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Kind, b.Kind))
			})
			for _, e := range edgesAt[i+1] {
				if !yield(item{[3]string{e.From, e.To, e.Kind}, 12, e}) {
					return
				}
			}
		}
	}
}

func summarise(affected *reach, shown, running set, gaps []Gap) Summary {
	s := Summary{map[contracts.AssetType]int{}, map[contracts.AssetType]int{}, map[contracts.AssetType]int{}, len(gaps), map[Reason]int{}}
	for _, g := range gaps {
		s.Reasons[g.Reason]++
	}
	for _, n := range affected.vertices {
		switch {
		case running.has(n):
			s.Running[n.Type]++
		case shown.has(n):
			s.NotRunning[n.Type]++
		default:
			s.LeftOut[n.Type]++
		}
	}
	return s
}
