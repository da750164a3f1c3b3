package store

import (
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/asset-registry/asset-registry/contracts"
)

// A link is a row of graph.asset_links.
type link struct {
	target, assetID string
	assetType       contracts.AssetType
}

const (
	insertLinks = `
		INSERT INTO graph.asset_links (target, asset_id, asset_type)
		SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::text[])`
	// Going by ctid keeps this one index probe per link, whatever the statistics say.
	deleteLinks = `
		DELETE FROM graph.asset_links WHERE ctid = ANY (ARRAY (
			SELECT (SELECT ctid FROM graph.asset_links WHERE target = old.target AND asset_id = old.asset_id)
			FROM unnest($1::text[], $2::text[]) AS old (target, asset_id)
		))`
)

// queueLinks brings the links of rows up to date.
func queueLinks(batch *pgx.Batch, rows []*assetRow) {
	var added, removed []link
	for _, row := range rows {
		now := row.Links()
		added = appendMissing(added, row, now, row.storedLinks)
		removed = appendMissing(removed, row, row.storedLinks, now)
	}
	target, assetID := func(l link) string { return l.target }, func(l link) string { return l.assetID }
	if len(removed) > 0 {
		batch.Queue(deleteLinks, column(removed, target), column(removed, assetID))
	}
	if len(added) > 0 {
		batch.Queue(insertLinks, column(added, target), column(added, assetID), column(added, func(l link) string { return string(l.assetType) }))
	}
}

// appendMissing appends a link for each of targets that the sorted others lack.
func appendMissing(links []link, row *assetRow, targets, others []string) []link {
	for _, target := range targets {
		if _, found := slices.BinarySearch(others, target); !found {
			links = append(links, link{target, row.AssetID, row.Type})
		}
	}
	return links
}
