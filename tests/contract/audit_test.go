package contract

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

func TestAnAuditorFollowsATenantAndProvesAnEvent(t *testing.T) {
	r := sharedRegistry(t)
	u := r.newUser(t, stack.GRPC)
	ctl, dir := r.shell(t, u.Token), t.TempDir()
	state, proof := filepath.Join(dir, "state.json"), filepath.Join(dir, "proof.json")
	u.record(t, host("a"), host("b"))
	u.put(t, function("pay", "Payments"))
	contains(t, ctl.run(2, "audit --state", state).Stderr(), "give --verifier-key")
	contains(t, ctl.run(0, "audit --state", state, "--verifier-key", r.id.VerifierKey).Stdout(), "Checked 2 events, 1 record", "tree size 3", "First audit")
	ctl.run(0, "prove host:a -o", proof)

	u.Redact("host:b").Must(t)
	kept, err := os.ReadFile(state)
	must(t, err)
	var result struct {
		Outcome          string
		Kept, Checkpoint struct{ Size int }
	}
	must(t, json.Unmarshal([]byte(ctl.run(4, "audit --json --state", state).Stdout()), &result))
	equal(t, "the result", []any{result.Outcome, result.Kept.Size, result.Checkpoint.Size}, []any{"redactions", 3, 4})
	contains(t, r.shell(t, r.newUser(t, stack.GRPC).Token).run(3, "audit --state", state).Stderr(), "this is another log")
	after, err := os.ReadFile(state)
	must(t, err)
	equal(t, "the file after two audits that did not pass", string(after), string(kept))

	contains(t, ctl.run(0, "audit --accept-redactions --state", state).Stdout(), "begins with the 3 entries", "1 redaction", "Passed.")
	contains(t, shell{t, nil}.run(0, "prove --verify", proof, "--verifier-key", r.id.VerifierKey).Stdout(), "asset.created of host:a", "is leaf 0 ")
}

func TestAnAuditWithoutRoomOnDiskGivesNoVerdict(t *testing.T) {
	r := sharedRegistry(t)
	u := r.newUser(t, stack.GRPC)
	u.record(t, host("a"))
	ctl, state := r.shell(t, u.Token), filepath.Join(t.TempDir(), "state.json")
	ctl.env["TMPDIR"] = filepath.Join(t.TempDir(), "absent")
	contains(t, ctl.run(1, "audit --state", state, "--verifier-key", r.id.VerifierKey).Stderr(), "temporary file", "absent")
	if _, err := os.Stat(state); err == nil {
		t.Error("the state was written")
	}
}
