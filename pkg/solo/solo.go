// Package solo keeps a second `serve --procedure` off a database. It uses only
// the shared documents, so it works on every kind of database, and holds no lock
// that a lost machine could keep.
package solo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
	"cartq/pkg/schema"
)

const (
	kind         = "serve"
	version      = 1
	beatInterval = 500 * time.Millisecond
	callTimeout  = 5 * time.Second
	// silence is how long a document must stay unchanged for its process to count as gone.
	silence = 4 * beatInterval
)

// presence is a process's document.
type presence struct {
	Version int    `json:"v"`
	Name    string `json:"name"`
	Beat    int64  `json:"beat"`
	// RunningSince is zero while the process is starting.
	RunningSince time.Time `json:"running_since,omitzero"`
}

// sighting is when a document was first seen at a beat.
type sighting struct {
	beat int64
	at   time.Time
}

// Guard is one process's claim to be the only one. Call Claim, then Keep, then Release.
type Guard struct {
	documents cart.Documents
	key       string
	own       presence
	seen      map[string]sighting
	claimed   chan struct{}
}

// New returns a Guard. The name tells another process's operator which one this is.
func New(documents cart.Documents, name string) *Guard {
	return &Guard{documents: documents, key: rand.Text(), own: presence{Version: version, Name: name}, claimed: make(chan struct{})}
}

// Claim returns nil once no other process is there, and schema.ErrRefused if one stays.
func (g *Guard) Claim(ctx context.Context) error {
	for {
		alone, err := g.beat(ctx)
		if err != nil {
			return err
		}
		if alone {
			g.own.RunningSince = time.Now()
			close(g.claimed)
			return nil
		}
		if err := pause.For(ctx, beatInterval/4); err != nil {
			return err
		}
	}
}

// Keep renews the claim until ctx ends, through inSlot. If two processes find each
// other running, as when the first was frozen, it fails in the one that came later.
func (g *Guard) Keep(ctx context.Context, inSlot func(context.Context, func(context.Context) error) error) (refusal error) {
	select {
	case <-g.claimed:
	case <-ctx.Done():
	}
	for refusal == nil && pause.For(ctx, beatInterval) == nil {
		// The backend reports a database that is down.
		_ = inSlot(ctx, func(ctx context.Context) error {
			if _, err := g.beat(ctx); errors.Is(err, schema.ErrRefused) {
				refusal = err
			}
			return nil
		})
	}
	return refusal
}

// Release spares the next process the wait for this one's silence.
func (g *Guard) Release(ctx context.Context) {
	if g.own.Beat > 0 {
		ctx, cancel := context.WithTimeout(ctx, silence)
		defer cancel()
		_ = g.documents.Delete(ctx, kind, g.key) // the next process deletes it otherwise
	}
}

// beat writes before it reads, so that two processes cannot miss each other.
func (g *Guard) beat(ctx context.Context) (alone bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	before := g.seen
	g.seen = map[string]sighting{} // after a failure of our own, silence says nothing
	g.own.Beat++
	body, err := json.Marshal(g.own)
	if err != nil {
		return false, err
	}
	if err := g.documents.Put(ctx, cart.Document{Kind: kind, Key: g.key, Body: body}); err != nil {
		return false, err
	}
	docs, err := g.documents.List(ctx, kind)
	for _, doc := range docs {
		var other presence
		if doc.Key == g.key || json.Unmarshal(doc.Body, &other) != nil {
			continue
		}
		switch last, known := before[doc.Key]; {
		case known && last.beat != other.Beat && g.yieldsTo(doc.Key, other):
			return false, fmt.Errorf("%w: another `cartq serve --procedure` (%s) is running on it. With --procedure the queue and the "+
				"statuses stay in each one's data folder, so a request that was sent to both would reserve twice. "+
				"Stop that one, or run the roles api, worker and storedproc", schema.ErrRefused, other.Name)
		case !known || last.beat != other.Beat:
			g.seen[doc.Key] = sighting{other.Beat, time.Now()}
		case time.Since(last.at) < silence:
			g.seen[doc.Key] = last
		default:
			if err := g.documents.Delete(ctx, kind, doc.Key); err != nil {
				return false, err
			}
		}
	}
	return len(g.seen) == 0, err
}

func (g *Guard) yieldsTo(key string, other presence) bool {
	mine, theirs := g.own.RunningSince, other.RunningSince
	if mine.IsZero() != theirs.IsZero() {
		return mine.IsZero()
	}
	return cmp.Or(theirs.Compare(mine), cmp.Compare(key, g.key)) < 0
}
