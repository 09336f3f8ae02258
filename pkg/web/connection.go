package web

import (
	"bytes"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// freeBytes is about the buffer that every connection has anyway. An ordinary
	// call's headers fit, and so never take the listener's lock.
	freeBytes = 4 << 10
	// lineBytes is what a header line costs in memory beyond its text.
	lineBytes = 100
	// streamBytes is what an HTTP/2 call costs, however few bytes it took to start.
	streamBytes = 32 << 10
	// busy is the waitingSince of a connection on which a call with a valid key is running.
	busy = -1
)

// started is the zero of waitingSince, which a change of the clock then cannot move.
var started = time.Now()

// connection is one of a Listener's.
type connection struct {
	*net.TCPConn
	listener *Listener

	known        atomic.Bool  // it has shown a valid key
	waitingSince atomic.Int64 // since when it has been idle or unfinished, or busy
	unfinished   atomic.Int64 // the cost in bytes of what it has sent of its next call
	counted      int          // its part of the listener's unfinishedBytes
}

func (c *connection) Read(buffer []byte) (int, error) {
	n, err := c.TCPConn.Read(buffer)
	if c.waitingSince.Load() != busy {
		c.charge(n + lineBytes*bytes.Count(buffer[:n], []byte("\n")))
	}
	return n, err
}

func (c *connection) charge(bytes int) {
	if over := c.unfinished.Add(int64(bytes)) - freeBytes; over > 0 {
		c.listener.count(c, int(over))
	}
}

func (c *connection) Close() error {
	c.listener.mu.Lock()
	c.listener.forget(c)
	c.listener.mu.Unlock()
	return c.TCPConn.Close()
}

// restart begins a new wait, or a call with a valid key.
func (c *connection) restart(waitingSince int64) {
	c.waitingSince.Store(waitingSince)
	if c.unfinished.Swap(0) > freeBytes {
		c.listener.count(c, 0)
	}
}

func (c *connection) wait() { c.restart(int64(time.Since(started))) }

// Authorized says that a call has shown a valid key. Its connection is then not
// closed to make room until the call has ended.
func Authorized(r *http.Request) {
	c := connectionOf(r)
	if c == nil {
		return
	}
	c.restart(busy)
	if !c.known.Load() {
		c.listener.mu.Lock()
		defer c.listener.mu.Unlock()
		if !c.known.Swap(true) && c.listener.open[c] {
			c.listener.strangers--
		}
	}
}

type connectionKey struct{}

// connectionOf returns nil for a call that did not come through Serve.
func connectionOf(r *http.Request) *connection {
	c, _ := r.Context().Value(connectionKey{}).(*connection)
	return c
}

func unwrap(conn net.Conn) *connection {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return conn.(*connection)
}

// followConnections has server tell each connection when its calls start and end.
func followConnections(server *http.Server) {
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, unwrap(conn))
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateIdle {
			unwrap(conn).wait()
		}
	}
	next := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor == 2 && !connectionOf(r).known.Load() {
			connectionOf(r).charge(streamBytes)
		}
		next.ServeHTTP(w, r)
	})
}
