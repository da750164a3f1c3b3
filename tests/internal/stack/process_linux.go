package stack

import "syscall"

// attributes has a child stopped even if the test binary dies without cleaning up.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
