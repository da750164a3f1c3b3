package api

import (
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
)

func FuzzACursorAnswersOnlyItsOwnQuestion(f *testing.F) {
	f.Add(encodeCursor("asked", "host gn:t:asset:00"))
	f.Add(encodeCursor("other", "host gn:t:asset:00"))
	f.Add("AAAA")
	f.Fuzz(func(t *testing.T, cursor string) {
		var faults contracts.Violations
		if place := decodeCursor("asked", cursor, &faults); len(faults) == 0 && cursor != "" && encodeCursor("asked", place) != cursor {
			t.Fatalf("accepted with place %q", place)
		}
	})
}
