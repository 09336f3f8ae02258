package postgres

import (
	"context"
	"database/sql/driver"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
)

const (
	// listenPing finds a connection that has died in silence.
	listenPing  = 5 * time.Second
	listenRetry = 100 * time.Millisecond
)

// listen keeps one connection listening until ctx ends. It takes no slot, as it
// has no transaction open.
func (s *Store) listen(ctx context.Context, follower Follower) {
	for ; ctx.Err() == nil; _ = pause.For(ctx, listenRetry) {
		conn, err := s.db.Conn(ctx)
		if err == nil {
			// ErrBadConn closes it, so that the pool gets no connection that listens.
			_ = conn.Raw(func(raw any) error {
				err = s.receive(ctx, raw.(*stdlib.Conn).Conn(), follower)
				return driver.ErrBadConn
			})
		}
		s.warn(ctx, "listen for the other instances' results", err)
	}
}

func (s *Store) receive(ctx context.Context, conn *pgx.Conn, follower Follower) error {
	starting, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	if _, err := conn.Exec(starting, `DO $$ BEGIN EXECUTE format('LISTEN %I', (SELECT name FROM cartq_channel)); END $$`); err != nil {
		return err
	}
	s.catchUp(follower) // what was announced while nobody listened is lost
	own := s.payloadHeader()
	for {
		waiting, cancel := context.WithTimeout(ctx, listenPing)
		notification, err := conn.WaitForNotification(waiting)
		cancel()
		switch {
		case pgconn.Timeout(err):
			pinging, cancel := context.WithTimeout(ctx, statementTimeout)
			err = conn.Ping(pinging)
			cancel()
		case err == nil && !strings.HasPrefix(notification.Payload, own):
			s.hear(notification.Payload, follower)
		}
		if err != nil {
			return err
		}
	}
}

// catchUp does all that any announcement could have led to.
func (s *Store) catchUp(follower Follower) {
	follower.Recheck()
	follower.Reopen(nil)
	for _, sh := range s.shards {
		sh.wake()
	}
}

func (s *Store) hear(payload string, follower Follower) {
	if !strings.HasPrefix(payload, payloadVersion) {
		s.catchUp(follower) // a later release sent it, during a rolling upgrade
		return
	}
	_, lines, _ := strings.Cut(payload, "\n")
	var finals []cart.StatusItem
	for line := range strings.Lines(lines) {
		var heard announcement
		switch err := json.Unmarshal([]byte(line), &heard); {
		case err != nil || heard.Missed:
			s.catchUp(follower)
		case heard.Final != nil:
			finals = append(finals, heard.Final.statusItem())
		case heard.Reopened != nil && len(*heard.Reopened) == 0:
			follower.Reopen(nil)
		case heard.Reopened != nil:
			follower.Reopen(*heard.Reopened)
		case s.shards[heard.Shard] != nil:
			s.shards[heard.Shard].wake()
		}
	}
	if len(finals) > 0 {
		follower.Notify(finals)
	}
}
