// Package chaos tries to break cartq's promises. It runs the real binary under
// shoppers and a seeded schedule of faults, and has package checker judge what
// the shoppers were told.
//
// A seed fixes the faults, their order and the baskets. It cannot fix how the
// processes interleave, so a failure may take a few runs to repeat.
package chaos

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cartq/e2e/chaos/proxy"
	"cartq/localstack"
)

// settings keep the rate limit, and holds that lapse, out of the shoppers' way.
var settings = []string{"CARTQ_USER_RATE_LIMIT=0", "CARTQ_CART_HOLD=6h", "CARTQ_PAYMENT_WINDOW=6h"}

// deployment is the system under test.
type deployment struct {
	localstack.Keys
	apis      []string
	processes []*localstack.Process
	receiver  *receiver
	// Only the split roles have these.
	roles *localstack.Roles
	proxy *proxy.Proxy
	// Only several instances have this.
	pair *localstack.PostgresPair
	// Only roles on Cassandra have these.
	nodes []*localstack.Process
}

// startServe starts `cartq serve`.
func startServe(t *testing.T, binary string, env ...string) *deployment {
	t.Helper()
	receiver := startReceiver(t)
	serve, err := localstack.StartServe(t.Context(), localstack.ServeOptions{Binary: binary, Env: receiver.settings(env)})
	check(t, err)
	d := &deployment{receiver: receiver, Keys: serve.Keys, apis: []string{serve.URL}, processes: []*localstack.Process{serve.Process}}
	t.Cleanup(func() { d.stop(t, serve.Stop) })
	return d
}

// startInstances starts three `cartq serve --database` behind HAProxy, on a primary
// with a synchronous standby.
func startInstances(t *testing.T, binary string, env ...string) *deployment {
	t.Helper()
	receiver := startReceiver(t)
	in, err := localstack.StartInstances(t.Context(), localstack.InstancesOptions{Binary: binary, Count: 3, Env: receiver.settings(env)})
	check(t, err)
	d := &deployment{receiver: receiver, Keys: in.Keys, apis: []string{in.URL}, processes: in.Processes, pair: in.Postgres}
	t.Cleanup(func() { d.stop(t, in.Stop) })
	return d
}

// startRoles starts two APIs, three workers and two backends, with every call
// between them and to AWS going through the proxy. The roles start before
// `cartq setup` has run, and have to recover from that.
func startRoles(t *testing.T, binary string, env ...string) *deployment {
	t.Helper()
	d := &deployment{proxy: proxy.New(), receiver: startReceiver(t)}
	t.Cleanup(d.proxy.Close)
	d.proxy.Add(proxy.ShardLimits())
	d.proxy.Add(proxy.StaleReads)
	d.prepareRoles(t, localstack.RolesOptions{
		Binary: binary, APIs: 2, Workers: 3, Backends: 2, Env: d.receiver.settings(env),
		SetupFlags: []string{"--hot-shards=3", "--normal-shards=3"},
		Route: func(name string, aws localstack.Endpoints, backends []string) (localstack.Endpoints, string) {
			return d.proxy.AWS(name, aws), d.proxy.Listen(name, proxy.Backend, backends...)
		},
	})
	for _, process := range d.processes {
		check(t, process.Launch())
	}
	check(t, d.roles.Setup(t.Context()))
	for _, process := range d.processes {
		check(t, process.WaitReady(t.Context()))
	}
	return d
}

// prepareRoles leaves `cartq setup` and the start of the processes to the caller.
func (d *deployment) prepareRoles(t *testing.T, options localstack.RolesOptions) {
	t.Helper()
	roles, err := localstack.NewRoles(t.Context(), options)
	check(t, err)
	t.Cleanup(func() { d.stop(t, roles.Stop) })
	d.roles, d.Keys, d.processes = roles, roles.Keys, roles.Processes()
	for _, api := range roles.APIs {
		d.apis = append(d.apis, api.URL)
	}
}

// stop also fails the test for what the processes' logs and exits give away.
func (d *deployment) stop(t *testing.T, stop func() error) {
	t.Helper()
	const excerptBytes = 6 << 10
	for _, process := range d.processes {
		log := process.Log()
		for _, sign := range []string{"WARNING: DATA RACE", "panic", "fatal error:", d.StorefrontKey, d.AdminKey, d.BackendKey, webhookSecret} {
			if at := strings.Index(log, sign); at >= 0 {
				t.Errorf("the log of %s has:\n%s", process.Name, log[at:min(len(log), at+excerptBytes)])
			}
		}
		if !process.Running() {
			t.Errorf("%s is not running", process.Name)
		}
	}
	if t.Failed() {
		for _, process := range d.processes {
			if err := os.WriteFile(filepath.Join(t.ArtifactDir(), process.Name+".log"), []byte(process.Log()), 0o600); err != nil {
				t.Error(err)
			}
		}
		t.Log("go test -artifacts keeps the logs")
	}
	if err := stop(); err != nil {
		t.Error(err)
	}
}

func (d *deployment) process(name string) *localstack.Process {
	return d.processes[slices.IndexFunc(d.processes, func(p *localstack.Process) bool { return p.Name == name })]
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
