package chaos

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"cartq/e2e/chaos/proxy"
	"cartq/localstack"
)

// crowded suits three nodes on a small machine, where a commit is slow: more calls share
// each one, and a request outlasts a few.
var crowded = []string{"CARTQ_MAX_TRANSACTIONS=256", "CARTQ_REQUEST_TIMEOUT=30s"}

// startOnCassandra starts an API, two workers and two backends, on three nodes that
// each hold a replica. Calls to the backends and to the nodes go through the proxy.
func startOnCassandra(t *testing.T, binary string) *deployment {
	t.Helper()
	cluster, err := localstack.StartCassandra(t.Context(), localstack.CassandraOptions{Nodes: 3, Proxied: true})
	check(t, err)
	t.Cleanup(func() { check(t, cluster.Stop()) })
	database, err := cluster.NewDatabase(t.Context())
	check(t, err)

	d := &deployment{proxy: proxy.New(), receiver: startReceiver(t), nodes: cluster.Nodes}
	t.Cleanup(d.proxy.Close)
	d.prepareRoles(t, localstack.RolesOptions{
		Binary: binary, Workers: 2, Backends: 2, Database: database, Env: d.receiver.settings(crowded),
		SetupFlags: []string{"--hot-shards=2", "--normal-shards=2"},
		Route: func(name string, aws localstack.Endpoints, backends []string) (localstack.Endpoints, string) {
			return aws, d.proxy.Listen(name, proxy.Backend, backends...)
		},
	})
	for i, address := range strings.Split(cluster.URL.Host, ",") {
		check(t, d.proxy.ListenCQL(address, cluster.Addresses[i], d.backendAt))
	}
	check(t, d.roles.Setup(t.Context()))
	check(t, localstack.StartAll(t.Context(), d.processes))
	return d
}

// backendAt names the backend that has connected from an address. Both have one URL
// for the cluster, so only the system can tell them apart.
func (d *deployment) backendAt(address net.Addr) string {
	sockets, _ := exec.Command("ss", "-Htnp", "src", address.String()).Output() // if it fails, so do the faults that need a name
	for _, backend := range d.roles.Backends {
		if backend.Running() && strings.Contains(string(sockets), fmt.Sprintf("pid=%d,", backend.PID())) {
			return backend.Name
		}
	}
	return ""
}
