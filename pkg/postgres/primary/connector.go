// Package primary connects to whichever PostgreSQL server of a URL is writable,
// and follows it through a failover.
package primary

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const connectTimeout = 5 * time.Second

// Connector is a driver.Connector whose connections all go to one writable
// server. It closes them when that server stops being writable, or another
// takes its place.
type Connector struct {
	hosts   []driver.Connector
	setUp   string
	poolers sync.Map // the addresses of poolers that were found to keep sessions

	startWatching func()
	stopWatching  context.CancelFunc
	watching      sync.WaitGroup

	mu        sync.Mutex // guards the fields below
	preferred int        // the host that last gave a connection
	current   *server
}

// NewConnector prepares connections to the database at url, which may list several
// hosts. It runs the SQL in setUp on each new one. It does not connect.
func NewConnector(url, setUp string) (*Connector, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// pgx's own message repeats the URL.
		return nil, errors.New("the database URL is not of the form postgres://user:password@host:5432/name, " +
			"with any further host:port after a comma, and special characters in the password percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "cartq"
	}
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	config.OnPgError = func(_ *pgconn.PgConn, failure *pgconn.PgError) (keepOpen bool) {
		return !strings.EqualFold(failure.Severity, "FATAL") && failure.Code != pgerrcode.ReadOnlySQLTransaction
	}

	c := &Connector{setUp: setUp, current: newServer("")}
	for _, host := range splitHosts(config) {
		c.hosts = append(c.hosts, stdlib.GetConnector(*host, stdlib.OptionAfterConnect(c.prepare), stdlib.OptionResetSession(refuseIfLeft)))
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.stopWatching = cancel
	c.startWatching = sync.OnceFunc(func() { c.watching.Go(func() { c.watch(ctx) }) })
	return c, nil
}

// splitHosts returns a config for each host. With sslmode=prefer a host has a
// fallback of its own, without TLS.
func splitHosts(config *pgx.ConnConfig) (hosts []*pgx.ConnConfig) {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	for _, way := range slices.Insert(slices.Clone(config.Fallbacks), 0, first) {
		if n := len(hosts); n > 0 && hosts[n-1].Host == way.Host && hosts[n-1].Port == way.Port {
			hosts[n-1].Fallbacks = append(hosts[n-1].Fallbacks, way)
			continue
		}
		host := config.Copy()
		host.Host, host.Port, host.TLSConfig, host.Fallbacks = way.Host, way.Port, way.TLSConfig, nil
		hosts = append(hosts, host)
	}
	return hosts
}

// Connect implements driver.Connector. If the primary changes meanwhile it starts
// again, as it may be waiting for a host that will never answer.
func (c *Connector) Connect(ctx context.Context) (driver.Conn, error) {
	c.startWatching()
	for {
		attempt, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(c.server().inUse, cancel)
		conn, err := c.tryHosts(attempt, 0)
		changed := !stop()
		cancel()
		if err == nil || !changed || ctx.Err() != nil {
			return conn, err
		}
	}
}

// tryHosts returns a connection to the first writable host, starting at the
// preferred one. A patience above zero bounds the wait for each.
func (c *Connector) tryHosts(ctx context.Context, patience time.Duration) (driver.Conn, error) {
	c.mu.Lock()
	first := c.preferred
	c.mu.Unlock()
	var errs []error
	for i := range c.hosts {
		host := (first + i) % len(c.hosts)
		attempt, cancel := ctx, func() {}
		if patience > 0 {
			attempt, cancel = context.WithTimeout(ctx, patience)
		}
		conn, err := c.hosts[host].Connect(attempt)
		cancel()
		if err == nil {
			c.mu.Lock()
			c.preferred = host
			c.mu.Unlock()
			c.adopt(conn.(*stdlib.Conn).Conn().PgConn())
			return conn, nil
		}
		errs = append(errs, err)
	}
	return nil, errors.Join(errs...)
}

// prepare sets nothing until it is sure that the session is this connection's alone.
func (c *Connector) prepare(ctx context.Context, conn *pgx.Conn) error {
	var pid uint32
	var startedAt string
	err := conn.QueryRow(ctx, "SELECT pg_backend_pid(), extract(epoch FROM pg_postmaster_start_time())::text",
		pgx.QueryExecModeSimpleProtocol).Scan(&pid, &startedAt)
	if err != nil {
		return err
	}
	conn.PgConn().CustomData()[startedAtKey] = startedAt
	// A pooler makes up the process ID that it gives a client at log-in.
	if pid != conn.PgConn().PID() {
		if err := c.checkPooler(ctx, conn); err != nil {
			return err
		}
	}
	_, err = conn.Exec(ctx, c.setUp)
	return err
}

// Driver implements driver.Connector.
func (c *Connector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

// Close stops following the primary. Closing an sql.DB calls it.
func (c *Connector) Close() error {
	c.stopWatching()
	c.watching.Wait()
	return nil
}
