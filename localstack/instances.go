package localstack

import (
	"cmp"
	"context"
	_ "embed" // for haproxyConfig
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed haproxy.cfg
var haproxyConfig string

// InstancesOptions adjusts StartInstances. The zero value runs two, on a primary
// and a standby of their own.
type InstancesOptions struct {
	// Binary replaces the one that Binary returns.
	Binary string
	Count  int
	// Database, if set, is a URL to use instead of starting PostgreSQL.
	Database string
	// NoProxy leaves HAProxy out, and URL is then the first instance's.
	NoProxy bool
	// Port is HAProxy's. By default it is any free one.
	Port string
	Env  []string
}

// Instances is several `cartq serve --database` behind HAProxy.
type Instances struct {
	Keys
	URL       string
	Processes []*Process
	Database  string
	// Postgres is nil unless it was started for this deployment.
	Postgres *PostgresPair

	launcher launcher
	proxy    *Process
}

// StartInstances starts them all at once, and waits until each is ready.
func StartInstances(ctx context.Context, options InstancesOptions) (_ *Instances, err error) {
	in := &Instances{Database: options.Database}
	defer stopOnError(&err, in.Stop)
	if in.launcher, err = newLauncher(options.Binary, options.Env); err != nil {
		return nil, err
	}
	in.Keys = in.launcher.Keys
	if in.Database == "" {
		if in.Postgres, err = StartPostgresPair(ctx); err != nil {
			return nil, err
		}
		if in.Database, err = in.Postgres.NewDatabase(ctx); err != nil {
			return nil, err
		}
	}
	for i := range cmp.Or(options.Count, 2) {
		name := fmt.Sprint("serve-", i)
		process, err := in.launcher.server(name, "", []string{"CARTQ_DATABASE=" + in.Database}, "serve", "--data", filepath.Join(in.launcher.dir, name))
		if err != nil {
			return nil, err
		}
		in.Processes = append(in.Processes, process)
	}
	if err := StartAll(ctx, in.Processes); err != nil {
		return nil, err
	}
	if in.URL = in.Processes[0].URL; !options.NoProxy {
		if err := in.startProxy(ctx, options.Port); err != nil {
			return nil, err
		}
	}
	return in, nil
}

func (in *Instances) startProxy(ctx context.Context, port string) error {
	program, err := findProgram("haproxy", "haproxy", "/usr/sbin")
	if err == nil && port == "" {
		port, err = freePort()
	}
	if err != nil {
		return err
	}
	address, dir := net.JoinHostPort(loopback, port), in.launcher.dir
	defaults, _, _ := strings.Cut(haproxyConfig, "listen cartq")
	config := fmt.Appendf(nil, "%slisten cartq\n  bind %s\n", defaults, address)
	for _, p := range in.Processes {
		config = fmt.Appendf(config, "  server %s %s\n", p.Name, strings.TrimPrefix(p.URL, "http://"))
	}
	if err := os.WriteFile(filepath.Join(dir, "haproxy.cfg"), config, 0o600); err != nil {
		return err
	}
	in.URL = "http://" + address
	in.proxy = &Process{
		Name: "haproxy", LogPath: filepath.Join(dir, "haproxy.log"), probe: probeURL(in.URL + "/readyz"),
		// -dR: without SO_REUSEPORT, a port that is taken fails the start.
		command: func() *exec.Cmd { return command(dir, nil, program, "-db", "-dR", "-n", "4096", "-f", "haproxy.cfg") },
	}
	return in.proxy.Start(ctx)
}

// Stop stops the proxy and the instances, then whatever was started for them.
func (in *Instances) Stop() error {
	if in.proxy != nil {
		in.proxy.Kill()
	}
	err := each(in.Processes, (*Process).Stop)
	if in.Postgres != nil {
		err = errors.Join(err, in.Postgres.Stop())
	}
	return errors.Join(err, os.RemoveAll(in.launcher.dir))
}
