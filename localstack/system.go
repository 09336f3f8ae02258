package localstack

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
)

const loopback = "127.0.0.1"

// Ports come from below the range that systems use for outgoing connections,
// one of which could otherwise take a server's port while it restarts.
const firstPort, portCount = 12000, 20000

// portsGiven holds the ports of this process's servers, running or not.
var portsGiven sync.Map

func freePort() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(firstPort + rand.IntN(portCount))
		if _, given := portsGiven.LoadOrStore(port, true); given {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(loopback, port)); err == nil {
			return port, listener.Close()
		}
	}
	return "", errors.Join(errors.New("found no free port on loopback"), err)
}

// findProgram looks on PATH, then in the folders that match the patterns.
func findProgram(name, debianPackage string, patterns ...string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(filepath.Join(pattern, name)); len(found) > 0 {
			return found[len(found)-1], nil
		}
	}
	return "", fmt.Errorf("%s is not installed: install the system package %q, or put the program on PATH", name, debianPackage)
}

// command is exec.Command, in dir and as owner. A nil owner is this user.
func command(dir string, owner *syscall.Credential, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
	return cmd
}

// finish runs a command to its end, and puts its output in any error.
func finish(ctx context.Context, cmd *exec.Cmd) error {
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	err := cmd.Start()
	if err == nil {
		defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
		err = cmd.Wait()
	}
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), errors.Join(err, ctx.Err()), &output)
	}
	return nil
}

// Root returns the checkout that the working directory is in.
func Root(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "cartq").Output()
	if err != nil {
		return "", fmt.Errorf("find the checkout (run this from inside it): %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}

// exclusively runs work in one process at a time, as go test runs packages in parallel.
func exclusively(ctx context.Context, name string, work func(root string) error) error {
	root, err := Root(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(root, toolsDir), 0o750); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(root, toolsDir, name+".lock"))
	if _, err := lock.TryLockContext(ctx, probeInterval); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	return work(root)
}

// toolsDir is the folder of the checkout, ignored by git, for locks and builds.
const toolsDir = ".tools"

// Build compiles cartq with extra go build flags and returns the binary's path.
// The name tells builds apart; an up-to-date one costs little.
func Build(ctx context.Context, name string, flags ...string) (path string, err error) {
	err = exclusively(ctx, name, func(root string) error {
		path = filepath.Join(root, toolsDir, name)
		args := append([]string{"build", "-buildvcs=false", "-o", path}, flags...)
		return finish(ctx, command(root, nil, "go", append(args, "./cmd/cartq")...))
	})
	return path, err
}

// Binary returns the path of cartq: CARTQ_BIN if that is set, else a build of
// the checkout, made once.
var Binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("CARTQ_BIN"); path != "" {
		return filepath.Abs(path)
	}
	return Build(context.Background(), "cartq")
})

func probePort(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

func probeURL(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", url, response.Status)
		}
		return nil
	}
}
