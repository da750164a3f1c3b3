package main

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
)

func (r *rig) wantText(sql, want string) {
	r.Helper()
	if got := r.text(sql); got != want {
		r.Errorf("%s\ngot  %s\nwant %s", sql, got, want)
	}
}

const mirrorAsText = `
	SELECT concat((SELECT jsonb_agg(e ORDER BY sequence) FROM findings.asset_registry_events AS e),
		(SELECT concat(last_graph_recorded_at, last_graph_event_id) FROM findings.asset_registry_projection_offsets),
		(SELECT stream_epoch FROM findings.asset_registry_feed_state))`

func baselineAsText(n int) string {
	return fmt.Sprintf(`
		SELECT concat((SELECT jsonb_agg(to_jsonb(a) - 'baseline' ORDER BY sequence) FROM findings.asset_registry_archive AS a WHERE baseline = %d),
			last_graph_recorded_at, last_graph_event_id, stream_epoch)
		FROM findings.asset_registry_baselines WHERE baseline = %[1]d`, n)
}

func TestRebaselineRecoversFromEveryDivergenceAndLosesNothing(t *testing.T) {
	for _, reason := range []contracts.Reason{contracts.ReasonEpochDiverged, contracts.ReasonHistoryDiverged} {
		for name, strike := range faults[reason] {
			t.Run(name, func(t *testing.T) {
				r := newRig(t)
				r.feed.Grow(10)
				r.catchesUp()
				strike(r)
				r.exits(3, "verify")
				old := r.text(mirrorAsText)
				r.exits(0, "rebaseline", "--yes")
				r.feed.SetHook(nil)
				r.feed.Grow(1)
				r.catchesUp()
				r.exits(0, "verify")
				r.wantText(baselineAsText(1), old)
			})
		}
	}
}

func TestRebaselineWithoutYesChangesNothing(t *testing.T) {
	r := newRig(t)
	r.feed.Grow(10)
	r.catchesUp()
	r.exec("DELETE FROM findings.asset_registry_events WHERE sequence = 10")
	t.Setenv("FINDINGS_YES", "true")
	before := r.text(dump)
	if stdout, _ := r.exits(2, "rebaseline"); !strings.Contains(stdout, "9 events") || !strings.Contains(stdout, r.feed.Events()[9].EventID) {
		t.Errorf("want the count and the checkpoint, got %q", stdout)
	}
	r.wantText(dump, before)
}

func TestFailedRebaselineChangesNothing(t *testing.T) {
	r := newRig(t)
	r.feed.Grow(10)
	r.catchesUp()
	r.exec("ALTER TABLE findings.asset_registry_archive ADD CHECK (sequence < 10)")
	before := r.text(dump)
	r.exits(1, "rebaseline", "--yes")
	r.wantText(dump, before)
}

func TestRunningProjectorStartsOverAfterEachRebaseline(t *testing.T) {
	r := newRig(t)
	r.feed.Grow(200)
	r.start("--page-size=3")
	for range 8 {
		r.feed.Grow(5)
		r.exits(0, "rebaseline", "--yes")
	}
	r.converges()
	r.wantText(`
		SELECT count(*)::text FROM findings.asset_registry_baselines AS b
		WHERE last_graph_event_id IS NOT DISTINCT FROM (
			SELECT event_id FROM findings.asset_registry_archive
			WHERE baseline = b.baseline AND sequence = (SELECT count(*) FROM findings.asset_registry_archive WHERE baseline = b.baseline))`, "8")
}

const blankedInArchive = `
	SELECT coalesce(string_agg(baseline || ':' || sequence, ' ' ORDER BY baseline, sequence), '')
	FROM findings.asset_registry_archive WHERE payload_json = ''`

func TestOnlyANewRedactionBlanksTheArchive(t *testing.T) {
	r := newRig(t)
	r.feed.Grow(2)
	for _, what := range []contracts.EventType{contracts.EventRedacted, contracts.EventRestored, contracts.EventUpdated} {
		r.feed.Append("acme", contracts.TypeService, "service-1", what)
	}
	r.catchesUp()
	r.feed.Keep(0, 3)
	for range 2 {
		r.exits(0, "rebaseline", "--yes")
		r.catchesUp()
	}
	r.wantText(blankedInArchive, "1:1 2:1")

	r.feed.Append("acme", contracts.TypeService, "service-1", contracts.EventRedacted)
	r.catchesUp()
	r.wantText(blankedInArchive, "1:1 1:3 1:4 1:5 2:1 2:3")
}

func TestRunTimeRoleKeepsItsGrantsButCannotRebaseline(t *testing.T) {
	r := newRig(t)
	role := "projector_" + strings.ToLower(rand.Text())
	r.exec(strings.ReplaceAll(`
		CREATE ROLE projector LOGIN PASSWORD 'projector';
		GRANT USAGE ON SCHEMA findings TO projector;
		GRANT SELECT ON ALL TABLES IN SCHEMA findings TO projector;
		GRANT INSERT ON findings.asset_registry_events TO projector;
		GRANT UPDATE (payload_json) ON findings.asset_registry_events, findings.asset_registry_archive TO projector;
		GRANT INSERT, UPDATE ON findings.asset_registry_projection_offsets, findings.asset_registry_feed_state TO projector`,
		"projector", role))
	defer r.exec("DROP OWNED BY " + role + "; DROP ROLE " + role)
	u, err := url.Parse(r.url)
	r.must(err)
	u.User = url.UserPassword(role, role)
	asRole := "--database-url=" + u.String()

	r.feed.Grow(2)
	r.catchesUp(asRole)
	if _, stderr := r.exits(1, "rebaseline", "--yes", asRole); !strings.Contains(stderr, "owns schema findings") {
		t.Errorf("want the role that it needs, got %q", stderr)
	}
	r.exits(0, "rebaseline", "--yes")
	r.feed.Append("acme", contracts.TypeService, "service-2", contracts.EventRedacted)
	r.catchesUp(asRole)
	r.exits(0, "verify", asRole)
	r.wantText(blankedInArchive, "1:2")
}
