package chaos

import (
	"context"
	"math/rand/v2"
	"time"

	"golang.org/x/sys/unix"
)

var diskFaults = []fault{{"fill the disk", fillDisk}}

// fillDisk lowers the process's file size limit, which needs no privilege, so
// that every write to its store fails. The process has to recover with no restart.
func fillDisk(ctx context.Context, d *deployment, random *rand.Rand) error {
	pid, usual := d.processes[0].PID(), unix.Rlimit{}
	if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &usual); err != nil {
		return err
	}
	if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 0, Max: usual.Max}, nil); err != nil {
		return err
	}
	sleep(ctx, between(random, 500*time.Millisecond, 2*time.Second))
	return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &usual, nil)
}
