package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

// A Match is a package in an asset.
type Match struct{ AssetID, PURL string }

// An Impact is where a component is, what is above it, and where nobody has looked.
type Impact struct {
	Graph
	Matches   []Match
	Uncovered []string // running images without an SBOM
	Similar   []string // other package names
}

// maxListed bounds the matches and the uncovered images, so that the walk keeps
// most of the answer.
const maxListed = 3000

// Impact finds the live assets that contain a component, and walks up from them.
func (s *Store) Impact(ctx context.Context, tenant string, q registry.ComponentQuery) (impact Impact, err error) {
	err = s.snapshot(ctx, func(tx pgx.Tx) (err error) {
		w := newWalk(tx, tenant)
		if impact.Similar, err = w.similarNames(ctx, q); err != nil {
			return err
		}
		if impact.Uncovered, err = w.uncovered(ctx); err != nil {
			return err
		}
		var start []node
		if impact.Matches, start, err = w.matches(ctx, q); err != nil {
			return err
		}
		err = w.up(ctx, start, math.MaxInt)
		impact.Graph = w.Graph
		return err
	})
	if err != nil {
		return Impact{}, fmt.Errorf("find impact: %w", err)
	}
	return impact, nil
}

// Each range runs from a name to itself, or to the last name that starts with it.
const componentsNamed = `
	SELECT DISTINCT c.asset_type, c.asset_id, c.purl, c.name
	FROM unnest($2::text[], $3::text[]) AS range (low, high), LATERAL (
		SELECT * FROM graph.asset_components WHERE tenant_id = $1 AND name BETWEEN range.low AND range.high OFFSET 0
	) AS c
	WHERE NOT (SELECT tombstone FROM graph.assets WHERE tenant_id = $1 AND asset_type = c.asset_type AND asset_id = c.asset_id)
	ORDER BY c.asset_type, c.asset_id, c.purl`

const lastRune = "\U0010FFFF"

// matches lists where the component is, and adds those assets to the walk.
func (w *walk) matches(ctx context.Context, q registry.ComponentQuery) (matches []Match, start []node, err error) {
	high := q.Names
	if q.Prefix {
		high = column(q.Names, func(name string) string { return name + lastRune })
	}
	var (
		targets []registry.Target
		c       registry.Component
		t       = registry.Target{Tenant: w.tenant}
	)
	rows, _ := w.tx.Query(ctx, componentsNamed, w.tenant, q.Names, high)
	_, err = pgx.ForEachRow(rows, []any{&t.Type, &t.AssetID, &c.PURL, &c.Name}, func() error {
		m := Match{t.AssetID, c.PURL}
		if !q.Match(c) || len(matches) > 0 && matches[len(matches)-1] == m {
			return nil
		}
		if len(matches) == maxListed || !w.spend(len(m.AssetID)+len(m.PURL)) {
			w.Truncated = true
			return errEnough
		}
		matches, targets = append(matches, m), append(targets, t)
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, nil, err
	}
	start, _, err = w.reach(ctx, targets)
	return matches, start, err
}

const namesBetween = `
	SELECT DISTINCT name FROM graph.asset_components
	WHERE tenant_id = $1 AND name > $2 AND name <= $3 ORDER BY name LIMIT 20`

func (w *walk) similarNames(ctx context.Context, q registry.ComponentQuery) ([]string, error) {
	if q.Prefix {
		return nil, nil
	}
	name := q.Names[len(q.Names)-1]
	rows, _ := w.tx.Query(ctx, namesBetween, w.tenant, name, name+lastRune)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, name := range names {
		w.spend(len(name))
	}
	return names, err
}

// uncovered lists the images of live containers that have no SBOM under any of
// their digests. An SBOM that shares only a tag may be another build's, so it does
// not count. An image that is no live asset is listed by its reference.
func (w *walk) uncovered(ctx context.Context) ([]string, error) {
	running, err := w.runningImages(ctx)
	if err != nil {
		return nil, err
	}
	live, covered, err := w.coverage(ctx, column(slices.Collect(maps.Values(running)), func(d registry.Dependency) registry.Target {
		return registry.Target{Tenant: w.tenant, Type: contracts.TypeImage, AssetID: d.AssetID}
	}))
	var list []string
	for id, d := range running {
		if _, recorded := live[id]; !live[id] && (recorded || d.Type == contracts.TypeImage) {
			list = append(list, d.Ref)
		} else if live[id] && !covered[id] {
			list = append(list, id)
		}
	}
	slices.Sort(list)
	for i, ref := range list {
		if i == maxListed || !w.spend(len(ref)) {
			w.Truncated = true
			return list[:i], err
		}
	}
	return list, err
}

// runningImages returns, by id, the dependencies of live containers that may be images.
func (w *walk) runningImages(ctx context.Context) (map[string]registry.Dependency, error) {
	running := map[string]registry.Dependency{}
	containers := registry.Filter{Types: []contracts.AssetType{contracts.TypeContainer}, Criticalities: contracts.Criticalities()}
	err := scan{Selection: Selection{Tenant: w.tenant, Filter: containers}, batchSize: stepAssets}.run(ctx, w.tx, func(payload string) error {
		container, err := contracts.ParseAsset(payload)
		for _, d := range registry.Dependencies(container) {
			if _, known := running[d.AssetID]; d.Type == contracts.TypeImage || d.Type == "" && !known {
				running[d.AssetID] = d
			}
		}
		return err
	})
	return running, err
}

// coverage reports whether each recorded one of images is live, and which are joined by digests to an SBOM.
func (w *walk) coverage(ctx context.Context, images []registry.Target) (live, covered map[string]bool, err error) {
	live, covered = map[string]bool{}, map[string]bool{}
	neighbours := map[string][]string{} // between images and digests
	var pending []string
	for len(images) > 0 {
		var digests []string
		if err := readNodes(ctx, w.tx, images, func(n node) bool {
			known := live[n.AssetID]
			if live[n.AssetID] = !n.Tombstone; known || n.Tombstone {
				return true
			}
			if neighbours[n.AssetID] = n.Digests; n.hasSBOM {
				pending = append(pending, n.AssetID)
			}
			for _, digest := range n.Digests {
				if neighbours[digest] = append(neighbours[digest], n.AssetID); len(neighbours[digest]) == 1 {
					digests = append(digests, digest)
				}
			}
			return true
		}); err != nil {
			return nil, nil, err
		}
		links, err := readLinks(ctx, w.tx, digests, math.MaxInt32)
		if err != nil {
			return nil, nil, err
		}
		images = w.sourcesOf(slices.DeleteFunc(links, func(l link) bool { return live[l.assetID] }))
	}
	for ; len(pending) > 0; pending = pending[1:] {
		if id := pending[0]; !covered[id] {
			covered[id] = true
			pending = append(pending, neighbours[id]...)
		}
	}
	return live, covered, nil
}
