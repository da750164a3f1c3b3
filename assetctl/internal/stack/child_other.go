//go:build unix && !linux

package stack

import "syscall"

// childAttributes puts a child in a group of its own, out of Ctrl-C's reach.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
