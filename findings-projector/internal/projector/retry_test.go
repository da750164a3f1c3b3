package projector

import (
	"testing"
	"time"
)

func TestBackoffGrowsToItsCapWithJitter(t *testing.T) {
	var o outage
	distinct := map[time.Duration]bool{}
	for i := range 200 {
		pause := o.nextPause()
		if pause <= 0 || pause > 5*time.Second || i == 0 && pause > firstBackoff || i > 10 && pause < 2*time.Second {
			t.Fatalf("pause %d is %s", i, pause)
		}
		distinct[pause] = true
	}
	if len(distinct) < 100 {
		t.Errorf("only %d distinct pauses", len(distinct))
	}
}
