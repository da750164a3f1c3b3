package contract

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/asset-registry/asset-registry/contracts"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

// A courier runs the bundle commands with one key, in one folder.
type courier struct {
	t        *testing.T
	r        registry
	dir, key string
}

func newCourier(t *testing.T, r registry) courier {
	dir := t.TempDir()
	c := courier{t, r, dir, filepath.Join(dir, "site.key")}
	stack.Run(t, 0, stack.Assetctl, nil, "keygen", "--bundle", "--out", c.key)
	return c
}

func (c courier) as(u user, exit int, args ...string) *stack.Process {
	c.t.Helper()
	return stack.Run(c.t, exit, stack.Assetctl, stack.Env{"ASSETCTL_ADDR": c.r.GRPCAddr, "ASSETCTL_TOKEN": u.Token}, args...)
}

func (c courier) export(u user, name string, flags ...string) string {
	c.t.Helper()
	path := filepath.Join(c.dir, name)
	c.as(u, 0, append([]string{"bundle", "export", "--key", c.key, "-o", path}, flags...)...)
	return path
}

func (c courier) offline(exit int, command string, args ...string) *stack.Process {
	c.t.Helper()
	return stack.Run(c.t, exit, stack.Assetctl, nil, append([]string{"bundle", command, "--public-key", c.key + ".pub"}, args...)...)
}

func (c courier) deliver(u user, exit int, args ...string) *stack.Process {
	c.t.Helper()
	return c.as(u, exit, append([]string{"bundle", "import", "--public-key", c.key + ".pub"}, args...)...)
}

func TestReplayedBundlesGiveTheRegistrysExport(t *testing.T) {
	r := sharedRegistry(t)
	c, u, neighbour := newCourier(t, r), r.newUser(t, stack.REST), r.newUser(t, stack.GRPC)
	u.record(t, append(hosts("web", 600, "note", "<é> & \"\u2028\\"), host("leak", "note", "hunter2"), &pb.AssetInput{Type: "service", Key: "shop"})...)
	first, early := c.export(u, "1.bundle"), u.events(t)[601].GetRecordedAt()
	neighbour.record(t, host("elsewhere"))
	u.record(t, host("web-1", "note", "changed"))
	u.Delete("host:web-2").Must(t)
	u.Redact("host:leak").Must(t)
	second := c.export(u, "2.bundle", "--after", first)
	empty, full := c.export(u, "3.bundle", "--after", second), c.export(u, "full.bundle")

	for _, files := range [][]string{{empty, first, second}, {full}} {
		for _, request := range []*pb.ExportAssetsRequest{
			{Format: "ndjson"},
			{Format: "json", IncludeTombstones: true},
			{Format: "ndjson", IncludeTombstones: true, AsOf: early},
			{Format: "json", AsOf: hour(0)},
		} {
			args := append([]string{"--format", request.GetFormat(), fmt.Sprint("--include-tombstones=", request.GetIncludeTombstones())}, files...)
			if request.GetAsOf() != nil {
				args = append(args, "--as-of", request.GetAsOf().AsTime().Format(time.RFC3339Nano))
			}
			want, replay := u.Export(request).Must(t).Summary.GetContentSha256(), c.offline(0, "replay", args...)
			equal(t, fmt.Sprint("X-Content-SHA256 of ", args), fmt.Sprintf("%x", sha256.Sum256([]byte(replay.Stdout()))), want)
			contains(t, replay.Stderr(), want)
		}
	}
	equal(t, "CSV", c.offline(0, "replay", "--format=csv", full).Stdout(), c.as(u, 0, "export", "--format=csv").Stdout())

	content, err := os.ReadFile(full)
	must(t, err)
	contains(t, c.offline(0, "verify", full).Stdout(), "Verified 605 events", fmt.Sprintf("%x", sha256.Sum256(content)))
	equal(t, "redacted text in a new bundle", strings.Contains(string(content), "hunter2"), false)

	out := filepath.Join(c.dir, "out")
	contains(t, c.offline(3, "replay", "-o", out, first, empty).Stderr(), empty, "missing")
	contains(t, newCourier(t, r).offline(3, "verify", full).Stderr(), full, "not signed with a trusted key")
	contains(t, c.as(neighbour, 3, "bundle", "export", "--key", c.key, "--after", second, "-o", out).Stderr(), "does not continue "+second)
	contains(t, c.as(u, 2, "bundle", "export", "--key", c.key, "--after", second, "-o", second).Stderr(), "would replace")
	contains(t, c.as(u, 2, "bundle", "export", "-o", out).Stderr(), "give --key")
	_, err = os.Stat(out)
	equal(t, "a refused command wrote nothing", os.IsNotExist(err), true)
}

func TestAnImportRepeatsHarmlesslyAndRefusesAnOlderBundle(t *testing.T) {
	r := sharedRegistry(t)
	c, from, to := newCourier(t, r), r.newUser(t, stack.GRPC), r.newUser(t, stack.GRPC)
	shop := &pb.AssetInput{Type: "service", Key: "shop", DependsOn: []string{contracts.AssetID(from.tenant, "host", "web-0"), "host:web-1"}}
	from.record(t, append(hosts("web", 20, "location", "Oslo"), shop)...)
	from.Delete("host:web-0").Must(t)
	first := c.export(from, "1.bundle")
	contains(t, c.deliver(to, 0, first, "--dry-run").Stdout(), "20 created (dry run")
	contains(t, c.deliver(to, 0, first).Stdout(), "20 created", "scope "+from.tenant+"-")
	contains(t, c.deliver(to, 0, first).Stdout(), "20 unchanged")
	equal(t, "sources", each(to.events(t), (*pb.Event).GetSource), slices.Repeat([]string{"sync.bundle"}, 20))
	equal(t, "dependencies", to.asset(t, "service:shop").GetDependsOn(), []string{"gn:" + to.tenant + ":host:web-0", "gn:" + to.tenant + ":host:web-1"})

	from.Redact("host:web-3").Must(t)
	second := c.export(from, "2.bundle", "--after", first)
	to.Delete("host:web-4").Must(t)
	p := c.deliver(to, 0, second, first)
	contains(t, p.Stdout()+p.Stderr(), "1 tombstoned", "1 stale", "deleted or redacted here", "was redacted at its origin")
	contains(t, c.deliver(to, 3, first).Stderr(), first+" is older than")

	from.Record(&pb.RecordAssetsRequest{Mode: "snapshot", AllowMassRemoval: true}).Must(t)
	emptied := c.export(from, "3.bundle")
	contains(t, c.deliver(to, 3, emptied).Stderr(), emptied, "--allow-mass-removal")
	equal(t, "events after the refusals", len(to.events(t)), 22)
	contains(t, c.deliver(to, 0, emptied, "--allow-mass-removal").Stdout(), "18 tombstoned")
	contains(t, c.deliver(to, 3, first, second).Stderr(), second+" is older than")
}

func TestALocalStacksBundleVerifiesAfterItHasStopped(t *testing.T) {
	t.Parallel()
	dir, file := filepath.Join(t.TempDir(), "stack"), filepath.Join(t.TempDir(), "demo.bundle")
	ctl := func(args ...string) *stack.Process {
		return stack.Run(t, 0, stack.Assetctl, stack.Env{"ASSETCTL_DIR": dir}, args...)
	}
	p, _ := up(t, dir)
	contains(t, ctl("bundle", "export", "-o", file).Stderr(), filepath.Join(dir, "bundle.key.pub"))
	live := ctl("export").Stdout()
	contains(t, ctl("bundle", "import", file, "--tenant", "copy").Stdout(), fmt.Sprint(": ", strings.Count(live, "\n"), " created"))
	down(t, p, dir, syscall.SIGTERM)
	equal(t, "replay", ctl("bundle", "replay", file).Stdout(), live)
	contains(t, stack.Run(t, 2, stack.Assetctl, nil, "bundle", "verify", file).Stderr(), "give --public-key")
}
