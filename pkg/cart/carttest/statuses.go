package carttest

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cartq/pkg/cart"
)

// Statuses tests the contract of cart.Statuses. open returns an empty store.
func Statuses(t *testing.T, open func(*testing.T) cart.Statuses) {
	for name, test := range map[string]func(statuses){
		"an unknown ID has no status item":        statuses.unknown,
		"every field is kept":                     statuses.fields,
		"the first acceptance of an ID stays":     statuses.firstStays,
		"racing creates agree":                    statuses.racingCreates,
		"a status item leaves is_queuing once":    statuses.leavesOnce,
		"leaving needs the status item and nonce": statuses.leaveNeedsNonce,
		"a racing claim and timeout agree":        statuses.racingUpdates,
		"one of racing timeouts is the one":       statuses.racingTimeouts,
		"a final status item stays":               statuses.finalStays,
		"big batches with repeats keep order":     statuses.bigBatches,
		"a source's requests come newest first":   statuses.bySource,
	} {
		t.Run(name, func(t *testing.T) { test(statuses{t, open(t)}) })
	}
}

type statuses struct {
	*testing.T
	store cart.Statuses
}

func (s statuses) unknown() {
	s.get([]string{cart.RequestID("nobody", "")}, cart.StatusItem{})
	s.get(nil)
	s.create(nil)
	s.updateIfQueuing(nil)
	s.finish()
}

func (s statuses) fields() {
	long := strings.Repeat("靴 /", cart.MaxNameBytes/5)
	request := HotRequest(long, long)
	request.Source, request.Nonce, request.Fingerprint, request.LineRevision = "\"'"+long, math.MinInt64, math.MaxInt64, 1<<53+1
	s.create([]cart.Request{request}, request.Queued())
	s.get([]string{request.ID}, request.Queued())
	s.updateIfQueuing([]cart.StatusItem{request.Claimed()}, request.Claimed())
	rejected := request.Decided(cart.Outcome{Reason: cart.SoldOut, SKU: long, MayReturn: true, DrawID: long})
	s.finish(rejected)
	s.get([]string{request.ID}, rejected)
}

func (s statuses) firstStays() {
	first := Request("u")
	second := retryOf(first)
	s.create([]cart.Request{first}, first.Queued())
	s.create([]cart.Request{second, first}, first.Queued(), first.Queued())
	s.updateIfQueuing([]cart.StatusItem{first.Claimed()}, first.Claimed())
	s.create([]cart.Request{second}, first.Claimed())
}

func (s statuses) racingCreates() {
	first := Request("u")
	told := s.race(16, func(int) ([]cart.StatusItem, error) {
		return s.store.Create(s.Context(), []cart.Request{retryOf(first)})
	})
	s.get([]string{first.ID}, told)
}

func (s statuses) leavesOnce() {
	claimed, late := s.queued(), s.queued()
	expired := late.Expired(now())
	s.updateIfQueuing([]cart.StatusItem{claimed.Claimed(), expired}, claimed.Claimed(), expired)
	s.updateIfQueuing([]cart.StatusItem{claimed.Expired(now()), late.Claimed()}, claimed.Claimed(), expired)
	s.updateIfQueuing([]cart.StatusItem{claimed.Claimed(), late.Expired(now().Add(time.Hour))}, claimed.Claimed(), expired)
	s.get([]string{claimed.ID, late.ID}, claimed.Claimed(), expired)
}

func (s statuses) leaveNeedsNonce() {
	stored, unknown := s.queued(), Request("u")
	other := retryOf(stored)
	s.updateIfQueuing([]cart.StatusItem{other.Claimed(), unknown.Claimed()}, stored.Queued(), cart.StatusItem{})
	s.updateIfQueuing([]cart.StatusItem{other.Expired(now()), unknown.Expired(now())}, stored.Queued(), cart.StatusItem{})
	s.get([]string{stored.ID, unknown.ID}, stored.Queued(), cart.StatusItem{})
	// A record of a forgotten acceptance must not hide the live one behind it.
	told, err := s.store.UpdateIfQueuing(s.Context(), []cart.StatusItem{other.Claimed(), stored.Claimed()})
	check(s, err)
	s.same(told[1:], []cart.StatusItem{stored.Claimed()})
}

func (s statuses) racingUpdates() {
	for range 10 {
		request := s.queued()
		moves := []cart.StatusItem{request.Claimed(), request.Expired(now())}
		told := s.race(4, func(i int) ([]cart.StatusItem, error) { return s.store.UpdateIfQueuing(s.Context(), moves[i%2:][:1]) })
		if told.Status == cart.IsQueuing {
			s.Fatal("neither the claim nor the timeout won")
		}
		s.get([]string{request.ID}, told)
	}
}

func (s statuses) racingTimeouts() {
	expired := s.queued().Expired(now())
	var winners atomic.Int64
	s.race(4, func(int) ([]cart.StatusItem, error) {
		stored, err := s.store.UpdateIfQueuing(s.Context(), []cart.StatusItem{expired, expired})
		for _, item := range stored {
			if item.JustTimedOut {
				winners.Add(1)
			}
		}
		return stored, err
	})
	if winners.Load() != 1 {
		s.Errorf("%d callers were told that they timed the request out", winners.Load())
	}
}

func (s statuses) finalStays() {
	request := s.queued()
	succeeded := request.Decided(cart.Outcome{})
	s.updateIfQueuing([]cart.StatusItem{request.Claimed()}, request.Claimed())
	s.finish(succeeded)
	s.finish(succeeded)
	s.updateIfQueuing([]cart.StatusItem{request.Claimed(), request.Expired(now())}, succeeded, succeeded)
	s.create([]cart.Request{retryOf(request)}, succeeded)
	s.get([]string{request.ID}, succeeded)
}

// bigBatches passes DynamoDB's batch sizes, which also refuse a repeated key.
func (s statuses) bigBatches() {
	var requests []cart.Request
	for i := range 130 {
		requests = append(requests, Request(fmt.Sprint("u", i)))
		if i%10 == 0 {
			requests = append(requests, requests[len(requests)-1], requests[0])
		}
	}
	ids := each(requests, func(r cart.Request) string { return r.ID })
	claims := each(requests, cart.Request.Claimed)
	decided := each(requests, func(r cart.Request) cart.StatusItem {
		return r.Decided(cart.Outcome{Reason: cart.UnknownSKU, SKU: r.UserID})
	})
	s.create(requests, each(requests, cart.Request.Queued)...)
	s.updateIfQueuing(claims, claims...)
	s.finish(decided...)
	s.get(append(ids, cart.RequestID("nobody", "")), append(decided, cart.StatusItem{})...)
}

func (s statuses) bySource() {
	var newestFirst []cart.StatusItem
	for age := range 4 {
		request := Request("bot")
		request.AcceptedAt = request.AcceptedAt.Add(-time.Duration(age) * time.Second)
		s.create([]cart.Request{request}, request.Queued())
		s.updateIfQueuing([]cart.StatusItem{request.Claimed()}, request.Claimed())
		s.finish(request.Decided(cart.Outcome{}))
		newestFirst = append(newestFirst, request.Decided(cart.Outcome{}))
	}
	s.queued()
	list := func(source string, limit int) []cart.StatusItem {
		statusItems, err := s.store.BySource(s.Context(), source, limit)
		check(s, err)
		return statusItems
	}
	Eventually(s, "the source's requests are listed", func() bool { return len(list("bot", 10)) >= len(newestFirst) })
	s.same(list("bot", 10), newestFirst)
	s.same(list("bot", 2), newestFirst[:2])
	s.same(list("Bot", 10), nil)
}

// retryOf is another acceptance of the same key.
func retryOf(first cart.Request) cart.Request {
	retry := Request(first.UserID)
	retry.ID = first.ID
	return retry
}

// race makes calls at once, and returns the one status item that all must answer.
func (s statuses) race(calls int, call func(int) ([]cart.StatusItem, error)) cart.StatusItem {
	s.Helper()
	told, errs := make([][]cart.StatusItem, calls), make([]error, calls)
	var racers sync.WaitGroup
	for i := range calls {
		racers.Go(func() { told[i], errs[i] = call(i) })
	}
	racers.Wait()
	for i := range calls {
		check(s, errs[i])
		s.same(told[i], told[0])
	}
	return told[0][0]
}

func (s statuses) queued() cart.Request {
	s.Helper()
	request := Request("u")
	s.create([]cart.Request{request}, request.Queued())
	return request
}

func (s statuses) create(requests []cart.Request, want ...cart.StatusItem) {
	s.Helper()
	got, err := s.store.Create(s.Context(), requests)
	check(s, err)
	s.same(got, want)
}

func (s statuses) updateIfQueuing(statusItems []cart.StatusItem, want ...cart.StatusItem) {
	s.Helper()
	got, err := s.store.UpdateIfQueuing(s.Context(), statusItems)
	check(s, err)
	s.same(got, want)
}

func (s statuses) finish(statusItems ...cart.StatusItem) {
	s.Helper()
	check(s, s.store.Finish(s.Context(), statusItems))
}

func (s statuses) get(ids []string, want ...cart.StatusItem) {
	s.Helper()
	got, err := s.store.Get(s.Context(), ids)
	check(s, err)
	for _, statusItem := range got {
		if statusItem.Volatile {
			s.Fatalf("Get answered a volatile status item: %+v", statusItem)
		}
	}
	s.same(got, want)
}

func (s statuses) same(got, want []cart.StatusItem) {
	s.Helper()
	if len(got) != len(want) {
		s.Fatalf("got %d status items, want %d: %+v", len(got), len(want), got)
	}
	plain := func(statusItem cart.StatusItem) cart.StatusItem {
		statusItem.Acceptance, statusItem.TimedOutAt, statusItem.Volatile = inUTC(statusItem.Acceptance), statusItem.TimedOutAt.UTC(), false
		statusItem.JustTimedOut, statusItem.JustQueued = false, false
		return statusItem
	}
	for i := range got {
		if got[i].Volatile && got[i].Status.Final() {
			s.Fatalf("status item %d is both final and volatile: %+v", i, got[i])
		}
		if plain(got[i]) != plain(want[i]) {
			s.Fatalf("status item %d:\n got %+v\nwant %+v", i, got[i], want[i])
		}
	}
}
