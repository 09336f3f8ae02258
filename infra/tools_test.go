//go:build infra

package infra

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cartq/localstack"
)

const outputTailBytes = 3000

// must turns an error in a test's preparation into a failure: must(f())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// installed is the path of something that check.sh has installed.
func installed(t *testing.T, path string) string { return installedFor(t, "infra", path) }

func installedFor(t *testing.T, target, path string) string {
	t.Helper()
	path = must(filepath.Abs(filepath.Join("..", ".tools", target, path)))(t)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("run make check-%s, which installs the tools: %v", target, err)
	}
	return path
}

// isolated prepares a program with only the given variables and an empty home,
// so that it cannot find the developer's account, cluster or keys.
func isolated(t *testing.T, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = slices.Concat([]string{"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}, env)
	return cmd
}

// run returns a command's standard output. It must succeed.
func run(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out[max(0, len(out)-outputTailBytes):], &stderr)
	}
	return out
}

// refuse runs a command that must fail, and name the cause.
func refuse(t *testing.T, cmd *exec.Cmd, cause string) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), cause) {
		t.Errorf("%s should fail and name %q; got %v:\n%.1000s", cmd, cause, err, out)
	}
}

// newServer prepares a process that does not outlive the test.
func newServer(t *testing.T, name string, command func(host, port string) *exec.Cmd) *localstack.Process {
	t.Helper()
	server := must(localstack.NewProcess(name, t.TempDir(), command))(t)
	t.Cleanup(func() {
		server.Kill()
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", name, server.LogTail())
		}
	})
	return server
}

// startMoto returns the one endpoint of an empty stand-in for AWS.
func startMoto(t *testing.T) string {
	t.Helper()
	moto := newServer(t, "moto", func(host, port string) *exec.Cmd {
		return isolated(t, nil, installed(t, "bin/moto_server"), "--host", host, "--port", port)
	})
	check(t, moto.Start(t.Context()))
	return moto.URL
}

// startDatabase returns the URL of an empty PostgreSQL database.
func startDatabase(t *testing.T) string {
	t.Helper()
	postgres := must(localstack.StartPostgres(t.Context()))(t)
	t.Cleanup(func() { check(t, postgres.Stop()) })
	return must(postgres.NewDatabase(t.Context()))(t)
}
