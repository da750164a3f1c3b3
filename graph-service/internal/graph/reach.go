package graph

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
	"github.com/asset-registry/asset-registry/graph-service/internal/store"
)

// A Narrowing leaves containers out of an answer, and with them the images that only
// they run and whatever is reached only through them.
type Narrowing struct {
	Running     bool   // leave out those that have stopped
	Environment string // spelt like a key; leave out those of other environments, or of none
}

func (f Narrowing) admits(n *vertex) bool {
	return n.Type != contracts.TypeContainer || (!f.Running || !n.Stopped) && (f.Environment == "" || n.Environment == f.Environment)
}

// A vertex is an asset within one reach.
type vertex struct {
	*store.Node
	place        int       // among the reach's vertices
	above, below []*vertex // along depends_on edges
	spread       int       // the last that reached it
}

func above(v *vertex) []*vertex { return v.above }
func below(v *vertex) []*vertex { return v.below }

// A set holds some vertices of one reach, by their places.
type set []bool

func (s set) has(v *vertex) bool { return v != nil && s[v.place] }

// An arc is an edge with the vertices at its ends.
type arc struct {
	*Edge
	from, to *vertex
}

// A reach is some live assets and all that is above them, as outlines.
type reach struct {
	start, vertices []*vertex
	byID            map[string]*vertex
	arcs            []arc
	images          map[string][]*vertex // by alias
	spreads         int                  // so far
}

func newReach(nodes []*store.Node, edges []Edge) *reach {
	r := &reach{vertices: make([]*vertex, len(nodes)), byID: make(map[string]*vertex, len(nodes)), arcs: make([]arc, len(edges)), images: map[string][]*vertex{}}
	for place, n := range nodes {
		v := &vertex{Node: n, place: place}
		r.vertices[place], r.byID[n.AssetID] = v, v
		for _, alias := range slices.Concat(n.Digests, n.Tags) {
			r.images[alias] = append(r.images[alias], v)
		}
	}
	for i, e := range edges {
		from, to := r.byID[e.From], r.byID[e.To]
		if r.arcs[i] = (arc{&edges[i], from, to}); e.Kind == dependsOn {
			to.above, from.below = append(to.above, from), append(from.below, to)
		}
	}
	return r
}

func reachOf(ctx context.Context, view store.View, assets []registry.Address) (*reach, error) {
	view, err := view.Broad(ctx, len(assets))
	if err != nil {
		return nil, err
	}
	w := newWalk(view, store.Outline, len(assets))
	start, _, _, err := w.reach(ctx, assets)
	if err != nil {
		return nil, err
	}
	if err := w.up(ctx, start, math.MaxInt); err != nil {
		return nil, err
	}
	r := newReach(w.nodes, w.Edges)
	r.start = r.vertices[:len(start)]
	return r, nil
}

// spread returns the assets that it reaches from start, along links and between the records
// of one image. It enters only what admits accepts, and guesses by tag only if byTag is set.
func (r *reach) spread(start []*vertex, links func(*vertex) []*vertex, byTag bool, admits func(*vertex) bool) (reached []*vertex) {
	r.spreads++
	followed := map[string]bool{}
	for pending := slices.Clone(start); len(pending) > 0; pending = pending[1:] {
		v := pending[0]
		if v.spread == r.spreads || !admits(v) {
			continue
		}
		v.spread, reached, pending = r.spreads, append(reached, v), append(pending, links(v)...)
		aliases := v.Digests
		if byTag {
			aliases = slices.Concat(v.Digests, v.Tags)
		}
		for _, alias := range aliases {
			if !followed[alias] {
				followed[alias], pending = true, append(pending, r.images[alias]...)
			}
		}
	}
	return reached
}

func (r *reach) setOf(vertices []*vertex) set {
	s := make(set, len(r.vertices))
	for _, v := range vertices {
		s[v.place] = true
	}
	return s
}

// inUse returns what is reached through admitted assets, without the images that lead to none of another type.
func (r *reach) inUse(admits func(*vertex) bool) []*vertex {
	reached := r.spread(r.start, above, true, admits)
	isReached := r.setOf(reached).has
	users := slices.DeleteFunc(reached, func(v *vertex) bool { return v.Type == contracts.TypeImage })
	return r.spread(users, below, true, isReached)
}

// narrowed returns the assets that an answer shows.
func (r *reach) narrowed(f Narrowing) []*vertex {
	if f == (Narrowing{}) {
		return r.vertices
	}
	return r.inUse(f.admits)
}

// inOrder sorts assets by rank. Within a rank the oldest come first, so that a new asset
// disturbs as few pages as can be.
func inOrder(assets []*vertex, rank func(*vertex) int) []*vertex {
	byRank := map[int][]*vertex{}
	for _, v := range assets {
		r := rank(v)
		byRank[r] = append(byRank[r], v)
	}
	sorted := make([]*vertex, 0, len(assets))
	for _, r := range slices.Sorted(maps.Keys(byRank)) {
		slices.SortFunc(byRank[r], func(a, b *vertex) int {
			if order := a.CreatedAt.Compare(b.CreatedAt); order != 0 {
				return order
			}
			return cmp.Compare(a.AssetID, b.AssetID)
		})
		sorted = append(sorted, byRank[r]...)
	}
	return sorted
}

func addressesOf(holders []store.Holder) []registry.Address {
	addresses := make([]registry.Address, len(holders))
	for i, h := range holders {
		addresses[i] = h.Address
	}
	return addresses
}
