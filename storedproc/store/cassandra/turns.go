package cassandra

import (
	"cmp"
	"context"
	"crypto/rand"
	"math"
	"sync"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
)

const (
	// runLength is how long a backend goes on committing while another waits.
	runLength = 100 * time.Millisecond
	// linger keeps the turn through the gap between two commits of a run.
	linger = 2 * time.Millisecond
	// A backend that waits looks less often the longer it has waited, from the one to the other.
	quickestPoll, slowestPoll = time.Millisecond, 25 * time.Millisecond
	// ticketLife is how long a backend that has died holds the others up.
	ticketLife = time.Second
	// waryFor is how long a backend that has lost a race takes a ticket for every run.
	waryFor = 10 * time.Second
)

// turns keeps backends from racing for each entry, which wastes the loser's work and could
// starve it. Each takes a numbered ticket, and the lowest goes. A backend that meets no
// other takes none. No promise depends on this: the head's condition keeps them all.
type turns struct {
	documents cart.Documents
	backend   string

	mu sync.Mutex // guards the fields below, and is held while they are written to documents
	// ticket is 0 for none.
	ticket                       int64
	writtenAt, runFrom, beatenAt time.Time
	// waits counts the calls of wait, by which rest sees that the run has gone on.
	waits int
}

func newTurns(documents cart.Documents) *turns {
	return &turns{documents: documents, backend: rand.Text()}
}

const ticketKind = "turn"

// wait returns when it is this backend's turn. beaten says that its last attempt lost a race.
func (t *turns) wait(ctx context.Context, beaten bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waits++; beaten {
		t.beatenAt = time.Now()
	}
	for began := time.Now(); ; {
		lowest, highest, err := t.others(ctx)
		if err != nil {
			return err
		}
		othersWait, running := highest > 0, !t.runFrom.IsZero()
		joins := t.ticket == 0 && (othersWait || time.Since(t.beatenAt) < waryFor)
		yields := othersWait && running && time.Since(t.runFrom) > runLength
		if joins || yields {
			t.ticket, t.writtenAt, t.runFrom = max(highest+1, time.Now().UnixMicro()), time.Time{}, time.Time{}
		}
		if t.ticket == 0 {
			return nil
		}
		if time.Since(t.writtenAt) > ticketLife/4 {
			err = t.write(ctx)
		}
		switch {
		case err != nil:
			return err
		case joins: // it looks again, in case another took a ticket at the same time
		case t.ticket <= lowest:
			t.runFrom = cmp.Or(t.runFrom, time.Now())
			return nil
		default:
			_ = pause.For(ctx, min(quickestPoll+time.Since(began)/4, slowestPoll)) // the next look fails if ctx has ended
		}
	}
}

func (t *turns) others(ctx context.Context) (lowest, highest int64, err error) {
	tickets, err := t.documents.List(ctx, ticketKind)
	lowest = math.MaxInt64
	for _, other := range tickets {
		if number, _ := unstamp(string(other.Body)); other.Key != t.backend {
			lowest, highest = min(lowest, number), max(highest, number)
		}
	}
	return lowest, highest, err
}

func (t *turns) write(ctx context.Context) error {
	t.writtenAt = time.Now()
	return t.documents.Put(ctx, cart.Document{Kind: ticketKind, Key: t.backend, Body: []byte(stamp(t.ticket)), ExpiresAt: t.writtenAt.Add(ticketLife)})
}

// rest gives up the turn, unless another commit follows at once.
func (t *turns) rest() {
	t.mu.Lock()
	defer t.mu.Unlock()
	waits := t.waits
	time.AfterFunc(linger, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.waits == waits && t.ticket != 0 {
			t.ticket, t.runFrom = 0, time.Time{}
			ctx, cancel := context.WithTimeout(context.Background(), ticketLife)
			defer cancel()
			_ = t.documents.Delete(ctx, ticketKind, t.backend) // otherwise it expires
		}
	})
}
