package localstack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Endpoints says where DynamoDB and Kinesis answer.
type Endpoints struct{ DynamoDB, Kinesis string }

// Env returns the variables that point the AWS SDK at the endpoints, with dummy
// credentials, and keep it from finding any real account.
func (e Endpoints) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL_DYNAMODB=" + e.DynamoDB,
		"AWS_ENDPOINT_URL_KINESIS=" + e.Kinesis,
		"AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=local",
		"AWS_SECRET_ACCESS_KEY=local",
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// AWS is dynalite and kinesalite. They keep their data in memory.
type AWS struct {
	Endpoints
	Dynalite, Kinesalite *Process
	dir                  string
	delay                time.Duration
}

// StartAWS starts both emulators, installing them first if need be.
func StartAWS(ctx context.Context) (*AWS, error) { return StartDistantAWS(ctx, 0) }

// StartDistantAWS starts emulators that hold each call for a delay before they
// look at it. A proxy that did so would compete with them for the machine.
func StartDistantAWS(ctx context.Context, delay time.Duration) (_ *AWS, err error) {
	node, err := findProgram("node", "nodejs")
	if err != nil {
		return nil, err
	}
	home, err := installEmulators(ctx)
	if err != nil {
		return nil, err
	}
	a := &AWS{delay: delay}
	if a.dir, err = os.MkdirTemp("", "cartq-aws-"); err != nil {
		return nil, err
	}
	defer stopOnError(&err, a.Stop)
	if a.Dynalite, err = a.launch(node, home, "dynalite", "{createTableMs: 0, deleteTableMs: 0, updateTableMs: 0}"); err != nil {
		return nil, err
	}
	if a.Kinesalite, err = a.launch(node, home, "kinesalite", "{createStreamMs: 0, updateStreamMs: 0, shardLimit: 1000}"); err != nil {
		return nil, err
	}
	if err := errors.Join(a.Dynalite.WaitReady(ctx), a.Kinesalite.WaitReady(ctx)); err != nil {
		return nil, err
	}
	a.Endpoints = Endpoints{DynamoDB: a.Dynalite.URL, Kinesis: a.Kinesalite.URL}
	return a, nil
}

// Stop stops both emulators.
func (a *AWS) Stop() error {
	for _, emulator := range []*Process{a.Dynalite, a.Kinesalite} {
		if emulator != nil {
			emulator.Kill()
		}
	}
	return os.RemoveAll(a.dir)
}

// Node would close an idle connection after 5 s, which races with its next use.
const launchScript = `const server = require(%q)(%s).listen(%s, %q), delay = %d
server.keepAliveTimeout = 0
if (delay > 0) {
  const [handle] = server.listeners("request")
  server.off("request", handle).on("request", (call, answer) => setTimeout(handle, delay, call, answer))
}`

func (a *AWS) launch(node, home, name, options string) (*Process, error) {
	emulator, err := NewProcess(name, a.dir, func(host, port string) *exec.Cmd {
		script := fmt.Sprintf(launchScript, name, options, port, host, a.delay.Milliseconds())
		// A large young generation spares the emulator's one thread most collections.
		return command(home, nil, node, "--min-semi-space-size=64", "--max-semi-space-size=64", "--eval", script)
	})
	if err != nil {
		return nil, err
	}
	return emulator, emulator.Launch()
}

// installEmulators runs npm ci unless the lock file is the one last installed,
// and returns the folder that holds node_modules.
func installEmulators(ctx context.Context) (home string, err error) {
	err = exclusively(ctx, "emulators", func(root string) error {
		home = filepath.Join(root, "localstack")
		wanted, err := os.ReadFile(filepath.Join(home, "package-lock.json"))
		if err != nil {
			return err
		}
		stamp := filepath.Join(home, "node_modules", ".installed")
		if installed, _ := os.ReadFile(stamp); bytes.Equal(installed, wanted) {
			return nil
		}
		npm, err := findProgram("npm", "npm")
		if err != nil {
			return err
		}
		if err := finish(ctx, command(home, nil, npm, "ci")); err != nil {
			return err
		}
		return os.WriteFile(stamp, wanted, 0o600)
	})
	return home, err
}
