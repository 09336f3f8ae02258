package inventory_test

import (
	"database/sql"
	"strconv"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
)

// follower reads the event feed in the background, as another system would.
type follower struct {
	*inventory
	mu   sync.Mutex
	seen []client.Event
}

func (v *inventory) follow() *follower {
	f := &follower{inventory: v}
	var running sync.WaitGroup
	running.Go(func() {
		for page, err := range v.instances[len(v.instances)-1].api.Follow(v.Context(), client.EventFilter{}) {
			if err != nil && v.Context().Err() == nil {
				v.Error("the follower:", err)
			}
			f.mu.Lock()
			f.seen = append(f.seen, page.Items...)
			f.mu.Unlock()
		}
	})
	v.Cleanup(running.Wait)
	return f
}

func (f *follower) wantAll(events []client.Event) {
	f.Helper()
	var seen []client.Event
	carttest.Eventually(f, "the follower has caught up", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		seen = f.seen
		return len(seen) > 0 && seen[len(seen)-1].ID >= events[len(events)-1].ID
	})
	f.want("how many events the follower saw", len(seen), len(events))
	f.want("what the follower saw", seen, events)
}

// SQLite has one writer, so only PostgreSQL can commit out of order.
func TestAFollowerMissesNoEventThatCommitsLate(t *testing.T) {
	v := onPostgres(t)
	v.stockProduct("cap", 5, client.ProductUpdate{})
	v.stockProduct("tee", 5, client.ProductUpdate{})
	db := must(sql.Open("pgx", v.databaseURL))(t)
	defer db.Close()
	// The trigger holds up a commit, after its event has an ID, for as long as the test holds lock 7.
	must(db.ExecContext(t.Context(), `
		CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON cartq_events INITIALLY DEFERRED
			FOR EACH ROW WHEN (NEW.user_id = 'slow') EXECUTE FUNCTION wait_at_gate()`))(t)
	gate := must(db.BeginTx(t.Context(), nil))(t)
	must(gate.ExecContext(t.Context(), "SELECT pg_advisory_xact_lock(7)"))(t)
	follower := v.follow()
	follower.wantAll(v.events())

	var slow errgroup.Group
	slow.Go(func() error {
		_, err := v.instances[1].Reserve(t.Context(), cart.Hot, []cart.Request{v.request("slow", cart.Item{SKU: "cap", Quantity: 1})})
		return err
	})
	carttest.Eventually(t, "the slow commit is at the gate", func() (waiting bool) {
		check(t, db.QueryRowContext(t.Context(),
			"SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND objid = 7 AND NOT granted").Scan(&waiting))
		return waiting
	})
	v.want("the fast request", v.reserve(v.request("fast", cart.Item{SKU: "tee", Quantity: 1})), cart.Outcome{})
	for _, event := range v.events() {
		if event.UserID != "" {
			t.Errorf("the feed ran ahead of an open transaction, to %+v", event)
		}
	}
	check(t, gate.Commit())
	check(t, slow.Wait())

	events := v.events()
	v.want("the last events' users", []string{events[len(events)-2].UserID, events[len(events)-1].UserID}, []string{"slow", "fast"})
	follower.wantAll(events)
}

func TestTheAuditAndLimitsOutliveATrim(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		ctx, tee := v.Context(), cart.Item{SKU: "tee", Quantity: 1}
		v.stockProduct("tee", 10, client.ProductUpdate{PerUserLimit: client.Set[int64](1)})
		old := v.request("shipped", tee)
		v.reserve(old)
		v.reserve(v.request("paid", tee))
		for user, steps := range map[string][]client.OrderStatus{"shipped": {client.Paid, client.Shipped}, "paid": {client.Paid}} {
			order := must(v.api().CreateOrder(ctx, client.Checkout{UserID: user}))(v)
			for _, status := range steps {
				must(v.api().SetOrderStatus(ctx, order.ID, client.StatusChange{Status: status}))(v)
			}
		}
		cursor := strconv.FormatInt(v.events()[0].ID, 10)

		v.advance(retention + time.Hour)
		recent := v.request("recent", tee)
		v.reserve(recent)
		check(v, v.instances[0].Trim(ctx))

		events := v.events()
		v.want("the events left", []any{len(events), events[0].UserID}, []any{1, "recent"})
		orders := must(client.Collect(v.api().Orders(ctx, client.OrderFilter{})))(v)
		v.want("the orders left", []any{len(orders), orders[0].UserID}, []any{1, "paid"})
		_, err := client.Collect(v.api().Events(ctx, client.EventFilter{After: cursor}))
		v.want("a cursor from before the trim", client.Code(err), "cursor_expired")
		v.want("a request from before the trim", v.reserve(old), cart.Outcome{Forgotten: true})
		v.want("a request from after it, again", v.reserve(recent), cart.Outcome{})
		v.want("a second purchase", v.reserve(v.request("shipped", tee)).Reason, cart.LimitExceeded)
		v.want("the stock", must(v.api().Product(ctx, "tee"))(v).Stock, client.Stock{OnHand: 9, Available: 7, Held: 1, Paid: 1})
		v.wantCleanAudit()
	})
}

func TestTheAuditNoticesAWrongCounter(t *testing.T) {
	v := onPostgres(t)
	v.stockProduct("tee", 5, client.ProductUpdate{})
	v.reserve(v.request("ann", cart.Item{SKU: "tee", Quantity: 2}))
	db := must(sql.Open("pgx", v.databaseURL))(t)
	defer db.Close()
	const change = `UPDATE cartq_products SET record = jsonb_set(record::jsonb, ARRAY['stock', $1::text],
		to_jsonb(coalesce((record::jsonb -> 'stock' ->> $1::text)::int, 0) + $2::int))::text`
	for _, counter := range []string{"held", "locked", "paid"} {
		v.wantCleanAudit()
		must(db.ExecContext(t.Context(), change, counter, 1))(t)
		if report := must(v.api().Audit(t.Context()))(t); report.OK || len(report.Problems) == 0 {
			t.Errorf("with %s one too high the audit says %+v", counter, report)
		}
		must(db.ExecContext(t.Context(), change, counter, -1))(t)
	}
}

func TestListsTakeAUserAndSeveralEventTypes(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		ctx := v.Context()
		v.stockProduct("tee", 5, client.ProductUpdate{})
		v.holdOne("tee", "ann", "bob")
		for _, user := range []string{"ann", "bob"} {
			must(v.api().CreateOrder(ctx, client.Checkout{UserID: user}))(v)
		}
		for _, filter := range []client.OrderFilter{{UserID: "bob"}, {UserID: "bob", Status: client.Created, UpdatedSince: v.now()}} {
			orders := must(client.Collect(v.api().Orders(ctx, filter)))(v)
			v.want("one user's orders", []any{len(orders), orders[0].UserID}, []any{1, "bob"})
		}
		var types []string
		for _, event := range must(client.Collect(v.api().Events(ctx, client.EventFilter{Type: "order_created,stock_counted"})))(v) {
			types = append(types, event.Type)
		}
		v.want("the events of two types", types, []string{"stock_counted", "order_created", "order_created"})
	})
}
