package cli

import (
	"io"
	"os/exec"
	"strings"
	"testing"
)

func TestBashCompletesCommandsAndFlagsAndLeavesFilesToTheShell(t *testing.T) {
	var script strings.Builder
	if err := Run(t.Context(), []string{"completion", "bash"}, &script, io.Discard); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{"assetctl im": "import impact", "bin/assetctl index x --dry": "--dry-run", "assetctl index ''": ""} {
		typed := "COMP_WORDS=(" + line + `); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _assetctl; echo "${COMPREPLY[*]}"`
		got, err := exec.Command("bash", "-c", script.String()+typed).CombinedOutput()
		if err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
}
