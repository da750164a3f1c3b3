package eventlog

import (
	"bytes"
	"strings"
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
)

func TestALineageIsLoadedAsItWasSaved(t *testing.T) {
	lineages := []Lineage{{}}
	for _, assetType := range contracts.AssetTypes() {
		lineages = append(lineages, Lineage{RedactedAt: 1, sequence: 1 << 40, occurredAt: -3, eventHash: strings.Repeat("ab", 32), assetType: assetType, blank: 4, filled: 5})
	}
	for _, want := range lineages {
		saved := bytes.Repeat([]byte("x"), LineageSize)
		if want.Save(saved); LoadLineage(saved) != want {
			t.Errorf("got %+v, want %+v", LoadLineage(saved), want)
		}
	}
}
