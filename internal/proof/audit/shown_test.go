package audit

import (
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/internal/platform/scratch"
)

func TestUnderstatingTheLastSequenceHidesNoOldAsset(t *testing.T) {
	for age, passes := range map[time.Duration]bool{-time.Second: true, Leeway: true, Leeway + time.Microsecond: false} {
		assets, err := scratch.NewTable(2 * shownAssetSize)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(assets.Close)
		s := &shown{began: noon, assets: assets}
		e := &contracts.Event{Sequence: 1, AssetID: "hidden", EventType: contracts.EventUpdated, RecordedAt: noon.Add(-age)}
		s.replay(e)
		if err := s.compare(Place{Event: e.Position()}); (err == nil) != passes {
			t.Errorf("an unlisted asset from %s before the listing: got %v, want a pass: %t", age, err, passes)
		}
	}
}

func TestAnExportThatCannotBeReadBackAccusesNobody(t *testing.T) {
	export := io.MultiReader(strings.NewReader(`{"assetId":"`), iotest.ErrReader(syscall.EIO))
	if err := new(shown).readExport(export, listings[0]); !errors.Is(err, syscall.EIO) {
		t.Errorf("got %v, want the error of reading", err)
	}
}
