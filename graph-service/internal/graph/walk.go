// Package graph answers what an asset needs, what needs it, and where a package runs.
package graph

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
	"github.com/asset-registry/asset-registry/graph-service/internal/store"
)

// The kinds of edge.
const (
	dependsOn = "depends_on"
	sameImage = "same_image"
)

// An Edge leads from an asset to one that it needs, or that it was reached through.
type Edge struct {
	From, To, Kind string
	Probable       bool
}

// A Graph is what a walk reached.
type Graph struct {
	Assets     []contracts.Asset // nearest first
	Edges      []Edge
	Unresolved []string
	Truncated  bool
	LeftOut    int // assets that were found, and did not fit
}

// A walk explores breadth first, within one view, until its answer is full.
type walk struct {
	Graph    // but for its assets, which are in nodes
	nodes    []*store.Node
	view     store.View
	depth    store.Depth
	budget   int
	limit    int // of assets
	maxLinks int
	reached  map[string]bool // assets and aliases
	leftOut  map[string]bool // live assets
	linked   map[Edge]bool
}

// maxLinks is more edges than fit in an answer.
const maxLinks = 40_000

// newWalk returns a walk that reads whole assets until an answer is full, or all outlines. It expects to start at so many assets.
func newWalk(view store.View, depth store.Depth, start int) *walk {
	w := &walk{
		view: view, depth: depth, budget: store.MaxAnswerBytes, limit: math.MaxInt, maxLinks: maxLinks,
		reached: make(map[string]bool, 2*start), leftOut: map[string]bool{}, linked: make(map[Edge]bool, start),
	}
	if depth == store.Outline {
		w.budget, w.maxLinks = math.MaxInt, math.MaxInt
	}
	return w
}

// Walk follows dependencies from an asset, up or down, for at most depth edges and limit assets.
func Walk(ctx context.Context, s *store.Store, tenant, assetID string, up bool, depth, limit int) (g Graph, err error) {
	err = s.View(ctx, tenant, func(view store.View) error {
		w := newWalk(view, store.Whole, 1)
		w.limit = limit
		var start []*store.Node
		if err := view.Nodes(ctx, []registry.Address{{Tenant: tenant, AssetID: assetID}}, store.Whole, func(n *store.Node) bool {
			start = append(start, n)
			return w.add(n)
		}); err != nil {
			return err
		}
		if len(start) == 0 {
			return registry.NoSuchAsset()
		}
		follow := w.down
		if up {
			follow = w.up
		}
		err := follow(ctx, start, depth)
		g = w.Graph
		g.LeftOut, g.Truncated = len(w.leftOut), g.Truncated || len(w.leftOut) > 0
		for _, n := range w.nodes {
			g.Assets = append(g.Assets, n.Asset)
		}
		return err
	})
	if err != nil {
		return Graph{}, fmt.Errorf("walk: %w", err)
	}
	return g, nil
}

// spend reports whether the answer has room for that many more bytes.
func (w *walk) spend(bytes int) bool {
	w.budget -= bytes + 8
	w.Truncated = w.Truncated || w.budget < 0
	return w.budget >= 0
}

func (w *walk) add(n *store.Node) bool {
	// Its first edge is paid for with it, so that no asset is left unconnected.
	if !w.spend(n.Bytes() + edgeBytes(n.AssetID)) {
		return false
	}
	w.reached[n.AssetID] = true
	w.nodes = append(w.nodes, n)
	return true
}

func edgeBytes(assetID string) int { return 2*len(assetID) + 24 }

// connect adds an edge whose ends were both reached. It is free if it is the
// first to lead to the asset at its far end.
func (w *walk) connect(e Edge, far string, fresh map[string]bool) {
	if e.From == e.To || w.linked[e] || !w.reached[e.From] || !w.reached[e.To] {
		return
	}
	if fresh[far] || w.spend(edgeBytes(far)) {
		delete(fresh, far)
		w.linked[e] = true
		w.Edges = append(w.Edges, e)
	}
}

// room returns how many more assets the answer may get.
func (w *walk) room() int {
	if w.budget < 0 {
		return 0
	}
	return w.limit - len(w.nodes)
}

// reach adds the live assets among targets that are new to the walk, and returns the targets that it had no room to look at.
func (w *walk) reach(ctx context.Context, targets []registry.Address) (found []*store.Node, fresh map[string]bool, rest []registry.Address, err error) {
	fresh, asked := make(map[string]bool, len(targets)), make(map[string]bool, len(targets))
	targets = slices.DeleteFunc(targets, func(t registry.Address) bool {
		known := w.reached[t.AssetID] || w.leftOut[t.AssetID] || asked[t.AssetID]
		asked[t.AssetID] = true
		return known
	})
	for rest = targets; len(rest) > 0 && w.room() > 0 && err == nil; {
		step := rest[:min(len(rest), w.room())]
		err = w.view.Nodes(ctx, step, w.depth, func(n *store.Node) bool {
			if n.Tombstone {
				return true
			}
			if !w.add(n) {
				step = step[:slices.IndexFunc(step, func(t registry.Address) bool { return t.AssetID == n.AssetID })]
				return false
			}
			found, fresh[n.AssetID] = append(found, n), true
			return true
		})
		rest = rest[len(step):]
	}
	return found, fresh, rest, err
}

// reachSources is reach for the assets that links come from. Only a live asset has links.
func (w *walk) reachSources(ctx context.Context, links []store.Link) (found []*store.Node, fresh map[string]bool, err error) {
	found, fresh, rest, err := w.reach(ctx, sourcesOf(links))
	for _, source := range rest {
		w.leftOut[source.AssetID] = true
	}
	return found, fresh, err
}

func (w *walk) down(ctx context.Context, level []*store.Node, depth int) error {
	unresolved := map[string]bool{}
	for ; depth > 0 && len(level) > 0 && w.budget >= 0; depth-- {
		var from []string
		var needs []registry.Dependency
		var targets []registry.Address
		for _, n := range level {
			for _, d := range registry.Dependencies(n.Asset) {
				from, needs, targets = append(from, n.AssetID), append(needs, d), append(targets, d.Address)
			}
		}
		found, fresh, rest, err := w.reach(ctx, targets)
		if err == nil {
			err = w.view.Nodes(ctx, rest, store.Outline, func(n *store.Node) bool {
				if !n.Tombstone {
					w.leftOut[n.AssetID] = true
				}
				return true
			})
		}
		if err != nil {
			return err
		}
		for i, d := range needs {
			w.connect(Edge{From: from[i], To: d.AssetID, Kind: dependsOn}, d.AssetID, fresh)
			if !w.reached[d.AssetID] && !w.leftOut[d.AssetID] && !unresolved[d.Ref] && w.spend(len(d.Ref)) {
				unresolved[d.Ref] = true
			}
		}
		level = found
	}
	w.Unresolved = slices.Sorted(maps.Keys(unresolved))
	return nil
}

func (w *walk) up(ctx context.Context, level []*store.Node, depth int) (err error) {
	for len(level) > 0 && w.budget >= 0 {
		if level, err = w.withSameImages(ctx, level); err != nil || depth == 0 {
			return err
		}
		depth--
		var ids []string
		for _, n := range level {
			ids = append(ids, n.AssetID)
		}
		links, err := w.linksTo(ctx, ids)
		if err != nil {
			return err
		}
		var fresh map[string]bool
		if level, fresh, err = w.reachSources(ctx, links); err != nil {
			return err
		}
		for _, l := range links {
			w.connect(Edge{From: l.AssetID, To: l.Target, Kind: dependsOn}, l.AssetID, fresh)
		}
	}
	return nil
}

// withSameImages adds to level the other records of its images. It exhausts the
// digests before it tries a tag, so that no certain edge is reported as a guess.
func (w *walk) withSameImages(ctx context.Context, level []*store.Node) ([]*store.Node, error) {
	for byDigest, byTag := 0, 0; byTag < len(level); {
		probable := byDigest == len(level)
		next := &byDigest
		if probable {
			next = &byTag
		}
		found, err := w.joinImages(ctx, level[*next:], probable)
		if err != nil {
			return nil, err
		}
		*next = len(level)
		level = append(level, found...)
	}
	return level, nil
}

// joinImages connects each image that shares a digest, or else a tag, with one of
// images to the first that has it. Connecting every pair would be quadratic.
func (w *walk) joinImages(ctx context.Context, images []*store.Node, byTag bool) ([]*store.Node, error) {
	first := map[string]string{}
	for _, n := range images {
		aliases := n.Digests
		if byTag {
			aliases = n.Tags
		}
		for _, alias := range aliases {
			if !w.reached[alias] {
				w.reached[alias], first[alias] = true, n.AssetID
			}
		}
	}
	links, err := w.linksTo(ctx, slices.Collect(maps.Keys(first)))
	if err != nil {
		return nil, err
	}
	found, fresh, err := w.reachSources(ctx, links)
	for _, l := range links {
		e := Edge{From: l.AssetID, To: first[l.Target], Kind: sameImage, Probable: byTag}
		if fresh[e.From] || !byTag && !w.linked[Edge{From: e.To, To: e.From, Kind: sameImage}] {
			w.connect(e, e.From, fresh)
		}
	}
	return found, err
}

func (w *walk) linksTo(ctx context.Context, targets []string) ([]store.Link, error) {
	links, err := w.view.Links(ctx, targets, w.maxLinks)
	w.Truncated = w.Truncated || len(links) == w.maxLinks
	return links, err
}

func sourcesOf(links []store.Link) (sources []registry.Address) {
	for _, l := range links {
		sources = append(sources, registry.Address{Type: l.AssetType, AssetID: l.AssetID})
	}
	return sources
}
