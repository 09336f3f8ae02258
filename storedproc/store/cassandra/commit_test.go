//go:build cassandra

package cassandra

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

var tee = rules.Scope{SKUs: []string{"tee"}}

// twoBackends returns two stores on one keyspace, which has a product.
func twoBackends(t *testing.T) (a, b *Store) {
	t.Parallel()
	url := newKeyspace(t)
	a, b = setUp(t, url), setUp(t, url)
	check(t, a.Update(t.Context(), tee, func(state *rules.State) error {
		state.Now = time.Now()
		_, _, err := state.PutProduct(&rules.ProductUpdate{
			SKU: "tee", Name: wire.Set("Tee"), UnitPrice: wire.Set[rules.Price](1), OnHand: wire.Set[int64](1_000_000),
		}, "")
		return err
	}))
	return a, b
}

func holding(userID string) (rules.Scope, func(*rules.State) error) {
	request := carttest.Request(userID, cart.Item{SKU: "tee", Quantity: 1})
	return rules.Scope{Users: []string{userID}, SKUs: tee.SKUs, Requests: []cart.Request{request}}, func(state *rules.State) error {
		state.Now, state.Hold = rules.Stored(time.Now()), time.Hour
		state.Reserve(&request)
		return nil
	}
}

func hold(t *testing.T, s *Store, userID string) error {
	scope, rule := holding(userID)
	return s.Update(t.Context(), scope, rule)
}

// prepare takes a hold as far as its entry's being in the log, and returns that and the head.
func prepare(t *testing.T, s *Store, userID string) (head, next *entry) {
	tx := newTx(t.Context(), must(s.log.newView(t.Context()))(t))
	must(tx.view.catchUp(t.Context()))(t)
	tx = newTx(t.Context(), tx.view)
	scope, rule := holding(userID)
	state := tx.load(scope, 0)
	check(t, rule(state))
	tx.save(state.Changes())
	tx.flush()
	next = tx.entry()
	check(t, errors.Join(tx.err, s.db.write(t.Context(), must(next.pieces())(t), next.number)))
	return tx.view.entry, next
}

func wantHeld(t *testing.T, s *Store, units int64) {
	t.Helper()
	want(t, "the units held", must(s.Read(t.Context(), tee))(t).Products["tee"].Stock.Held, units)
	want(t, "the audit's problems", must(s.Audit(t.Context()))(t).Problems, []string(nil))
}

func TestACommitCountsOnceTheHeadHasMovedThoughItsBackendDied(t *testing.T) {
	dying, other := twoBackends(t)
	prepare(t, dying, "never committed")
	head, next := prepare(t, dying, "ann")
	wantHeld(t, other, 0)
	check(t, dying.log.moveHead(t.Context(), head, next))
	inTable := func() bool { return len(must(other.db.read(t.Context(), []row{cartRow("ann")}))(t)) == 1 }

	wantHeld(t, other, 1)
	actions := must(other.Events(t.Context(), rules.EventFilter{UserID: "ann", Through: math.MaxInt64, Limit: 9}))(t)
	want(t, "the user's actions, and whether the table has the cart", []any{len(actions), inTable()}, []any{1, false})
	check(t, hold(t, other, "bob"))
	want(t, "whether the table has it after the next commit", inTable(), true)

	// The backend was only frozen, and goes on.
	check(t, hold(t, other, "cat"))
	other.AwaitApplied()
	check(t, dying.log.apply(t.Context(), next))
	found := must(other.db.read(t.Context(), []row{productRow("tee")}))(t)
	want(t, "whether the product's row is still the latest", strings.Contains(found[productRow("tee")], `"held":3`), true)
}

func TestACommitThatIsSentAgainLearnsWhetherItWon(t *testing.T) {
	a, b := twoBackends(t)
	head, winner := prepare(t, a, "ann")
	_, loser := prepare(t, b, "bob")
	check(t, a.log.moveHead(t.Context(), head, winner))
	for range 3 { // the head moves further away each time
		check(t, a.log.moveHead(t.Context(), head, winner))
		want(t, "the loser's error", b.log.moveHead(t.Context(), head, loser), errOvertaken)
		check(t, hold(t, b, "cat"))
	}
	wantHeld(t, a, 4)
}

func TestBackendsTakeTurnsAndReadsSeeOneMoment(t *testing.T) {
	a, b := twoBackends(t)
	const each = 60
	var work errgroup.Group
	var selling atomic.Int64
	selling.Store(2)
	for _, s := range []*Store{a, b} {
		work.Go(func() (err error) {
			defer selling.Add(-1)
			for i := 0; i < each && err == nil; i++ {
				err = hold(t, s, rand.Text())
			}
			return err
		})
	}
	work.Go(func() error {
		for selling.Load() > 0 {
			if report, err := a.Audit(t.Context()); err != nil || !report.OK {
				return fmt.Errorf("an audit during the sale: %q, %w", report.Problems, err)
			}
		}
		return nil
	})
	check(t, work.Wait())
	wantHeld(t, b, 2*each)
}

func TestABackendThatNeverRestsLetsAnotherIn(t *testing.T) {
	busy, other := twoBackends(t)
	var done atomic.Bool
	var work errgroup.Group
	for range 4 {
		work.Go(func() (err error) {
			for !done.Load() && err == nil {
				err = hold(t, busy, "bot")
			}
			return err
		})
	}
	// Its rule is so slow that it would lose every race.
	scope, rule := holding("ann")
	err := other.Update(t.Context(), scope, func(state *rules.State) error {
		time.Sleep(100 * time.Millisecond)
		return rule(state)
	})
	done.Store(true)
	check(t, errors.Join(err, work.Wait()))
}

func TestACommitMayBeLargerThanAWriteButARecordMayNot(t *testing.T) {
	a, b := twoBackends(t)
	orders := func(count, bytes int) error {
		return a.Update(t.Context(), rules.Scope{}, func(state *rules.State) error {
			for i := range count {
				items := []wire.OrderLine{{SKU: strings.Repeat("x", bytes)}}
				state.Changes().Orders = append(state.Changes().Orders, &rules.Order{Order: wire.Order{ID: fmt.Sprint(bytes, "-", i), Items: items}})
			}
			return nil
		})
	}
	check(t, orders(18, 1<<20))
	want(t, "the orders", len(must(b.Orders(t.Context(), rules.OrderFilter{Limit: 99}))(t)), 18)

	var others errgroup.Group
	for range 8 {
		others.Go(func() error { return hold(t, a, "ann") })
	}
	want(t, "whether a huge record is refused", errors.Is(orders(1, maxRowBytes), errUnstorable), true)
	check(t, others.Wait())
	wantHeld(t, b, 8)
}

func TestOldEntriesAreDeletedAndOutcomesAndActionsHaveTTLs(t *testing.T) {
	s, _ := twoBackends(t)
	check(t, hold(t, s, "ann"))
	s.AwaitApplied()
	for table, hours := range map[string]int{"cartq_outcomes": 48, "cartq_actions": 720} {
		var seconds int
		check(t, s.db.run(t.Context(), query("SELECT ttl(value) FROM "+table), func(answer *gocql.Iter) { answer.Scan(&seconds) }))
		want(t, "the hours for which "+table+" keeps a row", (seconds-1)/3600, hours)
	}

	head := must(s.log.head(t.Context()))(t)
	far := &entry{number: keptEntries, id: "far", previous: head.id, marks: head.marks, writes: rows{}}
	check(t, s.log.append(t.Context(), head, far))
	check(t, hold(t, s, "bob"))
	s.AwaitApplied()
	for number, kept := range map[int64]bool{1: false, 2: true} {
		pieces := must(s.db.where(t.Context(), entries, "WHERE part = ?", stamp(number)))(t)
		want(t, fmt.Sprint("whether entry ", number, " is kept"), len(pieces) > 0, kept)
	}
}
