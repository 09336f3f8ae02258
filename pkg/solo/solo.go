// Package solo keeps a second `serve` off a database that does not hold its queue. It uses
// only the shared documents, so it works on every kind of database, and holds no lock
// that a lost machine could keep.
package solo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
	"cartq/pkg/pause"
	"cartq/pkg/schema"
)

const (
	beatInterval = 500 * time.Millisecond
	// silence is how long a process may miss its heartbeats before it counts as gone.
	silence = 4 * beatInterval
)

// presence is a process's heartbeat.
type presence struct {
	Name string `json:"name"`
	Beat int64  `json:"beat"`
	// RunningSince is zero while the process is starting.
	RunningSince time.Time `json:"running_since,omitzero"`
}

// Guard makes one process the only one. Call Acquire and Keep, and Release when both have ended.
type Guard struct {
	heartbeat cluster.Heartbeat[presence]
	own       presence
	acquired  chan struct{}
}

// New returns a Guard. The name tells another process's operator which one this is.
func New(documents cart.Documents, name string) *Guard {
	return &Guard{
		heartbeat: cluster.Heartbeat[presence]{
			Kind: cluster.Kind[presence]{Documents: documents, Name: "serve"}, Instance: rand.Text(), Timeout: silence, Retention: 24 * time.Hour,
		},
		own: presence{Name: name}, acquired: make(chan struct{}),
	}
}

// Acquire returns nil once no other process is there, and schema.ErrRefused if one stays.
func (g *Guard) Acquire(ctx context.Context) error {
	for {
		alone, err := g.beat(ctx)
		if err != nil {
			return err
		}
		if alone {
			g.own.RunningSince = time.Now()
			close(g.acquired)
			return nil
		}
		if err := pause.For(ctx, beatInterval/4); err != nil {
			return err
		}
	}
}

// Keep goes on with the heartbeats, through inSlot, until ctx ends. If two processes find
// each other running, as when the first was frozen, it fails in the one that came later.
func (g *Guard) Keep(ctx context.Context, inSlot func(context.Context, func(context.Context) error) error) error {
	select {
	case <-g.acquired:
	case <-ctx.Done():
	}
	for pause.For(ctx, beatInterval) == nil {
		err := inSlot(ctx, func(ctx context.Context) error {
			_, err := g.beat(ctx)
			return err
		})
		if errors.Is(err, schema.ErrRefused) { // the backend reports a database that is down
			return err
		}
	}
	return nil
}

// Release spares the next process the wait for this one's silence.
func (g *Guard) Release(ctx context.Context) {
	if g.own.Beat > 0 {
		_ = g.heartbeat.Kind.Delete(ctx, g.heartbeat.Instance) // the next process deletes it otherwise
	}
}

// beat writes before it reads, so that two processes cannot miss each other.
func (g *Guard) beat(ctx context.Context) (alone bool, err error) {
	g.own.Beat++
	if err := g.heartbeat.Beat(ctx, g.own); err != nil {
		return false, err
	}
	others, err := g.heartbeat.Peers(ctx)
	alone = true
	for key, other := range others {
		switch {
		case other.Gone:
			err = errors.Join(err, g.heartbeat.Kind.Delete(ctx, key))
		case other.Changed && g.yieldsTo(key, other.Value):
			return false, fmt.Errorf("%w: another `cartq serve` (%s) is running on it. With --procedure or Cassandra the queue and the "+
				"statuses stay in each one's data folder, so a request that was sent to both would reserve twice. "+
				"Stop that one, or run the roles api, worker and storedproc", schema.ErrRefused, other.Value.Name)
		default:
			alone = false
		}
	}
	return alone, err
}

func (g *Guard) yieldsTo(key string, other presence) bool {
	mine, theirs := g.own.RunningSince, other.RunningSince
	if mine.IsZero() != theirs.IsZero() {
		return mine.IsZero()
	}
	return cmp.Or(theirs.Compare(mine), cmp.Compare(key, g.heartbeat.Instance)) < 0
}
