package web

import (
	"cmp"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// MaxConnections is what a server takes beside those of calls that wait for a result.
	MaxConnections = 10_000
	// maxStrangers bounds the connections that have not shown a valid key yet.
	maxStrangers = 8192
	// maxUnfinishedBytes bounds what all connections together may have sent of calls
	// that have not shown a valid key yet. It has room for forty of the longest URLs.
	maxUnfinishedBytes = 16 << 20
	// grace is how long a connection may wait before it is closed for a new one, so
	// that a burst of real callers waits to be accepted and is not cut off.
	grace = time.Second
	// spareFiles is what the limit on open files keeps for databases and outgoing calls.
	spareFiles = 256
)

// Listener bounds what connections can cost. At a limit it closes those that have
// waited longest, so idle and unfinished ones never keep a new caller out. It
// never closes one on which a call with a valid key is running.
type Listener struct {
	net.Listener
	maxConnections int
	closed         atomic.Bool
	wrongKeys      throttle

	mu              sync.Mutex // guards the fields below, and each connection's counted
	open            map[*connection]bool
	strangers       int
	unfinishedBytes int
}

// NewListener wraps a TCP listener. It takes fewer than maxConnections if the limit
// on open files is lower.
func NewListener(tcp net.Listener, maxConnections int) *Listener {
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil {
		maxConnections = int(min(uint64(maxConnections), files.Cur-min(spareFiles, files.Cur/2)))
	}
	return &Listener{Listener: tcp, maxConnections: maxConnections, wrongKeys: newThrottle(), open: map[*connection]bool{}}
}

// Accept waits for a connection, and then for room for it.
func (l *Listener) Accept() (net.Conn, error) {
	tcp, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &connection{TCPConn: tcp.(*net.TCPConn), listener: l}
	for !l.admit(c) && !l.closed.Load() {
		time.Sleep(grace / 20)
	}
	return c, nil
}

// Close also ends an Accept that is waiting for room.
func (l *Listener) Close() error {
	l.closed.Store(true)
	return l.Listener.Close()
}

func (l *Listener) admit(c *connection) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	full := func() bool { return l.strangers >= maxStrangers || len(l.open) >= l.maxConnections }
	if full() {
		// A hundredth goes at once, so that a flood does not cost a search for each connection.
		wanted, old := 1+len(l.open)/100, time.Since(started)-grace
		onlyStrangers := len(l.open) < l.maxConnections
		for _, w := range l.waiting() {
			if wanted > 0 && w.since <= old && (!onlyStrangers || !w.known.Load()) {
				wanted--
				l.drop(w.connection)
			}
		}
	}
	if full() {
		return false
	}
	c.wait()
	l.open[c] = true
	l.strangers++
	return true
}

// count sets how much of the unfinished bytes are c's.
func (l *Listener) count(c *connection, bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.open[c] {
		return
	}
	l.unfinishedBytes += bytes - c.counted
	if c.counted = bytes; l.unfinishedBytes <= maxUnfinishedBytes {
		return
	}
	// First go those that are larger than any real call's headers, and last those of known callers.
	waiting := l.waiting()
	for _, goes := range []func(*connection) bool{
		func(c *connection) bool { return c.counted > maxHeaderBytes },
		func(c *connection) bool { return c.counted > 0 && !c.known.Load() },
		func(c *connection) bool { return c.counted > 0 },
	} {
		for _, w := range waiting {
			if l.unfinishedBytes > maxUnfinishedBytes*3/4 && goes(w.connection) {
				l.drop(w.connection)
			}
		}
	}
}

type waiter struct {
	*connection
	since time.Duration
}

// waiting lists the connections that may be closed, those that have waited longest first.
func (l *Listener) waiting() (found []waiter) {
	for c := range l.open {
		if since := c.waitingSince.Load(); since != busy {
			found = append(found, waiter{c, time.Duration(since)})
		}
	}
	slices.SortFunc(found, func(a, b waiter) int { return cmp.Compare(a.since, b.since) })
	return found
}

// drop closes c to make room. Like forget, it needs mu held.
func (l *Listener) drop(c *connection) {
	l.forget(c)
	_ = c.TCPConn.Close() // it fails only if the server has just closed it
}

func (l *Listener) forget(c *connection) {
	if l.open[c] {
		delete(l.open, c)
		l.unfinishedBytes -= c.counted
		if !c.known.Load() {
			l.strangers--
		}
	}
}
