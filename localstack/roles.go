package localstack

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// RolesOptions adjusts StartRoles. The zero value runs one of each role, on
// emulators and a PostgreSQL server of their own.
type RolesOptions struct {
	// Binary replaces the one that Binary returns.
	Binary string
	// APIs, Workers and Backends count the instances. Zero means one.
	APIs, Workers, Backends int
	// Endpoints, if set, are used instead of starting emulators.
	Endpoints Endpoints
	// Database, if set, is a URL to use instead of starting PostgreSQL.
	Database string
	// Prefix names the tables and streams. By default it is random, so that
	// deployments can share emulators.
	Prefix string
	// Port is the first API's. By default it is any free one.
	Port string
	// Env goes to every command, so it suits a flag that several roles share.
	Env                                             []string
	SetupFlags, APIFlags, WorkerFlags, BackendFlags []string
	// Route, if set, may send the calls of an API or a worker through a proxy.
	// It gets the process's name and the real addresses, and returns those to
	// use. By default callers are dealt out over the backends.
	Route func(name string, aws Endpoints, backends []string) (_ Endpoints, backend string)
}

// Roles is a split deployment: `cartq api`, `worker` and `storedproc`.
type Roles struct {
	Keys
	// URL is the first API's.
	URL                     string
	APIs, Workers, Backends []*Process
	Prefix, Database        string
	Endpoints               Endpoints
	// AWS and Postgres are nil unless they were started for this deployment.
	AWS      *AWS
	Postgres *Postgres

	launcher launcher
	options  RolesOptions
}

// StartRoles runs `cartq setup`, starts the roles and waits until all are ready.
func StartRoles(ctx context.Context, options RolesOptions) (_ *Roles, err error) {
	r, err := NewRoles(ctx, options)
	if err != nil {
		return nil, err
	}
	defer stopOnError(&err, r.Stop)
	if err := r.Setup(ctx); err != nil {
		return nil, err
	}
	if err := StartAll(ctx, r.Processes()); err != nil {
		return nil, err
	}
	return r, nil
}

// NewRoles starts only what the roles depend on, and leaves Setup and the start
// of each process to the caller.
func NewRoles(ctx context.Context, options RolesOptions) (_ *Roles, err error) {
	r := &Roles{
		Prefix:    cmp.Or(options.Prefix, "cartq-"+strings.ToLower(rand.Text()[:8])),
		Database:  options.Database,
		Endpoints: options.Endpoints,
		options:   options,
	}
	defer stopOnError(&err, r.Stop)
	if r.launcher, err = newLauncher(options.Binary, append([]string{"CARTQ_PREFIX=" + r.Prefix}, options.Env...)); err != nil {
		return nil, err
	}
	r.Keys = r.launcher.Keys
	var stores errgroup.Group
	stores.Go(func() error { return r.startAWS(ctx) })
	stores.Go(func() error { return r.startDatabase(ctx) })
	if err := stores.Wait(); err != nil {
		return nil, err
	}

	for i := range max(1, options.Backends) {
		args := append([]string{"storedproc"}, options.BackendFlags...)
		backend, err := r.launcher.server(fmt.Sprint("storedproc-", i), "", []string{"CARTQ_DATABASE=" + r.Database}, args...)
		if err != nil {
			return nil, err
		}
		r.Backends = append(r.Backends, backend)
	}
	if r.Workers, err = r.callers("worker", options.Workers, "", options.WorkerFlags); err != nil {
		return nil, err
	}
	if r.APIs, err = r.callers("api", options.APIs, options.Port, options.APIFlags); err != nil {
		return nil, err
	}
	r.URL = r.APIs[0].URL
	return r, nil
}

// Setup runs `cartq setup`.
func (r *Roles) Setup(ctx context.Context) error {
	env := append(r.Endpoints.Env(), "CARTQ_DATABASE="+r.Database)
	return finish(ctx, r.launcher.command(env, append([]string{"setup"}, r.options.SetupFlags...)...))
}

// Processes lists every instance of every role.
func (r *Roles) Processes() []*Process { return slices.Concat(r.APIs, r.Workers, r.Backends) }

// Stop stops the roles from front to back, then whatever was started for them.
func (r *Roles) Stop() error {
	var errs []error
	for _, role := range [][]*Process{r.APIs, r.Workers, r.Backends} {
		errs = append(errs, each(role, (*Process).Stop))
	}
	if r.AWS != nil {
		errs = append(errs, r.AWS.Stop())
	}
	if r.Postgres != nil {
		errs = append(errs, r.Postgres.Stop())
	}
	return errors.Join(append(errs, os.RemoveAll(r.launcher.dir))...)
}

func (r *Roles) startAWS(ctx context.Context) (err error) {
	if r.Endpoints != (Endpoints{}) {
		return nil
	}
	if r.AWS, err = StartAWS(ctx); err == nil {
		r.Endpoints = r.AWS.Endpoints
	}
	return err
}

func (r *Roles) startDatabase(ctx context.Context) (err error) {
	if r.Database != "" {
		return nil
	}
	if r.Postgres, err = StartPostgres(ctx); err == nil {
		r.Database, err = r.Postgres.NewDatabase(ctx)
	}
	return err
}

// callers prepares the instances of a role that calls AWS and the backend.
func (r *Roles) callers(role string, count int, firstPort string, flags []string) ([]*Process, error) {
	var backends []string
	for _, backend := range r.Backends {
		backends = append(backends, backend.URL)
	}
	var instances []*Process
	port := firstPort
	for i := range max(1, count) {
		name, aws, backend := fmt.Sprint(role, "-", i), r.Endpoints, backends[i%len(backends)]
		if r.options.Route != nil {
			aws, backend = r.options.Route(name, aws, backends)
		}
		instance, err := r.launcher.server(name, port, aws.Env(), append([]string{role, "--backend-url", backend}, flags...)...)
		if err != nil {
			return nil, err
		}
		instances, port = append(instances, instance), ""
	}
	return instances, nil
}

// StartAll starts the processes at once, and waits until each is ready.
func StartAll(ctx context.Context, processes []*Process) error {
	return each(processes, func(p *Process) error { return p.Start(ctx) })
}

func each(processes []*Process, do func(*Process) error) error {
	var group errgroup.Group
	for _, process := range processes {
		group.Go(func() error { return do(process) })
	}
	return group.Wait()
}
