package postgres

import (
	"context"
	"fmt"
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

func TestQueue(t *testing.T) {
	t.Parallel()
	carttest.Queue(t, func(t *testing.T) (cart.Publisher, cart.Consumer) {
		url := newDatabase(t)
		return start(t, url), start(t, url)
	})
}

func TestProductsKeepTheirShards(t *testing.T) {
	if got := fmt.Sprint(column([]string{"A", "B", "TEE-M", "靴"}, hotShard)); got != "[hot-3 hot-1 hot-0 hot-3]" {
		t.Errorf("got %s", got)
	}
}

func TestShardsAreSharedOutAndOrderHoldsAcrossInstances(t *testing.T) {
	t.Parallel()
	url := newDatabase(t)
	a, b := start(t, url), start(t, url)
	inboxes := map[*instance]*carttest.Inbox{a: carttest.Consume(t, a, nil), b: carttest.Consume(t, b, nil)}
	carttest.Eventually(t, "each reads half", func() bool { return len(a.reading()) == 3 && len(b.reading()) == 3 })
	holder, other := a, b
	if b.reads(hotShard("SKU")) {
		holder, other = b, a
	}
	publish := func() (sent []cart.Request) {
		for i := range 3 * deliveryRecords {
			sent = append(sent, carttest.HotRequest("u", "SKU"))
			check(t, []*instance{a, b}[i%2].Publish(t.Context(), cart.Hot, sent[i:]))
		}
		return sent
	}
	inboxes[holder].AwaitInOrder(publish())
	carttest.Eventually(t, "the records are deleted", func() bool { return a.count(t, "cartq_queue") == 0 })

	holder.slot.noShare.Store(true)
	carttest.Eventually(t, "one without a slot gives up its shards", func() bool { return len(other.reading()) == 6 })
	inboxes[other].AwaitInOrder(publish())
}

func TestARecordThatCommitsLateIsNotSkipped(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	in := start(t, newDatabase(t))
	inbox := carttest.Consume(t, in, nil)
	late := carttest.HotRequest("late", "SKU")
	tx := must(in.db.BeginTx(ctx, nil))
	must(tx.ExecContext(ctx, "SET LOCAL idle_in_transaction_session_timeout = 0"))
	must(tx.ExecContext(ctx, "INSERT INTO cartq_queue (shard, part, record) VALUES ($1, 1, $2)", hotShard("SKU"), must(cart.EncodeRecord([]cart.Request{late}))))
	// Enough transactions for the lease's starting point to be moved on.
	must(in.db.ExecContext(ctx, "DO $$ BEGIN FOR i IN 1..1000 LOOP PERFORM txid_current(); COMMIT; END LOOP; END $$"))
	for range 2 {
		next := carttest.HotRequest("u", "SKU")
		check(t, in.Publish(ctx, cart.Hot, []cart.Request{next}))
		inbox.Await(next)
	}
	check(t, tx.Commit())
	inbox.Await(late)
}

func TestAFrozenInstanceLosesItsShardsAndItsLocks(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), newDatabase(t)
	frozen, living := prepare(t, url, Config{}), start(t, url)
	tx := must(frozen.db.BeginTx(ctx, nil))
	must(tx.ExecContext(ctx, "SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_advisory_xact_lock(1)"))
	if len(must(frozen.renew(ctx, true))) != 6 {
		t.Fatal("the only consumer did not get every shard")
	}
	must(tx.ExecContext(ctx, "UPDATE cartq_leases SET from_txid = 1")) // as in the middle of a read

	// The living one's only slot waits for that lock.
	locked := make(chan error, 1)
	go func() {
		_, err := living.exec(ctx, "SET statement_timeout = 0; SELECT pg_advisory_xact_lock(1)")
		locked <- err
	}()
	inbox := carttest.Consume(t, living, nil)
	carttest.Eventually(t, "the lock is free", func() bool { return len(locked) > 0 })
	check(t, <-locked)
	living.await(t, "waiting calls look for the results that it did not announce", func() bool { return living.rechecks > 1 })
	request := carttest.HotRequest("u", "SKU")
	check(t, living.Publish(ctx, cart.Hot, []cart.Request{request}))
	inbox.Await(request)
	if tx.Commit() == nil {
		t.Error("the frozen instance could commit")
	}
}

func TestAnUnreadableRecordIsHandedOverAndStallsNothing(t *testing.T) {
	t.Parallel()
	in := start(t, newDatabase(t))
	must(in.db.ExecContext(t.Context(), `INSERT INTO cartq_queue (shard, part, record) VALUES ($1, 1, '{"v":99}')`, hotShard("SKU")))
	request := carttest.HotRequest("u", "SKU")
	check(t, in.Publish(t.Context(), cart.Hot, []cart.Request{request}))
	var unreadable []cart.Unreadable
	carttest.Consume(t, in, func(_ context.Context, delivery cart.Delivery) error {
		unreadable = append(unreadable, delivery.Unreadable...)
		return nil
	}).Await(request)
	if len(unreadable) != 1 || string(unreadable[0].Data) != `{"v":99}` {
		t.Errorf("got %+v", unreadable)
	}
}
