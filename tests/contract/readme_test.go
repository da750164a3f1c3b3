package contract

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/asset-registry/asset-registry/tests/internal/stack"
)

// The README's console blocks run against a local stack. Each line of output that
// they show must appear, "..." standing for any text.
func TestTheReadmesCommandsPrintWhatItShows(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(filepath.Join(stack.Root(t), "README.md"))
	must(t, err)
	work, dir := t.TempDir(), filepath.Join(t.TempDir(), "stack")
	must(t, os.Symlink(stack.BinDir(t), filepath.Join(work, "bin")))
	must(t, os.Symlink(filepath.Join(stack.Root(t), "examples"), filepath.Join(work, "examples")))
	p, _ := up(t, dir)

	steps := 0
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(readme), -1) {
		setup := "set -e\n"
		for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			if strings.HasPrefix(command, "eval ") {
				setup += command + "\n"
			}
			steps++
			// The mirror follows a moment later, so a command may need repeating.
			p.Await(t, command+" to print\n"+shown, func() bool {
				shell := exec.Command("sh", "-c", setup+command)
				shell.Dir, shell.Env = work, []string{"PATH=" + os.Getenv("PATH"), "ASSETCTL_DIR=" + dir}
				output, err := shell.CombinedOutput()
				if err != nil {
					t.Fatalf("%s: %v\n%s", command, err, output)
				}
				return shows(string(output), shown)
			})
		}
	}
	if steps == 0 {
		t.Error("the README has no console block")
	}
	down(t, p, dir, syscall.SIGINT)
}

func shows(output, shown string) bool {
	squeeze := func(s string) string { return regexp.MustCompile(` +`).ReplaceAllString(s, " ") }
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(squeeze(strings.TrimSpace(line))), `\.\.\.`, ".*")
		if !regexp.MustCompile(pattern).MatchString(squeeze(output)) {
			return false
		}
	}
	return true
}
