package primary

import (
	"context"
	"database/sql/driver"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"cartq/pkg/pause"
)

const (
	watchInterval = 250 * time.Millisecond
	// watchPatience can be short, as running out of it closes no other connection.
	watchPatience = time.Second
)

// The keys of a connection's CustomData.
const startedAtKey, serverKey = "started_at", "server"

// server is one run of a PostgreSQL server. It is known by its start time and not
// by its address, which may lead to another server after a failover.
type server struct {
	startedAt string
	inUse     context.Context
	leave     context.CancelFunc
}

func newServer(startedAt string) *server {
	inUse, leave := context.WithCancel(context.Background())
	return &server{startedAt, inUse, leave}
}

func (c *Connector) server() *server {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

// moveTo makes a server the current one, and leaves any other.
func (c *Connector) moveTo(startedAt string) *server {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current.startedAt != startedAt {
		c.current.leave()
		c.current = newServer(startedAt)
	}
	return c.current
}

// adopt takes a new connection's server for the primary, and breaks the
// connection when that server is left. That ends a call which would otherwise
// wait out its timeout on a machine that is gone.
func (c *Connector) adopt(conn *pgconn.PgConn) {
	on, socket, closed := c.moveTo(conn.CustomData()[startedAtKey].(string)), conn.Conn(), conn.CleanupDone()
	conn.CustomData()[serverKey] = on
	go func() {
		select {
		case <-closed:
		case <-on.inUse.Done():
			_ = socket.Close() // its user meets the error
		}
	}()
}

// refuseIfLeft keeps the pool from handing out a connection that adopt has broken.
func refuseIfLeft(_ context.Context, conn *pgx.Conn) error {
	if conn.PgConn().CustomData()[serverKey].(*server).inUse.Err() != nil {
		return driver.ErrBadConn
	}
	return nil
}

// watch keeps asking whether the primary is writable, and looks for another while
// it is not or does not answer. The pool alone would notice neither a demoted
// server that it only reads from, nor a promotion while its calls hang.
func (c *Connector) watch(ctx context.Context) {
	for pause.For(ctx, watchInterval) == nil {
		conn, err := c.tryHosts(ctx, watchPatience)
		if err != nil {
			continue // the pool's own calls report it
		}
		if awaitTrouble(ctx, conn.(*stdlib.Conn).Conn()) {
			c.moveTo("")
		}
		_ = conn.Close() // it is of no more use either way
	}
}

// awaitTrouble returns when the server is read-only, or fails to answer.
func awaitTrouble(ctx context.Context, conn *pgx.Conn) (readOnly bool) {
	for pause.For(ctx, watchInterval) == nil {
		asking, cancel := context.WithTimeout(ctx, watchPatience)
		var setting string
		err := conn.QueryRow(asking, "SHOW transaction_read_only").Scan(&setting)
		cancel()
		if err != nil || setting == "on" {
			return err == nil
		}
	}
	return false
}
