// Package localstack starts real servers on loopback, with no Docker: the
// databases, the DynamoDB and Kinesis emulators, and cartq's own roles. Tests,
// benchmarks and `make local` all use it.
//
// A context passed here bounds the start, not the server's life. Each server
// has its own temporary folder, which Stop removes.
package localstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	// startTimeout is generous, as a loaded machine starts a database slowly.
	startTimeout = 90 * time.Second
	// stopTimeout outlasts the drain of every role.
	stopTimeout   = 40 * time.Second
	probeInterval = 25 * time.Millisecond
	probeTimeout  = 3 * time.Second
	logTailBytes  = 4 << 10
)

// Process is a server that can be stopped and started again at the same address.
type Process struct {
	Name string
	// URL is where it answers, if it speaks HTTP.
	URL string
	// MetricsURL is where a role shows its metrics.
	MetricsURL string
	// LogPath gathers the output of all its runs.
	LogPath string

	command    func() *exec.Cmd
	probe      func(context.Context) error
	stopSignal syscall.Signal

	mu     sync.Mutex // guards latest
	latest *run
}

type run struct {
	process *os.Process
	exited  chan struct{}
	err     error // set before exited is closed
}

// NewProcess prepares any other server, on a free port and with its log in dir.
// It is ready when the port takes connections, and stops on SIGTERM.
func NewProcess(name, dir string, command func(host, port string) *exec.Cmd) (*Process, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort(loopback, port)
	return &Process{
		Name:       name,
		URL:        "http://" + address,
		LogPath:    filepath.Join(dir, name+".log"),
		command:    func() *exec.Cmd { return command(loopback, port) },
		probe:      probePort(address),
		stopSignal: syscall.SIGTERM,
	}, nil
}

// Start launches the process and waits until it is ready.
func (p *Process) Start(ctx context.Context) error {
	if err := p.Launch(); err != nil {
		return err
	}
	return p.WaitReady(ctx)
}

// Launch starts the process without waiting for it to be ready.
func (p *Process) Launch() error {
	if p.Running() {
		return fmt.Errorf("%s is already running", p.Name)
	}
	log, err := os.OpenFile(p.LogPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := p.command()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	// In a group of its own a child misses Ctrl-C, so servers stop in our order.
	cmd.SysProcAttr.Setpgid = true
	dieWithParent(cmd.SysProcAttr)

	next, started := &run{exited: make(chan struct{})}, make(chan error)
	go func() {
		// The kernel takes the forking thread for the parent, so it has to last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			next.err = cmd.Wait()
			close(next.exited)
		}
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	next.process = cmd.Process
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = next
	return nil
}

// WaitReady waits until the process serves. For a role that is a 200 from /readyz.
func (p *Process) WaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		attempt, cancel := context.WithTimeout(ctx, probeTimeout)
		err := p.probe(attempt)
		cancel()
		switch {
		case !p.Running():
			return fmt.Errorf("%s exited before it was ready; its log ends:\n%s", p.Name, p.LogTail())
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("%s is not ready: %w; its log ends:\n%s", p.Name, err, p.LogTail())
		}
		time.Sleep(probeInterval)
	}
}

// Stop asks the process to stop and waits. It fails unless the exit is clean.
// Stopping a process that is not running does nothing.
func (p *Process) Stop() error {
	if !p.Running() {
		return nil
	}
	current := p.current()
	_ = current.process.Signal(p.stopSignal) // fails only if it has just exited
	select {
	case <-current.exited:
	case <-time.After(stopTimeout):
		p.Kill()
		return fmt.Errorf("%s did not stop within %s; its log ends:\n%s", p.Name, stopTimeout, p.LogTail())
	}
	if current.err != nil {
		return fmt.Errorf("stop %s: %w; its log ends:\n%s", p.Name, current.err, p.LogTail())
	}
	return nil
}

// Kill is kill -9. It returns when the process is gone.
func (p *Process) Kill() {
	if current := p.current(); current != nil {
		_ = current.process.Kill() // fails only if it has exited
		<-current.exited
	}
}

// Restart stops the process cleanly, if it runs, and starts it again.
func (p *Process) Restart(ctx context.Context) error {
	if err := p.Stop(); err != nil {
		return err
	}
	return p.Start(ctx)
}

// Signal sends a signal, such as SIGSTOP to freeze the process.
func (p *Process) Signal(signal syscall.Signal) error {
	if !p.Running() {
		return errors.New(p.Name + " is not running")
	}
	return p.current().process.Signal(signal)
}

// Running reports whether the process was started and has not exited.
func (p *Process) Running() bool {
	current := p.current()
	if current == nil {
		return false
	}
	select {
	case <-current.exited:
		return false
	default:
		return true
	}
}

// PID is the process ID of the latest run. The process must have been launched.
func (p *Process) PID() int { return p.current().process.Pid }

// Log returns everything that the process has written.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.LogPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// LogTail returns the end of Log.
func (p *Process) LogTail() string {
	log := p.Log()
	return log[max(0, len(log)-logTailBytes):]
}

func (p *Process) current() *run {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.latest
}
