package contract

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pb "github.com/asset-registry/asset-registry/proto/assetregistry/v1"
	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

// importFile runs assetctl import on a file with this content.
func importFile(t *testing.T, r registry, u user, exit int, content string, flags ...string) *stack.Process {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	env := stack.Env{"ASSETCTL_ADDR": r.GRPCAddr, "ASSETCTL_TOKEN": u.Token}
	return stack.Run(t, exit, stack.Assetctl, env, append([]string{"import", path}, flags...)...)
}

func TestImportRecordsAWholeTableOrNothing(t *testing.T) {
	r := sharedRegistry(t)
	u := r.newUser(t, stack.GRPC)
	const file = "Servers\r\nHost name;Team;Contact;Criticality\r\nweb-1;platform;Ann Lee;High\r\n"
	contains(t, importFile(t, r, u, 3, file+"web-2;;;vital\r\n", "--type=host").Stderr(), "row 4, column D (Criticality)", "nothing was sent")
	contains(t, importFile(t, r, u, 0, file, "--type=host", "--dry-run").Stderr(), "A (Host name) -> key", "--map): Contact")
	equal(t, "events", u.eventTypes(t), nil)

	contains(t, importFile(t, r, u, 0, file+"web-2;;;\r\n", "--type=host", "--source=cmdb").Stdout(), "2 created")
	web := u.asset(t, "host:web-1")
	equal(t, "attributes", web.GetAttributes(), map[string]string{"asset_key": "web-1"})
	equal(t, "team and criticality", web.GetOwnership().GetOwnerTeamRef()+" "+web.GetCriticality(), "team:platform high")
	contains(t, importFile(t, r, u, 0, file, "--type=host", "--source=cmdb", "--mode=snapshot").Stdout(), "1 tombstoned")
	contains(t, importFile(t, r, u, 3, "host\n", "--type=host", "--source=cmdb", "--mode=snapshot").Stderr(), "no assets below the header")
}

func TestEditedCSVExportComesBackAsCorrections(t *testing.T) {
	r := sharedRegistry(t)
	u := r.newUser(t, stack.GRPC)
	u.record(t, host("a", "location", "Bonn", "note", "=1+1"), host("-b", "note", " 'x\r\ny "))
	export := stack.Run(t, 0, stack.Assetctl, stack.Env{"ASSETCTL_ADDR": r.GRPCAddr, "ASSETCTL_TOKEN": u.Token}, "export", "--format", "csv")
	file := export.Stdout()
	contains(t, file, ",'=1+1,")
	contains(t, export.Stderr(), fmt.Sprintf("2 assets, verified: SHA-256 %x", sha256.Sum256([]byte(file))))

	contains(t, importFile(t, r, u, 0, file, "--correct").Stdout(), "2 rows, 0 corrections")
	contains(t, importFile(t, r, u, 0, strings.Replace(file, "Bonn", "Kiel", 1), "--correct").Stdout(), "1 correction, 1 updated")
	equal(t, "sources", each(u.events(t), (*pb.Event).GetSource), []string{"external", "external", "manual"})
	claims := u.Get(&pb.GetAssetRequest{AssetId: "host:a", IncludeClaims: true}).Must(t).GetClaims()
	equal(t, "the correction", claims[0].GetAttributes(), map[string]string{"location": "Kiel"})
	importFile(t, r, u, 2, file, "--correct", "--mode=snapshot")
}

func TestCorpusTablesImport(t *testing.T) {
	dir := os.Getenv("CORPUS_DIR")
	if dir == "" {
		t.Skip("CORPUS_DIR is not set")
	}
	r := sharedRegistry(t)
	text, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	must(t, err)
	var expected map[string]json.RawMessage
	must(t, json.Unmarshal(text, &expected))
	paths, _ := filepath.Glob(filepath.Join(dir, "csv", "*"))
	if len(paths) == 0 {
		t.Fatal("the corpus has no tables")
	}
	for _, path := range paths {
		var want struct{ Rows int }
		must(t, json.Unmarshal(expected["csv/"+filepath.Base(path)], &want))
		content, err := os.ReadFile(path)
		must(t, err)
		u := r.newUser(t, stack.GRPC)
		importFile(t, r, u, 0, string(content), "--type=host")
		equal(t, path, len(u.Query(&pb.QueryAssetsRequest{}).Must(t).GetAssets()), want.Rows)
	}
}
