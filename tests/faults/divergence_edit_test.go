//go:build faults

package faults

import (
	"fmt"
	"slices"
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

// rebaseline expects the mirror to start over and follow the log, with every old
// row kept in the archive.
func (m mirroredLog) rebaseline(t *testing.T) {
	t.Helper()
	rowsOf := func(table string) string {
		return stack.Value[string](t, m.mirror, "SELECT jsonb_agg(to_jsonb(e) - 'baseline' ORDER BY sequence)::text FROM "+table+" AS e")
	}
	old := rowsOf("findings.asset_registry_events")
	stack.Run(t, 0, stack.Projector, m.env(), "rebaseline", "--yes")
	m.catchUp(t)
	m.write(t, "rebaselined-1", "rebaselined-2")
	m.catchUp(t)
	stack.Run(t, 0, stack.Projector, m.env(), "verify")
	if got := rowsOf("findings.asset_registry_archive"); got != old {
		t.Errorf("the archive holds\n%s\nbut the mirror held\n%s", got, old)
	}
}

func TestScenario09ALogThatLostItsStartIsRefusedUntilRebaselined(t *testing.T) {
	cluster := undisturbedCluster(t)
	for name, damage := range map[string]string{
		"oldest rows removed": "DELETE FROM graph.asset_registry_events WHERE sequence <= 2",
		"log emptied":         "TRUNCATE graph.asset_registry_events",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMirroredLog(t, unusedDatabase(t, cluster), unusedDatabase(t, cluster))
			m.write(t, "old-1", "old-2", "old-3", "old-4")
			projector := m.follow(t)
			rows, epoch := m.mirrorRows(t), m.log.Events(t, "graph")[0].EventID

			m.log.Exec(t, pastTheTriggers+damage)
			m.awaitRefusal(t, projector, rows, "EPOCH_DIVERGED", epoch)
			m.write(t, "new-1")
			m.refusesTwice(t, m.env(), "EPOCH_DIVERGED", epoch)
			m.rebaseline(t)
		})
	}
}

func TestScenario09ALogRebuiltFromTheSameInputsIsRefusedUntilRebaselined(t *testing.T) {
	cluster := undisturbedCluster(t)
	inputs := []string{"same-1", "same-2", "same-3"}
	m := newMirroredLog(t, unusedDatabase(t, cluster), unusedDatabase(t, cluster))
	m.write(t, inputs...)
	m.catchUp(t)
	original := m.log.Events(t, "graph")

	m = m.servedFrom(t, unusedDatabase(t, cluster))
	m.write(t, inputs...)
	rebuilt := m.log.Events(t, "graph")
	if !slices.EqualFunc(original, rebuilt, func(a, b contracts.Event) bool { return a.EventHash == b.EventHash }) {
		t.Fatalf("the same inputs gave\n%+v\nand then\n%+v", original, rebuilt)
	}
	m.refusesTwice(t, m.env(), "EPOCH_DIVERGED", original[0].EventID, rebuilt[0].EventID)
	m.rebaseline(t)
	m.holds(t)
}

func TestScenario11AnEditedPayloadByteIsFoundAndNeverMirrored(t *testing.T) {
	cluster := undisturbedCluster(t)
	m := newMirroredLog(t, unusedDatabase(t, cluster), unusedDatabase(t, cluster))
	m.write(t, "row-1", "row-2", "row-3")
	m.catchUp(t)
	m.write(t, "row-4", "row-5", "row-6")
	sound := m.log.Events(t, "graph")
	edit := func(sequence int, from, to string) {
		m.log.Exec(t, pastTheTriggers+fmt.Sprintf(`
			UPDATE graph.asset_registry_events SET payload_json = replace(payload_json, '"mark":"%s', '"mark":"%s')
			WHERE sequence = %d`, from, to, sequence))
	}
	verify := func() *stack.Process {
		return stack.Start(t, stack.GraphService, stack.Env{"GRAPH_DATABASE_URL": string(m.log)}, "verify")
	}
	verify().Wait(t, 0)

	// Ahead of the checkpoint, after a sound event that must not be stored either.
	edit(5, "r", "w")
	m.refusesTwice(t, m.env(), "PAGE_MALFORMED", "sequence 5")
	wantVerdict(t, verify(), "sequence 5")
	edit(5, "w", "r")

	// Behind it, where the projector never reads again and the mirror has the truth.
	edit(2, "r", "w")
	wantVerdict(t, verify(), "sequence 2")
	stack.Run(t, 0, stack.Projector, m.env(), "run", "--once")
	if got := m.mirror.Events(t, "findings"); !slices.Equal(got, sound) {
		t.Errorf("the mirror holds\n%+v\nwant\n%+v", got, sound)
	}
	stack.Run(t, 0, stack.Projector, m.env(), "verify")

	edit(2, "w", "r")
	verify().Wait(t, 0)
	m.holds(t)
}
