package localstack

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Keys are a deployment's bearer keys, made at random.
type Keys struct{ StorefrontKey, AdminKey, BackendKey string }

// launcher runs the cartq commands of one deployment.
type launcher struct {
	Keys
	binary, dir string
	env         []string
}

func newLauncher(binary string, env []string) (l launcher, err error) {
	if l.binary = binary; binary == "" {
		if l.binary, err = Binary(); err != nil {
			return l, err
		}
	}
	l.Keys = Keys{rand.Text(), rand.Text(), rand.Text()}
	// The developer's own settings could lead to a real account or database.
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "CARTQ_") || strings.HasPrefix(variable, "AWS_")
	})
	l.env = slices.Concat(inherited, []string{
		"CARTQ_STOREFRONT_KEY=" + l.StorefrontKey,
		"CARTQ_ADMIN_KEY=" + l.AdminKey,
		"CARTQ_BACKEND_KEY=" + l.BackendKey,
	}, env)
	l.dir, err = os.MkdirTemp("", "cartq-")
	return l, err
}

func (l *launcher) command(env []string, args ...string) *exec.Cmd {
	cmd := command("", nil, l.binary, args...)
	cmd.Env = slices.Concat(l.env, env)
	return cmd
}

// server prepares a role on the given port, or else a free one.
func (l *launcher) server(name, port string, env []string, args ...string) (_ *Process, err error) {
	if port == "" {
		if port, err = freePort(); err != nil {
			return nil, err
		}
	}
	metricsPort, err := freePort()
	if err != nil {
		return nil, err
	}
	address, metrics := net.JoinHostPort(loopback, port), net.JoinHostPort(loopback, metricsPort)
	args = append(args, "--listen", address, "--metrics-listen", metrics)
	return &Process{
		Name:       name,
		URL:        "http://" + address,
		MetricsURL: "http://" + metrics + "/metrics",
		LogPath:    filepath.Join(l.dir, name+".log"),
		command:    func() *exec.Cmd { return l.command(env, args...) },
		probe:      probeURL("http://" + address + "/readyz"),
		stopSignal: syscall.SIGTERM,
	}, nil
}

// ServeOptions adjusts StartServe. The zero value runs the defaults.
type ServeOptions struct {
	// Binary replaces the one that Binary returns.
	Binary string
	// Data replaces the temporary data folder. Stop leaves it in place.
	Data       string
	Flags, Env []string
}

// Serve is a running `cartq serve`.
type Serve struct {
	*Process
	Keys
	Data string
	dir  string
}

// StartServe starts `cartq serve` and waits until it is ready.
func StartServe(ctx context.Context, options ServeOptions) (_ *Serve, err error) {
	l, err := newLauncher(options.Binary, options.Env)
	if err != nil {
		return nil, err
	}
	s := &Serve{Process: &Process{}, Keys: l.Keys, Data: cmp.Or(options.Data, filepath.Join(l.dir, "data")), dir: l.dir}
	defer stopOnError(&err, s.Stop)
	process, err := l.server("serve", "", nil, append([]string{"serve", "--data", s.Data}, options.Flags...)...)
	if err != nil {
		return nil, err
	}
	s.Process = process
	if err := s.Start(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Stop stops the server and removes its log and temporary data. To stop it for
// a while, use Process.Stop and Start.
func (s *Serve) Stop() error {
	return errors.Join(s.Process.Stop(), os.RemoveAll(s.dir))
}
