package contract

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/asset-registry/asset-registry/contracts"
	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

// newShell returns a user of a new tenant, and a way to run assetctl as that user.
func newShell(t *testing.T) (user, func(exit int, line string, more ...string) *stack.Process) {
	r := sharedRegistry(t)
	u := r.newUser(t, stack.GRPC)
	env := stack.Env{"ASSETCTL_ADDR": r.GRPCAddr, "ASSETCTL_TOKEN": u.Token}
	return u, func(exit int, line string, more ...string) *stack.Process {
		t.Helper()
		return stack.Run(t, exit, stack.Assetctl, env, append(strings.Fields(line), more...)...)
	}
}

func TestImpactAndDepsLeadFromAPackageToItsOwner(t *testing.T) {
	u, ctl := newShell(t)
	ctl(0, "index", sbomFile)
	u.record(t,
		&pb.AssetInput{Type: "image", Key: "proxy", Attributes: map[string]string{"repository": "registry.example/proxy", "tag": "9"}},
		&pb.AssetInput{Type: "container", Key: "eu/ledger", DependsOn: []string{"image:sha256:" + strings.Repeat("5e", 32), "image:proxy", "host:n1"}},
		&pb.AssetInput{Type: "service", Key: "ledger", Criticality: "high", Ownership: &pb.Ownership{OwnerTeamRef: "team:books"}, DependsOn: []string{"container:eu/ledger"}},
	)
	svg := filepath.Join(t.TempDir(), "impact.svg")
	widened := ctl(0, "impact round --svg", svg)
	contains(t, widened.Stderr(), "Showing round* instead")
	contains(t, widened.Stdout(), "package rounding 1.3.0", "└─ image registry.example/payments/ledger:2.4.0",
		"      └─ service ledger  team:books  [high]", "1 running image with no SBOM:\n  image registry.example/proxy:9")
	picture, err := os.ReadFile(svg)
	must(t, err)
	equal(t, "picture", string(picture), ctl(0, "impact round* --svg -").Stdout())
	contains(t, ctl(0, "impact absent").Stdout(), "No SBOM of a live asset lists absent", "registry.example/proxy:9")
	contains(t, ctl(0, "impact rounding@9").Stdout(), "No SBOM of a live asset lists rounding@9")

	var impact pb.FindImpactResponse
	must(t, protojson.Unmarshal([]byte(ctl(0, "impact rounding --json").Stdout()), &impact))
	equal(t, "matches", each(impact.GetMatches(), (*pb.Match).GetPurl), []string{"pkg:generic/rounding@1.3.0"})

	contains(t, ctl(0, "deps service:ledger").Stdout(), "└─ host:n1  (unresolved)", "Needs 2 images, 1 container.")
	contains(t, ctl(0, "deps image:proxy --up --depth 1").Stdout(), "Needed by 1 container within 1 step.")
	ctl(1, "deps service:absent")
}

func TestDiffShowsWhatChangedBetweenTwoTimes(t *testing.T) {
	u, ctl := newShell(t)
	moment := func() string {
		events := u.events(t)
		return contracts.FormatTime(events[len(events)-1].GetRecordedAt().AsTime())
	}
	u.record(t, host("moved", "rack", "1"), host("gone"), host("back"), host("same"))
	u.Delete("host:back").Must(t)
	from := moment()
	u.record(t, host("moved", "rack", "2"), host("back"), host("same"), host("new"))
	u.Delete("host:gone").Must(t)
	to := moment()
	u.record(t, &pb.AssetInput{Type: "service", Key: "later"})

	shown := ctl(0, "diff", from, to).Stdout()
	contains(t, shown, "added     host:new", "removed   host:gone", "restored  host:back", `attributes.rack: "1" → "2"`,
		"1 added, 1 removed, 1 restored, 1 changed")
	equal(t, "with flags", ctl(0, "diff --from", from, "--to", to).Stdout(), shown)
	contains(t, ctl(0, "diff 2020-01-01 today").Stdout(), "5 added, 0 removed")
	var changes []struct{ Asset contracts.Asset }
	must(t, json.Unmarshal([]byte(ctl(0, "diff --type service --json", from).Stdout()), &changes))
	if len(changes) != 1 || changes[0].Asset.Key() != "later" {
		t.Errorf("got %+v", changes)
	}
}

func TestIndexOfAFolderSkipsStrangersAndFailsOnBrokenDocuments(t *testing.T) {
	u, ctl := newShell(t)
	dir := t.TempDir()
	write := func(name, content string) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	contains(t, ctl(1, "index", dir).Stderr(), "holds no known document")
	for name, content := range map[string]string{
		"README.md": "[notes](a) on this folder", "package.json": `{"private": true}`, "logo.png": "\x89PNG\r\n\x1a\n\x00\x00", "keep": "",
		".git/broken.json": "{", ".broken.json": "{",
	} {
		write(name, content)
	}
	ctl(1, "index", dir)
	sbom, err := os.ReadFile(sbomFile)
	must(t, err)
	write("deep/er/sbom", string(sbom))
	contains(t, ctl(0, "index --dry-run", dir).Stdout(), "Skipped 4 files", "Read 1 of 5 files: 1 created (dry run")
	equal(t, "events after a dry run", u.events(t), nil)
	ctl(3, "index", filepath.Join(dir, "package.json"))

	write("cut.v1", string(sbom[:len(sbom)/2]))
	write("blank.json", "")
	contains(t, ctl(3, "index", dir).Stderr(), "cut.v1", "blank.json", "2 of 3 files failed")
	equal(t, "events", u.eventTypes(t), []string{"asset.created"})
	ctl(2, "index --mode snapshot", dir)
}

func TestIndexIsLoudOnEmptyInputAndBriefOnALargeOne(t *testing.T) {
	_, ctl := newShell(t)
	contains(t, ctl(3, "index - --scope prod-eu --mode snapshot").Stderr(), "is empty")
	var rows strings.Builder
	for i := range 300 {
		fmt.Fprintf(&rows, `{"type":"host","key":"h%d"}`+"\n", i)
	}
	path := filepath.Join(t.TempDir(), "hosts.ndjson")
	must(t, os.WriteFile(path, []byte(rows.String()), 0o600))
	shown := ctl(0, "index", path).Stdout()
	contains(t, shown, "and 280 more", "300 created")
	equal(t, "lines", strings.Count(shown, "\n"), 22)
}

func TestClaimsSayWhichValueWon(t *testing.T) {
	_, ctl := newShell(t)
	ctl(0, "add host:a --source scanner.net --criticality low --team net --attr rack=1")
	ctl(0, "set host:a --criticality high --team net")
	contains(t, strings.Join(strings.Fields(ctl(0, "get host:a --claims").Stdout()), " "),
		"criticality high wins", "criticality low loses to manual", "team:net agrees", "rack=1 wins")
}
