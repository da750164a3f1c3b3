package stack

import "syscall"

// childAttributes puts a child in a group of its own, out of Ctrl-C's reach, and
// has it killed if we are.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
