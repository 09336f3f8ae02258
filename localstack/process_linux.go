package localstack

import "syscall"

// dieWithParent keeps a test that panics or is killed from leaving servers behind.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
