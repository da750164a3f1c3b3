package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/registry"
	"github.com/asset-registry/asset-registry/graph-service/internal/store"
	"github.com/asset-registry/asset-registry/internal/platform/pgtest"
)

// The estate has images that share digests and tags, are built on each other, or are gone, and a neighbour
// whose name starts alike.
func TestScanningATenantGivesTheAnswerThatLookingUpGives(t *testing.T) {
	t.Parallel()
	url := pgtest.Migrated(t, store.Migrate)
	narrow, broad := openFixture(t, url, math.MaxInt), openFixture(t, url, 1)
	random, kinds := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	name := func(kind string) string { return fmt.Sprint(kind, ":", kind[:1], random.IntN(14)) }
	for range 12 {
		for range 8 {
			in := image(name("image")[len("image:"):], "repository", "r", "tag", fmt.Sprint(random.IntN(25)), "digest", fmt.Sprintf("sha256:%064d", random.IntN(25)))
			if random.IntN(4) == 0 {
				in.DependsOn = []string{name("image")}
			}
			narrow.index(request{Mode: "replace"}, in, "x", pick(random, "pkg:npm/p@1", "pkg:npm/p@1", "pkg:npm/p@main", "pkg:npm/q@1"))
		}
		running := container(fmt.Sprint("c", random.IntN(14)), pick(random, "running", "exited"), pick(random, "", "live"), name("image"), name("image"))
		calling := service(fmt.Sprint("s", random.IntN(14)), name("container"), name("container"), name("service"))
		_, err := narrow.try(t.Context(), request{}, running, calling)
		must(t, err)
		_, err = narrow.try(t.Context(), request{Source: "scanner.sbom", Mode: "withdraw"}, image(fmt.Sprint("i", random.IntN(14))))
		must(t, err)
		neighbour := request{Assets: []contracts.Input{running, calling}}.Check(tenant+"-2", time.Now(), new(contracts.Violations))
		_, err = narrow.Record(t.Context(), neighbour, testActor)
		must(t, err)

		for _, narrowing := range []Narrowing{{}, {Running: true}, {Environment: "live"}} {
			want := narrow.narrowed("p@<2", narrowing)
			if got := broad.narrowed("p@<2", narrowing); !reflect.DeepEqual(got, want) {
				t.Fatalf("with %+v, got\n%+v, want\n%+v", narrowing, got, want)
			}
			for _, e := range want.Edges {
				kinds[fmt.Sprint(e.Kind, e.Probable)]++
			}
		}
	}
	if len(kinds) != 3 {
		t.Errorf("the answers had only these edges: %v", kinds)
	}
}

func TestATenantWithTooManyLinksIsNotHeldInPart(t *testing.T) {
	t.Parallel()
	f := openFixture(t, pgtest.Migrated(t, store.Migrate), 1)
	f.index(request{}, image("a"), "x", "pkg:npm/p@1")
	needs := []string{"image:a"}
	for n := range 1000 {
		needs = append(needs, fmt.Sprint("host:absent-", n))
	}
	f.write("created:1", request{}, service("s", needs...))
	f.want("assets", keys(f.impact("p")), "a s")
}

func TestAScanPassesOverReplacedListsAndOtherTenants(t *testing.T) {
	t.Parallel()
	f := openFixture(t, pgtest.Migrated(t, store.Migrate), 1)
	f.index(request{}, image("a"), "x", "pkg:npm/p@1")
	f.index(request{}, image("b"), "x", "pkg:npm/p@1")
	f.index(request{Mode: "replace"}, image("b"), "x", "pkg:npm/q@1")
	neighbour := request{Assets: []contracts.Input{image("c")}}.Check(tenant+"-2", time.Now(), new(contracts.Violations))
	neighbour.AddSBOMs([]registry.SBOM{{Type: contracts.TypeImage, Key: "c", Tool: "x", Packages: column([]string{"pkg:npm/p@1"}, packageOf)}})
	_, err := f.Record(t.Context(), neighbour, testActor)
	must(t, err)

	must(t, f.View(t.Context(), tenant, func(view store.View) error {
		var ids []int32
		must(t, view.Packages(t.Context(), "npm/p", func(id int32, _ contracts.Package) { ids = append(ids, id) }))
		holders, err := view.Holders(t.Context(), ids)
		if len(holders) != 1 || holders[0].AssetID != contracts.AssetID(tenant, contracts.TypeImage, "a") {
			t.Errorf("got %v, want image a", holders)
		}
		return err
	}))
}
