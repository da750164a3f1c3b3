package contract

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestTheExampleConsumerResumesAndRefusesARewind(t *testing.T) {
	t.Parallel()
	r, dir := newRegistry(t), t.TempDir()
	if output, err := exec.Command("go", "build", "-C", stack.Root(t), "-o", dir, "./examples/consumer").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	consume := func() (string, error) {
		consumer := exec.Command(filepath.Join(dir, "consumer"))
		consumer.Dir, consumer.Env = dir, append(os.Environ(), "FEED_ADDR="+r.GRPCAddr, "FEED_TOKEN="+r.id.FeedToken(t))
		output, err := consumer.CombinedOutput()
		return string(output), err
	}
	u := r.newUser(t, stack.GRPC)
	for _, n := range []int{0, 600, 0, 2} {
		u.record(t, hosts(strings.Repeat("h", n%7+1), n)...)
		output, err := consume()
		must(t, err)
		equal(t, "events printed", strings.Count(output, " asset.created "), n)
	}

	r.db.Exec(t, `ALTER TABLE graph.asset_registry_events DISABLE TRIGGER USER; DELETE FROM graph.asset_registry_events WHERE sequence > 600`)
	if output, err := consume(); err == nil || !strings.Contains(output, "HISTORY_DIVERGED") {
		t.Errorf("after a rewind: %v\n%s", err, output)
	}
}
