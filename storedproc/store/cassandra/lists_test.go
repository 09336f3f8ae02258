//go:build cassandra

package cassandra

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"cartq/pkg/sqlite"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	sqlitestore "cartq/storedproc/store/sqlite"
)

// SQL does these filters for the other stores, so each mix of them is compared with SQLite's answer.
func TestOrdersAndEventsAreFilteredAsSQLiteDoes(t *testing.T) {
	t.Parallel()
	db := must(sqlite.Open(t.Context(), t.TempDir()))(t)
	t.Cleanup(func() { check(t, db.Close()) })
	stores := []store.Store{setUp(t, newKeyspace(t)), must(sqlitestore.Open(t.Context(), db))(t)}
	random := rand.New(rand.NewPCG(1, 0))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	anyTime := func() time.Time { return time.Unix(int64(1+random.IntN(50)), 0).UTC() }
	anyID := func() string { return fmt.Sprintf("%03d-abcde%d", random.IntN(100), random.IntN(3)) }
	anyStatus := func() rules.OrderStatus { return rules.OrderStatus(pick("created", "paid", "shipped")) }

	for range 4 { // later rounds change some of the orders
		orders, ids, events := map[string]wire.Order{}, []string{}, []rules.Event{}
		for range 200 {
			id := anyID()
			orders[id], ids = wire.Order{ID: id, UserID: pick("ann", "bob"), Status: anyStatus(), Reference: pick("", "x", "y"),
				CreatedAt: time.Unix(int64(id[2]), 0).UTC(), UpdatedAt: anyTime()}, append(ids, id)
			events = append(events, rules.Event{At: anyTime(), Type: pick(rules.CartAdded, rules.CartRemoved, rules.PaymentRefused),
				UserID: pick("", "ann", "bob"), SKU: pick("tee", "cap"), OrderID: pick("", "1"), Quantity: random.Int64N(1e9)})
		}
		for _, s := range stores {
			check(t, s.Update(t.Context(), rules.Scope{Orders: ids}, func(state *rules.State) error {
				for _, o := range orders {
					state.Changes().Orders = append(state.Changes().Orders, &rules.Order{Order: o})
				}
				state.Changes().Events = events
				return nil
			}))
		}
	}

	for range 150 {
		orders := rules.OrderFilter{UserID: pick("", "", "ann"), Reference: pick("", "", "x"), Search: pick("", "", "", "abcde1", "y", anyID()),
			ByID: random.IntN(4) == 0, Limit: 1 + random.IntN(40)}
		if random.IntN(2) == 0 {
			orders.Status = anyStatus()
		}
		if random.IntN(3) == 0 {
			orders.UpdatedSince = anyTime()
		}
		if random.IntN(2) == 0 {
			orders.After = rules.OrderPosition{Micros: anyTime().UnixMicro(), ID: anyID()}
		}
		events := rules.EventFilter{UserID: pick("", "ann"), SKU: pick("", "tee"), OrderID: pick("", "", "1"), NewestFirst: random.IntN(2) == 0, Limit: 1 + random.IntN(150)}
		if kind := pick("", rules.CartAdded, rules.PaymentRefused); kind != "" {
			events.Types = []rules.EventType{kind}
		}
		skipped, length := random.Int64N(300), random.Int64N(800)
		var found [2][]any
		for i, s := range stores {
			for _, o := range must(s.Orders(t.Context(), orders))(t) {
				found[i] = append(found[i], o.ID)
			}
			events.After = must(s.Events(t.Context(), rules.EventFilter{Through: math.MaxInt64, Limit: 1}))(t)[0].ID + skipped
			events.Through = events.After + length
			for _, e := range must(s.Events(t.Context(), events))(t) {
				found[i] = append(found[i], e.Quantity)
			}
		}
		want(t, fmt.Sprintf("what %+v and %+v find", orders, events), found[0], found[1])
	}
}
