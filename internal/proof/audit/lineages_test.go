package audit

import (
	"errors"
	"testing"

	"github.com/asset-registry/asset-registry/internal/platform/eventlog"
	"github.com/asset-registry/asset-registry/internal/platform/scratch"
)

func TestATableThatCannotBeReadBackNeitherPassesNorAccuses(t *testing.T) {
	for size, conclude := range map[int]func(*scratch.Table) error{
		2 * shownAssetSize:   func(table *scratch.Table) error { return (&shown{assets: table}).compare(Place{}) },
		eventlog.LineageSize: func(table *scratch.Table) error { return newChecker(Rules{}, lineagesOnDisk{table}).End() },
	} {
		table, err := scratch.NewTable(size)
		if err != nil {
			t.Fatal(err)
		}
		table.Update("an asset", func([]byte) {})
		if err := conclude(table); err != nil {
			t.Fatal(err)
		}
		table.Close()
		err = conclude(table)
		if _, accuses := errors.AsType[*Fault](err); err == nil || accuses {
			t.Errorf("values of %d bytes: got %v", size, err)
		}
	}
}
