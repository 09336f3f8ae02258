package worker_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/cluster"
)

func requests(n int, items ...cart.Item) (made []cart.Request, users []string) {
	for i := range n {
		users = append(users, strconv.Itoa(i))
		made = append(made, carttest.Request(users[i], items...))
	}
	return made, users
}

func TestThreeRecordsOfThePattern(t *testing.T) {
	f := newFixture(t)
	processed, timedOut, fresh := carttest.Request("processed"), carttest.Request("timed out"), carttest.Request("fresh")
	f.create(processed, timedOut, fresh)
	f.deliver(processed)
	f.update(timedOut.Expired(time.Now()))

	f.deliver(processed, timedOut, fresh)
	f.wantStatus(cart.Succeeded, processed, fresh)
	f.wantStatus(cart.TimedOut, timedOut)
	if sent := f.backend.chunks[1]; len(sent) != 1 || sent[0].ID != fresh.ID {
		t.Errorf("the backend was sent %v, want only the third", sent)
	}
}

func TestWorkerDiedAfterTheClaim(t *testing.T) {
	f := newFixture(t)
	early, late := carttest.Request("died before reserving"), carttest.Request("died after reserving")
	early.Deadline = time.Now().Add(-time.Minute) // a claimed request cannot time out
	f.create(early, late)
	f.update(early.Claimed(), late.Claimed())
	_, err := f.backend.Reserve(t.Context(), cart.Normal, []cart.Request{late})
	must(t, err)

	f.deliver(early, late)
	f.wantStatus(cart.Succeeded, early, late)
	f.wantReserved(late.UserID, early.UserID)
}

func TestSkipsDuplicatesAndStrangers(t *testing.T) {
	f := newFixture(t)
	twice, current, unknown := carttest.Request("twice"), carttest.Request("current"), carttest.Request("unknown")
	f.create(twice, current)
	f.update(current.Claimed())
	earlierUseOfKey := current
	earlierUseOfKey.Nonce++
	var notified []cart.StatusItem
	f.cfg.Notify = func(statusItems []cart.StatusItem) { notified = append(notified, statusItems...) }

	f.deliver(twice, earlierUseOfKey, unknown, twice)
	f.wantReserved("twice")
	if len(notified) != 1 || notified[0].Status != cart.Succeeded {
		t.Errorf("notified of %v", notified)
	}
}

func TestChunksKeepOrderAndLimits(t *testing.T) {
	for name, tc := range map[string]struct{ requests, items, room, largest int }{
		"room":     {requests: 20, items: 1, room: 7, largest: 7},
		"requests": {requests: 600, items: 1, room: 10_000, largest: cart.MaxBatchRequests},
		"items":    {requests: 9, items: cart.MaxItems, room: 10_000, largest: 4},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.backend.room = tc.room
			items := make([]cart.Item, tc.items)
			for i := range items {
				items[i] = cart.Item{SKU: strconv.Itoa(i), Quantity: 1}
			}
			made, users := requests(tc.requests, items...)
			f.create(made...)
			f.deliver(made...)
			f.wantReserved(users...)
			if largest := slices.MaxFunc(f.backend.chunks, func(a, b []cart.Request) int { return len(a) - len(b) }); len(largest) != tc.largest {
				t.Errorf("the largest chunk has %d requests, want %d", len(largest), tc.largest)
			}
		})
	}
}

func TestWithoutRoomRequestsTimeOutUnclaimed(t *testing.T) {
	f := newFixture(t)
	f.backend.room = 0
	request := carttest.Request("u")
	request.Deadline = time.Now().Add(100 * time.Millisecond)
	f.create(request)
	f.deliver(request)
	f.wantStatus(cart.TimedOut, request)
	f.wantReserved()
}

// throttled applies only the first status item of each UpdateIfQueuing, and fails the first Finish.
type throttled struct {
	cart.Statuses
	finishes int
}

func (s *throttled) UpdateIfQueuing(ctx context.Context, statusItems []cart.StatusItem) ([]cart.StatusItem, error) {
	stored, err := s.Statuses.UpdateIfQueuing(ctx, statusItems[:1])
	if len(statusItems) > 1 {
		stored, err = append(stored, make([]cart.StatusItem, len(statusItems)-1)...), errors.New("throttled")
	}
	return stored, err
}

func (s *throttled) Finish(ctx context.Context, statusItems []cart.StatusItem) error {
	if s.finishes++; s.finishes == 1 {
		return errors.New("throttled")
	}
	return s.Statuses.Finish(ctx, statusItems)
}

func TestOutagesNeitherRejectNorPark(t *testing.T) {
	f := newFixture(t)
	f.cfg.Statuses = &throttled{Statuses: f.cfg.Statuses}
	unauthorized := cart.Refuse(http.StatusUnauthorized, "unauthorized", "wrong key")
	failures := []error{errors.New("connection reset"), cart.Overloaded(0, "full"), unauthorized, unauthorized, unauthorized, unauthorized}
	f.backend.intercept = func(context.Context, []cart.Request) (err error) {
		if len(failures) > 0 {
			err, failures = failures[0], failures[1:]
		}
		return err
	}
	made, users := requests(4)
	f.create(made...)
	f.deliver(made...)
	f.wantStatus(cart.Succeeded, made...)
	f.wantReserved(users...)
	if parked := f.parked(); len(parked) > 0 || len(f.backend.chunks) != 1 {
		t.Errorf("parked %d records, and had %d chunks decided", len(parked), len(f.backend.chunks))
	}
}

func TestBadRecordsAreParkedAndStallNothing(t *testing.T) {
	f := newFixture(t)
	made, _ := requests(8)
	f.backend.forgotten = "2"
	f.backend.intercept = func(_ context.Context, chunk []cart.Request) error {
		if slices.ContainsFunc(chunk, func(r cart.Request) bool { return r.UserID == "5" }) {
			return cart.Invalid("no")
		}
		return nil
	}
	f.create(made...)
	must(t, f.run(t.Context(), cart.Delivery{Requests: made, Unreadable: []cart.Unreadable{{Sequence: "9", Data: []byte("\xff"), Cause: "\xff"}}}))

	f.wantReserved("0", "1", "3", "4", "6", "7")
	f.wantStatus(cart.IsRequested, made[2], made[5])
	got := map[string]cluster.Parked{}
	for _, record := range f.parked() {
		got[record.Kind] = record
	}
	refused, err := cart.DecodeRecord(got[cluster.Refused].Data)
	must(t, err)
	if len(got) != 3 || refused[0].ID != made[5].ID || got[cluster.Forgotten].RequestID != made[2].ID || got[cluster.Unreadable].Sequence != "9" {
		t.Errorf("parked %+v", got)
	}
}

func TestStopFinishesTheChunkInHand(t *testing.T) {
	f := newFixture(t)
	f.backend.room = 2
	ctx, stop := context.WithCancel(t.Context())
	f.backend.intercept = func(ctx context.Context, _ []cart.Request) error {
		stop()
		return ctx.Err()
	}
	made, _ := requests(4)
	f.create(made...)
	if err := f.run(ctx, cart.Delivery{Requests: made}); err == nil {
		t.Error("the delivery was reported done, so the queue would move past it")
	}
	f.wantStatus(cart.Succeeded, made[:2]...)
	f.wantStatus(cart.IsQueuing, made[2:]...)
}
