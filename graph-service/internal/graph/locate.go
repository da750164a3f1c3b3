package graph

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/graph-service/internal/store"
)

// Locations are one page of where packages run. A package goes by its place among those asked for.
type Locations struct {
	Page
	Found    []int32 // in any asset of the answer; on the first page only
	Services []Service
	Gaps     []Gap
}

// A Service is one that has some packages, or is the nearest above an asset that has.
type Service struct {
	contracts.Asset
	Packages []int32
	Probable []int32 // further ones, reached only by a tag
}

// LocatePackages finds the services that run the packages with these SHA-256 sums.
func LocatePackages(ctx context.Context, s *store.Store, tenant string, fingerprints [][]byte, narrowing Narrowing, paging Paging) (l Locations, err error) {
	err = s.View(ctx, tenant, func(view store.View) (err error) {
		l, err = locate(ctx, view, fingerprints, narrowing, paging)
		return err
	})
	if err != nil {
		return Locations{}, fmt.Errorf("locate packages: %w", err)
	}
	return l, nil
}

func locate(ctx context.Context, view store.View, fingerprints [][]byte, narrowing Narrowing, paging Paging) (l Locations, err error) {
	ids, err := view.PackageIDs(ctx, fingerprints)
	if err != nil {
		return l, err
	}
	holders, err := view.Holders(ctx, ids)
	if err != nil {
		return l, err
	}
	affected, err := reachOf(ctx, view, addressesOf(holders))
	if err != nil {
		return l, err
	}
	gaps, err := assessment{view: view, Narrowing: narrowing, affected: affected, known: affected.setOf(nil), sources: true}.gaps(ctx)
	if err != nil {
		return l, err
	}
	shown := affected.setOf(affected.narrowed(narrowing))
	holders = slices.DeleteFunc(holders, func(h store.Holder) bool { return !shown.has(affected.byID[h.AssetID]) })
	certain, probable := nearestServices(affected, shown, holders, false), nearestServices(affected, shown, holders, true)

	services := map[string]Service{}
	for v, all := range probable {
		sure := placesIn(certain[v])
		guessed := slices.DeleteFunc(placesIn(all), func(place int32) bool {
			_, isSure := slices.BinarySearch(sure, place)
			return isSure
		})
		services[v.AssetID] = Service{Packages: sure, Probable: guessed}
	}
	sorted := inOrder(slices.Collect(maps.Keys(probable)), func(*vertex) int { return 0 })
	values, page := paging.cut(withGaps(gaps, func(yield func(item) bool) {
		for _, n := range sorted {
			if s := services[n.AssetID]; !yield(item{key: [3]string{n.AssetID}, bytes: n.Bytes() + 3*(len(s.Packages)+len(s.Probable)), value: n.Node}) {
				return
			}
		}
	}))
	l = Locations{Page: page, Gaps: valuesOf[Gap](values)}
	if page.first {
		l.Found = placesIn(holders)
	}
	assets, err := view.Assets(ctx, valuesOf[*store.Node](values))
	for _, a := range assets {
		l.Services = append(l.Services, Service{a, services[a.AssetID].Packages, services[a.AssetID].Probable})
	}
	return l, err
}

// nearestServices returns, by service, the holders that lead to it without passing another service.
func nearestServices(r *reach, shown set, holders []store.Holder, byTag bool) map[*vertex][]store.Holder {
	upToServices := func(v *vertex) []*vertex {
		if v.Type == contracts.TypeService {
			return nil
		}
		return v.above
	}
	held := map[*vertex][]store.Holder{}
	for _, h := range holders {
		for _, v := range r.spread([]*vertex{r.byID[h.AssetID]}, upToServices, byTag, shown.has) {
			if v.Type == contracts.TypeService {
				held[v] = append(held[v], h)
			}
		}
	}
	return held
}

// placesIn returns, ascending, the packages that any of holders has.
func placesIn(holders []store.Holder) (places []int32) {
	var has []bool
	for _, h := range holders {
		has = append(has, make([]bool, max(0, int(h.Places[len(h.Places)-1])+1-len(has)))...)
		for _, place := range h.Places {
			has[place] = true
		}
	}
	for place, held := range has {
		if held {
			places = append(places, int32(place))
		}
	}
	return places
}
