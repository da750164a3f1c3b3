package bench

import (
	"bytes"
	"path/filepath"
	"testing"
	"time"

	"github.com/asset-registry/asset-registry/contracts"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/realistic"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

// releasedCommit is the baseline for documents and impact. make builds it from the git history.
const releasedCommit = "b4547d9e52be8c3b4e8987c9a0f9688dd60bf39e"

// A duel is today's service and that of another build, each on a database of its own.
type duel struct {
	today, other     service
	todayDB, otherDB stack.Database
	released         bool // the other is the released commit's
}

// duel has fight use both services, and then drops their databases.
func (r *rig) duel(b *testing.B, otherBin string, fight func(duel)) {
	d, id := duel{todayDB: r.newGraph(b), otherDB: r.newDatabase(b, r.source)}, stack.NewIdentityOf(b, contracts.UserScopes())
	defer r.source.drop(b, d.todayDB)
	defer r.source.drop(b, d.otherDB)
	d.today, d.other = r.serve(b, d.todayDB), userOf(b, id, stack.StartGraphAt(b, filepath.Join(otherBin, stack.GraphService), id, string(d.otherDB)))
	defer d.today.Stop(b)
	defer d.other.Stop(b)
	fight(d)
}

func (r *rig) againstReleased(b *testing.B, out *report) {
	r.duel(b, filepath.Join(stack.Root(b), ".tools", "released", releasedCommit, "bin"), func(d duel) {
		d.released = true
		out.Ratios["sbomVsReleased"], out.Ratios["snapshotVsReleased"], out.Ratios["impactVsReleased"] = d.documents(b, out)
	})
}

// documents loads a large company's estate into both, and returns how many times as quick today's service is.
func (d duel) documents(b *testing.B, out *report) (sboms, snapshots, impact float64) {
	e := realistic.Company
	sboms = d.sboms(b, out, e)
	d.settle(b)
	snapshots = d.snapshots(b, out, e)
	e.RecordCatalogue(b, d.today.user)
	e.RecordCatalogue(b, d.other.user)
	d.settle(b)
	impact = d.impact(b, out, e)
	verifyGraph(b, d.todayDB)
	return sboms, snapshots, impact
}

// settle does the upkeep that a load leaves, which would otherwise run beside the next turns.
func (d duel) settle(b *testing.B) {
	d.todayDB.Exec(b, `VACUUM ANALYZE`)
	d.otherDB.Exec(b, `VACUUM ANALYZE`)
	d.todayDB.Exec(b, `CHECKPOINT`)
}

func (d duel) sboms(b *testing.B, out *report, e realistic.Estate) float64 {
	const ours, theirs, turns = "SBOMs (documents/s)", "SBOMs, the other build (documents/s)", 15
	documents := make([][]byte, e.Images()/turns)
	rate := func(s service) float64 {
		start := time.Now()
		realistic.IndexEach(b, s.user, len(documents), func(n int) []byte { return documents[n] })
		return perSecond(len(documents), start)
	}
	for turn := range turns {
		for n := range documents {
			documents[n] = e.SBOM(turn*len(documents) + n)
		}
		out.add(ours, rate(d.today))
		out.add(theirs, rate(d.other))
	}
	return out.ratio(ours, theirs)
}

// snapshots repeats the pods, unchanged. The released service refuses a document of that size, so it
// gets two: each has half of the services, and is a snapshot of a scope of its own.
func (d duel) snapshots(b *testing.B, out *report, e realistic.Estate) float64 {
	const ours, theirs, turns = "unchanged snapshot (ms)", "unchanged snapshot, the other build (ms)", 11
	pods := func(first, end int) []byte {
		var list bytes.Buffer
		must(b, e.WritePodsOf(&list, first, end))
		return list.Bytes()
	}
	all, lower, upper := pods(0, e.Services), pods(0, e.Services/2), pods(e.Services/2, e.Services)
	send := func(s service, scope string, list []byte) int {
		return int(s.user.Index(&pb.IndexOptions{Scope: scope, Mode: "snapshot", Environment: "production"}, list).Must(b).GetUnchanged())
	}
	for turn := range turns + 1 {
		var today, other int
		wal := stack.Value[string](b, d.todayDB, `SELECT pg_current_wal_insert_lsn()::text`)
		took := milliseconds(func() { today = send(d.today, "prod", all) })
		written := stack.Value[float64](b, d.todayDB, `SELECT (pg_current_wal_insert_lsn() - $1::text::pg_lsn)::float8`, wal)
		tookOther := milliseconds(func() {
			if d.released {
				other = send(d.other, "prod-a", lower) + send(d.other, "prod-b", upper)
			} else {
				other = send(d.other, "prod", all)
			}
		})
		if turn == 0 {
			continue
		}
		if want := 3 * e.Services; today != want || other != want {
			b.Fatalf("%d assets are unchanged, and %d in the other service; want %d", today, other, want)
		}
		out.add(ours, took)
		out.add(theirs, tookOther)
		out.add("unchanged snapshot, write-ahead log (MB)", written/1e6)
	}
	return out.ratio(theirs, ours)
}

// impact asks for a package that every image has, by the name that the released service also finds.
func (d duel) impact(b *testing.B, out *report, e realistic.Estate) float64 {
	const ours, theirs, turns = "impact, until all services are named (ms)", "impact, the other build, its first answer (ms)", 21
	for range turns {
		out.add(ours, milliseconds(func() {
			for req, named := (&pb.FindImpactRequest{Component: "libssl3"}), 0; named < e.Services; {
				page := d.today.user.ImpactPage(req).Must(b)
				if named, req.Cursor = named+servicesIn(page), page.GetNextCursor(); named < e.Services && req.Cursor == "" {
					b.Fatalf("impact named %d services of %d", named, e.Services)
				}
			}
		}))
		out.add(theirs, milliseconds(func() {
			if len(d.other.user.Impact("libssl3").Must(b).GetMatches()) == 0 {
				b.Fatal("the other service found nothing")
			}
		}))
	}
	return out.ratio(theirs, ours)
}
