package stack

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// PeakMemory returns the most bytes that the running process has had resident.
// It needs Linux.
func (p *Process) PeakMemory(t testing.TB) (bytes int64) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	check(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &bytes)
	check(t, err)
	return bytes << 10
}
