package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/schema"
)

func TestStatuses(t *testing.T) {
	t.Parallel()
	in := prepare(t, newDatabase(t), Config{})
	in.config.Slots = uncapped{} // so that racing calls meet in the database
	carttest.Statuses(t, func(t *testing.T) cart.Statuses {
		must(in.db.ExecContext(t.Context(), "TRUNCATE cartq_statuses"))
		return in
	})
}

func TestDocuments(t *testing.T) {
	t.Parallel()
	in := prepare(t, newDatabase(t), Config{})
	carttest.Documents(t, func(t *testing.T) cart.Documents {
		must(in.db.ExecContext(t.Context(), "TRUNCATE cartq_board"))
		return in.Documents()
	})
}

func TestBatchesInOppositeOrdersDoNotDeadlock(t *testing.T) {
	t.Parallel()
	url := newDatabase(t)
	instances := []*instance{prepare(t, url, Config{}), prepare(t, url, Config{})}
	for range 10 {
		requests := make([]cart.Request, cart.MaxBatchRequests)
		for i := range requests {
			requests[i] = carttest.Request("u")
		}
		var both sync.WaitGroup
		for _, in := range instances {
			requests = slices.Clone(requests)
			slices.Reverse(requests)
			mine := requests
			both.Go(func() {
				_, createErr := in.Create(t.Context(), mine)
				_, claimErr := in.UpdateIfQueuing(t.Context(), column(mine, cart.Request.Claimed))
				if err := errors.Join(createErr, claimErr); err != nil {
					t.Error(err)
				}
			})
		}
		both.Wait()
	}
}

func TestACallThatGetsNoSlotSaysThatNothingWasStored(t *testing.T) {
	t.Parallel()
	in := prepare(t, newDatabase(t), Config{})
	in.slot.taken <- struct{}{}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := in.Create(ctx, []cart.Request{carttest.Request("u")}); !errors.Is(err, batch.ErrFull) || in.count(t, "cartq_statuses") > 0 {
		t.Errorf("got %v", err)
	}
}

func TestCreateQueuesABatchOnlyIfAllOfItIsNew(t *testing.T) {
	t.Parallel()
	in := prepare(t, newDatabase(t), Config{})
	first, second := carttest.Request("u"), carttest.Request("v")
	if !must(in.Create(t.Context(), []cart.Request{first}))[0].JustQueued || in.count(t, "cartq_queue") != 1 {
		t.Error("a new request was not queued")
	}
	first.Nonce++
	items := must(in.Create(t.Context(), []cart.Request{first, second}))
	if items[0].JustQueued || items[1].JustQueued || items[1].Nonce != second.Nonce || in.count(t, "cartq_queue") != 1 {
		t.Errorf("with a retry in the batch, got %+v", items)
	}
}

func TestOnlyStatusItemsPastTheRetentionAreTrimmed(t *testing.T) {
	t.Parallel()
	in := start(t, newDatabase(t))
	requests := []cart.Request{carttest.Request("recent")}
	for range trimRows + 1 {
		old := carttest.Request("old")
		old.AcceptedAt = old.AcceptedAt.Add(-2 * time.Hour)
		requests = append(requests, old)
	}
	must(in.Create(t.Context(), requests))
	carttest.Eventually(t, "the old ones are gone", func() bool { return in.count(t, "cartq_statuses") == 1 })
	if !must(in.Get(t.Context(), []string{requests[0].ID}))[0].Exists() {
		t.Error("the recent one was trimmed")
	}
}

func TestOtherInstancesAreToldOfResults(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), newDatabase(t)
	deciding, waiting := start(t, url), start(t, url)
	long := strings.Repeat(`"`, cart.MaxNameBytes)
	requests := make([]cart.Request, 200) // many payloads' worth
	for i := range requests {
		requests[i] = carttest.Request(fmt.Sprint(i, "靴", long[10:]))
	}
	must(waiting.Create(ctx, requests))
	want := []cart.StatusItem{requests[0].Expired(requests[0].Deadline)}
	must(deciding.UpdateIfQueuing(ctx, append(column(requests[1:], cart.Request.Claimed), want...)))
	want = append(want, requests[1].Decided(cart.Outcome{}))
	for _, request := range requests[2:] {
		want = append(want, request.Decided(cart.Outcome{Reason: cart.SoldOut, SKU: long, MayReturn: true}))
	}
	check(t, deciding.Finish(ctx, want[1:]))
	deciding.Store.Reopen([]string{"TEE"})

	waiting.await(t, "everything is heard", func() bool { return slices.Equal(waiting.reopened, []string{"TEE"}) })
	for i, item := range want {
		want[i].Acceptance = cart.Acceptance{ID: item.ID, Nonce: item.Nonce, AcceptedAt: item.AcceptedAt}
	}
	if !slices.Equal(waiting.finals, want) {
		t.Errorf("heard %d status items, which are not the %d final ones", len(waiting.finals), len(want))
	}

	must(deciding.db.ExecContext(ctx, "SELECT pg_terminate_backend(pid) FROM cartq_sessions WHERE instance = $1", waiting.db.instance))
	waiting.await(t, "a lost connection makes the waiting calls look for themselves", func() bool { return waiting.rechecks > 1 })
}

func TestAnInstanceJoinsOnlyIfItSharesAKeyOfEachKind(t *testing.T) {
	t.Parallel()
	url := newDatabase(t)
	keys := func(admin ...string) Config {
		return Config{Name: "first", Keys: map[string][]string{"STOREFRONT": {"shop"}, "ADMIN": admin}}
	}
	first := prepare(t, url, keys("old-secret"))
	check(t, first.Join(t.Context()))
	if first.count(t, "cartq_instances WHERE keys LIKE '%old-secret%'") > 0 {
		t.Error("a key is stored as it is")
	}
	other := prepare(t, url, keys("new"))
	if err := other.Join(t.Context()); !errors.Is(err, schema.ErrRefused) || !strings.Contains(err.Error(), `ADMIN has no key in common with that of the running instance "first"`) {
		t.Errorf("got %v", err)
	}
	check(t, prepare(t, url, keys("new", "old-secret")).Join(t.Context()))

	check(t, first.db.Close())
	carttest.Eventually(t, "the keys of one that died no longer count", func() bool { return other.Join(t.Context()) == nil })
}
