package main

import (
	"strings"
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
)

func TestVerifyPassesAnIntactMirrorInOneLine(t *testing.T) {
	r := newRig(t)
	says := func(want string, flags ...string) {
		t.Helper()
		if stdout, _ := r.exits(0, append([]string{"verify"}, flags...)...); !strings.Contains(stdout, want) || strings.Count(stdout, "\n") != 1 {
			t.Errorf("want one line with %q, got %q", want, stdout)
		}
	}
	says("no events")
	r.feed.Grow(5)
	r.feed.Append("acme", contracts.TypeService, "service-2", contracts.EventRedacted)
	r.catchesUp()
	says("6 events of 5 assets, sequence 1 to 6, chain hash " + r.feed.Events()[5].ChainHash)
	r.feed.Grow(3)
	says("3 events ahead")
	r.feed.Keep(0, 2)
	says("not compared", "--feed-addr=")
}

func TestVerifyNamesWhatIsWrongWithTheMirror(t *testing.T) {
	const events = " findings.asset_registry_events "
	for name, c := range map[string]struct{ damage, want string }{
		"edited payload":     {"UPDATE" + events + "SET payload_json = payload_json || ' ' WHERE sequence = 7", "sequence 7"},
		"blanked payload":    {"UPDATE" + events + "SET payload_json = '' WHERE sequence = 7", "sequence 7"},
		"first row removed":  {"DELETE FROM" + events + "WHERE sequence = 1", "the pinned epoch"},
		"last row removed":   {"DELETE FROM" + events + "WHERE sequence = 10", "the checkpoint"},
		"all rows removed":   {"DELETE FROM" + events, "the first row is absent"},
		"checkpoint rewound": {rewindCheckpoint, "the checkpoint"},
		"no checkpoint":      {"DELETE FROM findings.asset_registry_projection_offsets", "the checkpoint is absent"},
		"no epoch":           {"DELETE FROM findings.asset_registry_feed_state", "the pinned epoch is absent"},
		"table dropped":      {"DROP TABLE findings.asset_registry_feed_state", "SCHEMA_MISSING"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.feed.Grow(10)
			r.catchesUp()
			r.exec(c.damage)
			if stdout, stderr := r.exits(3, "verify", "--feed-addr="); stdout != "" || !strings.Contains(stderr, c.want) {
				t.Errorf("want %q and no result, got %q and %q", c.want, stdout, stderr)
			}
		})
	}
}
