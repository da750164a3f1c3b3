package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
)

func TestStatusShowsCheckpointHeadAndLag(t *testing.T) {
	r := newRig(t)
	r.exits(0, "status")
	r.feed.Grow(4)
	r.catchesUp()
	r.feed.Grow(3)
	log := r.feed.Events()

	var got report
	stdout, _ := r.exits(0, "status", "--json")
	r.must(json.Unmarshal([]byte(stdout), &got))
	want := place{4, log[3].EventID, "2026-04-30T08:00:00.000004Z", log[3].ChainHash, log[0].EventID}
	if got.Checkpoint != want || got.Head.ChainHash != log[6].ChainHash || *got.Lag != 3 {
		t.Errorf("got %s", stdout)
	}
	if stdout, _ = r.exits(0, "status", "--feed-addr="); !strings.Contains(stdout, want.ChainHash) || strings.Contains(stdout, "Head") {
		t.Errorf("without a feed, got:\n%s", stdout)
	}
	r.feed.Keep(1, 7)
	if stdout, _ = r.exits(3, "status"); !strings.Contains(stdout, log[1].EventID) || strings.Contains(stdout, "Lag") {
		t.Errorf("want the log's new epoch and no lag, got:\n%s", stdout)
	}
}

func eventsRig(t *testing.T) *rig {
	r := newRig(t)
	r.feed.Append("acme", contracts.TypeImage, "repo/café:1", contracts.EventCreated)
	r.feed.Append("acme-2", contracts.TypeImage, "repo/café:1", contracts.EventCreated)
	r.feed.Append("acme", contracts.TypeService, "evil\u202e\x1b[2j", contracts.EventCreated)
	r.feed.Append("acme", contracts.TypeImage, "repo/café:1", contracts.EventUpdated)
	r.catchesUp()
	t.Setenv("FINDINGS_TENANT", " Acme ")
	return r
}

func TestEventsListsWholeEventsOfOneTenant(t *testing.T) {
	r := eventsRig(t)
	log := r.feed.Events()
	for flag, want := range map[string][]contracts.Event{
		"--limit=3":                         {log[0], log[2], log[3]},
		"--limit=2":                         {log[0], log[2]},
		"--tenant=acme-2":                   {log[1]},
		"--tenant=nobody":                   nil,
		"--type=Service":                    {log[2]},
		"--type=asset.updated":              {log[3]},
		"--asset=" + log[0].AssetID:         {log[0], log[3]},
		"--asset=gn:acme:image:repo/café:1": {log[0], log[3]},
		"--asset=image:Repo/cafe\u0301:1":   {log[0], log[3]},
	} {
		stdout, stderr := r.exits(0, "events", "--json", flag)
		var got []contracts.Event
		for line := range strings.Lines(stdout) {
			var e contracts.Event
			r.must(json.Unmarshal([]byte(line), &e))
			got = append(got, e)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got\n%s", flag, stdout)
		}
		if strings.Contains(stderr, "More events") != (flag == "--limit=2") {
			t.Errorf("%s: stderr is %q", flag, stderr)
		}
	}
	if stdout, _ := r.exits(0, "events", "--json"); !strings.Contains(stdout, `"occurredAt":"2026-04-30T08:00:00.010Z"`) {
		t.Errorf("times are not in the contract's spelling:\n%s", stdout)
	}
}

func TestEventsTableShowsKeysAsPlainText(t *testing.T) {
	const want = `SEQUENCE  OCCURRED              EVENT             SOURCE                TYPE         KEY
       1  2026-04-30T08:00:00Z  asset.created     external              image        repo/café:1
       3  2026-04-30T08:00:00Z  asset.created     external              service      "evil\u202e\x1b[2j"
       4  2026-04-30T08:00:00Z  asset.updated     external              image        repo/café:1
`
	if got, _ := eventsRig(t).exits(0, "events"); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
