package audit

import (
	"github.com/asset-registry/asset-registry/internal/platform/eventlog"
	"github.com/asset-registry/asset-registry/internal/platform/scratch"
)

// lineages is where a [Checker] keeps each asset's lineage.
type lineages interface {
	update(assetID string, change func(*eventlog.Lineage))
	// end calls [eventlog.Lineage.End] on each, and returns the earliest fault.
	end() (*eventlog.Fault, error)
}

// lineagesInMemory serve bundles, whose reader holds something for each asset anyway.
type lineagesInMemory map[string]*eventlog.Lineage

func (m lineagesInMemory) update(assetID string, change func(*eventlog.Lineage)) {
	if m[assetID] == nil {
		m[assetID] = &eventlog.Lineage{}
	}
	change(m[assetID])
}

func (m lineagesInMemory) end() (earliest *eventlog.Fault, _ error) {
	for _, lineage := range m {
		earliest = eventlog.Earlier(earliest, lineage.End())
	}
	return earliest, nil
}

// lineagesOnDisk serve one reading of a registry, which nothing follows.
type lineagesOnDisk struct{ *scratch.Table }

func (d lineagesOnDisk) update(assetID string, change func(*eventlog.Lineage)) {
	d.Update(assetID, func(saved []byte) {
		lineage := eventlog.LoadLineage(saved)
		change(&lineage)
		lineage.Save(saved)
	})
}

func (d lineagesOnDisk) end() (earliest *eventlog.Fault, _ error) {
	for _, saved := range d.All() {
		lineage := eventlog.LoadLineage(saved)
		earliest = eventlog.Earlier(earliest, lineage.End())
	}
	return earliest, d.Err()
}
