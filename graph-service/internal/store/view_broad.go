package store

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
)

const (
	// Looking an asset up, with its links and aliases, costs about as much as scanning broadShare of them.
	broadShare = 10
	// These two keep a tenant's outlines to about 100 MB.
	maxOutlines  = 125_000
	linksPerNode = 4
)

// outlines are all of a tenant's live assets and links.
type outlines struct {
	nodes   map[string]*Node
	links   map[string][]Link  // by target
	sharing []registry.Address // the images that share an alias
	count   int                // of links
}

const (
	tenantFits  = `SELECT NOT EXISTS (SELECT FROM graph.assets WHERE tenant_id = $1 OFFSET $2)`
	allOutlines = `SELECT ` + outlineColumns + ` FROM graph.assets AS a WHERE tenant_id = $1 AND NOT tombstone`
	// All ids of a tenant, and all stand-ins for its aliases, lie in this range.
	allLinks = `
		SELECT target, asset_id FROM graph.asset_links WHERE target > 'gn:' || $1 || ':' AND target < 'gn:' || $1 || ';'
		ORDER BY target, asset_id LIMIT $2`
)

// Broad returns a view for a walk of outlines that starts at so many assets. If those are a good part of
// the tenant, it reads all outlines and links in two scans, and looks up only the images that share an alias. Such a view
// has no tombstones, and gives an image its aliases only if it shares one.
func (v View) Broad(ctx context.Context, start int) (View, error) {
	nodes := min(broadShare*start, maxOutlines)
	if broad, err := v.worthScanning(ctx, start, tenantFits, nodes); err != nil || !broad {
		return v, err
	}
	held := &outlines{nodes: make(map[string]*Node, 2*start), links: make(map[string][]Link, start)}
	if err := v.byBitmap(ctx, allOutlines, []any{v.Tenant}, held.scanNodes); err != nil {
		return v, err
	}
	rows, _ := v.tx.Query(ctx, allLinks, v.Tenant, linksPerNode*nodes)
	if err := held.scanLinks(rows); err != nil || held.count == linksPerNode*nodes {
		return v, err
	}
	err := v.Nodes(ctx, distinct(held.sharing), Outline, func(n *Node) bool {
		held.nodes[n.AssetID] = n
		return true
	})
	v.held = held
	return v, err
}

// worthScanning reports whether so many lookups are better replaced by a scan, which must end within rows.
func (v View) worthScanning(ctx context.Context, lookups int, fitsSQL string, rows int) (fits bool, err error) {
	if lookups >= cmp.Or(v.store.options.BroadFrom, 100) {
		err = v.tx.QueryRow(ctx, fitsSQL, v.Tenant, rows).Scan(&fits)
	}
	return fits, err
}

func (o *outlines) scanNodes(rows pgx.Rows) error {
	var row Node
	_, err := pgx.ForEachRow(rows, row.outlineFields(), func() error {
		o.nodes[row.AssetID] = new(row)
		return nil
	})
	return err
}

// scanLinks takes the types from the nodes, so that it needs only the index of the links.
func (o *outlines) scanLinks(rows pgx.Rows) error {
	defer rows.Close()
	var target, first []byte // the target so far, and the source of its first link
	for more := 0; rows.Next(); more++ {
		o.count++
		row := rows.RawValues()
		if !bytes.Equal(row[0], target) {
			target, first, more = append(target[:0], row[0]...), append(first[:0], row[1]...), 0
		}
		// A target that is no live asset is taken for an alias, which matters only once a second image has it.
		switch alias := o.nodes[string(target)] == nil; {
		case alias && more == 0:
		case alias && more == 1:
			o.addLink(target, first, alias)
			fallthrough
		default:
			o.addLink(target, row[1], alias)
		}
	}
	return rows.Err()
}

func (o *outlines) addLink(target, source []byte, alias bool) {
	n := o.nodes[string(source)]
	if n == nil {
		return
	}
	id := string(target)
	if o.links[id] = append(o.links[id], Link{id, n.AssetID, n.Type}); alias && n.Type == contracts.TypeImage {
		o.sharing = append(o.sharing, registry.Address{Type: n.Type, AssetID: n.AssetID})
	}
}

func (o *outlines) visit(targets []registry.Address, visit func(*Node) bool) {
	for _, target := range targets {
		if n := o.nodes[target.AssetID]; n != nil && (target.Type == "" || target.Type == n.Type) && !visit(n) {
			return
		}
	}
}

// linksTo keeps the order of linksByTarget.
func (o *outlines) linksTo(targets []string, limit int) (links []Link) {
	linked := slices.DeleteFunc(slices.Clone(targets), func(target string) bool { return o.links[target] == nil })
	for _, target := range sortedSet(linked) {
		links = append(links, o.links[target]...)
	}
	return links[:min(len(links), limit)]
}
