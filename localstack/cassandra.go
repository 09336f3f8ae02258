package localstack

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// CassandraVariable names the URL of a running node for TestCassandra to use.
const CassandraVariable = "CARTQ_TEST_CASSANDRA"

// CassandraOptions adjusts StartCassandra. The zero value runs one node, which
// syncs its commit log before it acknowledges a write.
type CassandraOptions struct {
	// Nodes is one or three, on 127.0.0.1, 127.0.0.2 and 127.0.0.3. Each holds a replica of everything.
	Nodes int
	// Unsynced suits tests: tables and writes are quicker, and timeouts longer. Such a node may not survive a kill.
	Unsynced bool
	// Measured runs Java as a server would: slower to start, and faster later.
	Measured bool
	// Proxied has node n tell clients that it is at 127.0.1.n, where the caller runs a proxy.
	Proxied bool
}

// Cassandra is a cluster of Apache Cassandra. A lone node asks for a password.
type Cassandra struct {
	// Nodes can be killed, frozen with Signal, and started again.
	Nodes []*Process
	// Addresses are where the nodes listen for clients.
	Addresses []string
	// URL names the cluster, with no keyspace.
	URL url.URL
	dir string
}

// TestCassandra returns the node that CassandraVariable names, or else starts an
// unsynced one. Stop leaves the former running.
func TestCassandra(ctx context.Context) (*Cassandra, error) {
	running := os.Getenv(CassandraVariable)
	if running == "" {
		return StartCassandra(ctx, CassandraOptions{Unsynced: true})
	}
	parsed, err := url.Parse(running)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", CassandraVariable, err)
	}
	return &Cassandra{URL: *parsed, Addresses: []string{parsed.Host}}, nil
}

// StartCassandra starts an empty cluster, and waits until each node sees all the others.
func StartCassandra(ctx context.Context, options CassandraOptions) (_ *Cassandra, err error) {
	c := &Cassandra{URL: url.URL{Scheme: "cassandra"}}
	defer stopOnError(&err, c.Stop)
	if c.dir, err = os.MkdirTemp("", "cartq-cassandra-"); err != nil {
		return nil, err
	}
	port, portErr := freePort()
	storagePort, storageErr := freePort()
	if err := errors.Join(portErr, storageErr); err != nil {
		return nil, err
	}
	count := cmp.Or(options.Nodes, 1)
	var hosts, advertised []string
	for i := range count {
		hosts = append(hosts, fmt.Sprint("127.0.0.", i+1))
	}
	for i, host := range hosts {
		settings := nodeSettings{
			CassandraOptions: options, Host: host, ClientHost: host, Port: port, StoragePort: storagePort,
			Seeds: strings.Join(hosts, ","), Password: count == 1, Token: int64(i-count/2) * (math.MaxInt64 / int64(count)) * 2,
		}
		if options.Proxied {
			settings.ClientHost = fmt.Sprint("127.0.1.", i+1)
		}
		node, err := newNode(ctx, filepath.Join(c.dir, fmt.Sprint("cassandra-", i+1)), settings)
		if err != nil {
			return nil, err
		}
		node.probe = func(ctx context.Context) error { return c.reachesAll(ctx, i) }
		c.Nodes, c.Addresses = append(c.Nodes, node), append(c.Addresses, net.JoinHostPort(host, port))
		advertised = append(advertised, net.JoinHostPort(settings.ClientHost, port))
	}
	if options.Unsynced {
		c.URL.RawQuery = "periodic_sync=accept"
	}
	if c.URL.Host = strings.Join(advertised, ","); count == 1 {
		c.URL.User = url.UserPassword("cassandra", "cassandra")
	}
	if err := StartAll(ctx, c.Nodes); err != nil {
		return nil, err
	}
	if count == 1 {
		password := rand.Text()
		if err := c.Exec(ctx, fmt.Sprintf("ALTER ROLE cassandra WITH PASSWORD = '%s'", password)); err != nil {
			return nil, err
		}
		c.URL.User = url.UserPassword("cassandra", password)
	}
	return c, nil
}

// NewDatabase creates an empty keyspace with a replica on each node, and returns its URL.
func (c *Cassandra) NewDatabase(ctx context.Context) (string, error) {
	address := c.URL
	address.Path = "cartq_" + strings.ToLower(rand.Text()[:12])
	return address.String(), c.Exec(ctx, fmt.Sprintf(
		"CREATE KEYSPACE %s WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': %d}", address.Path, len(c.Addresses)))
}

// Keyspace returns the one in a URL from NewDatabase.
func Keyspace(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return path.Base(address)
}

// Exec runs a statement on the first node.
func (c *Cassandra) Exec(ctx context.Context, statement string) error {
	session, err := c.Connect(0)
	if err != nil {
		return err
	}
	defer session.Close()
	return session.Query(statement).ExecContext(ctx)
}

// Connect opens a session that talks to one node only, and past any proxy.
func (c *Cassandra) Connect(node int) (*gocql.Session, error) {
	config := gocql.NewCluster(c.Addresses[node])
	config.ProtoVersion, config.NumConns, config.Timeout, config.DisableInitialHostLookup = 4, 1, time.Minute, true
	config.Events.DisableNodeStatusEvents, config.Events.DisableTopologyEvents, config.Events.DisableSchemaEvents = true, true, true
	config.Metadata.CacheMode = gocql.Disabled
	if password, given := c.URL.User.Password(); given {
		config.Authenticator = gocql.PasswordAuthenticator{Username: c.URL.User.Username(), Password: password}
	}
	return config.CreateSession()
}

func (c *Cassandra) reachesAll(ctx context.Context, node int) error {
	session, err := c.Connect(node)
	if err != nil {
		return err
	}
	defer session.Close()
	if len(c.Nodes) == 1 {
		return nil
	}
	// This keyspace has three replicas, so a read at ALL needs every node.
	return session.Query("SELECT * FROM system_distributed.view_build_status LIMIT 1").Consistency(gocql.All).ExecContext(ctx)
}

// Stop kills the nodes and removes their data.
func (c *Cassandra) Stop() error {
	for _, node := range c.Nodes {
		node.Kill()
	}
	return os.RemoveAll(c.dir)
}
