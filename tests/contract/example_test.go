package contract

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/asset-registry/asset-registry/contracts"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestInterruptedExampleEstateIsCompleted(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "stack")
	ctl := func(args ...string) string {
		return stack.Run(t, 0, stack.Assetctl, stack.Env{"ASSETCTL_DIR": dir}, args...).Stdout()
	}
	// This leaves what a first start would if it were stopped after one document.
	p := stack.Start(t, stack.Assetctl, nil, "up", "--dir", dir, "--random-ports", "--empty")
	p.Await(t, "its env file", func() bool {
		_, err := os.Stat(filepath.Join(dir, "env"))
		return err == nil
	})
	hosts, err := filepath.Abs("../../assetctl/internal/stack/example/hosts.ndjson")
	must(t, err)
	ctl("index", "--source", "inventory.example", hosts)
	down(t, p, dir, syscall.SIGINT)

	p, _ = up(t, dir)
	var assets []contracts.Asset
	must(t, json.Unmarshal([]byte(ctl("list", "--json")), &assets))
	checkExampleIsWhole(t, assets)
	contains(t, ctl("impact", "log4j-core"), "log4j-core 2.14.1", "log4j-core 2.24.3", "same image", "1 running image with no SBOM", "prod-eu/payments/ledger/app", "payouts")
	contains(t, ctl("deps", "service:payments-api"), "ledger", "card-acquirer", "velocity-rules", "db-fra-01")
	down(t, p, dir, syscall.SIGINT)
}

func checkExampleIsWhole(t *testing.T, assets []contracts.Asset) {
	t.Helper()
	ids := each(assets, func(a contracts.Asset) string { return a.AssetID })
	types := map[contracts.AssetType]bool{}
	var unrated []string
	for _, asset := range assets {
		types[asset.Type] = true
		if asset.Criticality == contracts.CriticalityUnknown || asset.Ownership.OwnerTeamRef == "" {
			unrated = append(unrated, asset.Key())
		}
		for _, need := range asset.DependsOn {
			if ref, err := contracts.ParseRef(asset.TenantID, need); err != nil || !slices.Contains(ids, ref.AssetID) {
				t.Errorf("%s needs %s, which is missing", asset.Key(), need)
			}
		}
	}
	equal(t, "types", len(types), len(contracts.AssetTypes()))
	equal(t, "assets without an owner or a rating", unrated, []string{"merchant-reports"})
}
