package sqlite

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/schema"
	embedded "cartq/pkg/sqlite"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	"cartq/storedproc/store/sqlstore"
)

const shelfSize, smallGeneration = 60, 10

// shelf is a store whose journal turns over every few changes.
type shelf struct {
	*testing.T
	*Store
	dir string
}

func (s *shelf) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// reopen loses all that was only in memory, as a crash does.
func (s *shelf) reopen() {
	if s.Store != nil {
		s.check(s.db.Close())
	}
	db, err := embedded.Open(s.Context(), s.dir)
	s.check(err)
	s.Store, err = Open(s.Context(), db)
	s.check(err)
	s.journal.maxProducts, s.journal.maxBytes = smallGeneration, 200*smallGeneration
}

func newShelf(t *testing.T) *shelf {
	s := &shelf{T: t, dir: t.TempDir()}
	s.reopen()
	t.Cleanup(func() { s.check(s.db.Close()) })
	return s
}

// commit applies several batches of changes in one transaction.
func (s *shelf) commit(fail error, batches ...*rules.Changes) {
	s.Helper()
	err := s.db.Write(s.Context(), func(tx *embedded.Tx) (err error) {
		for _, changes := range batches {
			err = errors.Join(err, sqlstore.Save(s.Context(), transaction{session{tx, s.Store}, tx}, changes))
		}
		return errors.Join(err, fail)
	})
	if !errors.Is(err, fail) {
		s.Fatal(err)
	}
}

func product(n int, onHand int64) *rules.Product {
	return &rules.Product{SKU: fmt.Sprintf("sku-%02d", n), UnitPrice: "0.00", Stock: rules.Stock{OnHand: onHand}.Balanced()}
}

func reserving(products ...*rules.Product) *rules.Changes {
	return &rules.Changes{Products: products, Outcomes: []cart.StatusItem{carttest.Request("ann").Decided(cart.Outcome{})}}
}

// randomChanges makes one batch, and applies it to the model.
func randomChanges(random *rand.Rand, model map[string]rules.Product) *rules.Changes {
	p := product(random.IntN(shelfSize), random.Int64N(1000))
	_, exists := model[p.SKU]
	switch choice := random.IntN(10); {
	case !exists:
		model[p.SKU] = *p
		return &rules.Changes{NewProducts: []*rules.Product{p}}
	case choice == 0:
		delete(model, p.SKU)
		return &rules.Changes{DeletedProducts: []string{p.SKU}}
	case choice < 4:
		p.Name = fmt.Sprint(random.Int())
		model[p.SKU] = *p
		return &rules.Changes{Products: []*rules.Product{p}}
	}
	changes := reserving()
	for _, n := range random.Perm(shelfSize)[:random.IntN(5)] {
		if p, exists := model[product(n, 0).SKU]; exists {
			p.Stock = rules.Stock{OnHand: random.Int64N(1000), Held: random.Int64N(9), Locked: random.Int64N(9), Paid: random.Int64N(9)}.Balanced()
			model[p.SKU], changes.Products = p, append(changes.Products, &p)
		}
	}
	return changes
}

// expect compares what the writer, a plain read and a snapshot each see.
func (s *shelf) expect(step int, want map[string]rules.Product) {
	s.Helper()
	compare := func(q schema.Querier) error {
		got := map[string]rules.Product{}
		latest, err := session{q, s.Store}.LatestProducts(s.Context())
		err = errors.Join(err, schema.Each(s.Context(), q, func(rows *sql.Rows) error {
			var sku, record string
			s.check(rows.Scan(&sku, &record))
			p, err := store.DecodeProduct(sku, latest(sku, record))
			got[sku] = *p
			return err
		}, "SELECT sku, record FROM cartq_products"))
		if err == nil && !reflect.DeepEqual(got, want) {
			err = fmt.Errorf("step %d: a %T sees\n%v, want\n%v", step, q, got, want)
		}
		return err
	}
	var all rules.Scope
	for n := range shelfSize {
		all.SKUs = append(all.SKUs, product(n, 0).SKU)
	}
	state, err := s.Read(s.Context(), all)
	if s.check(err); !maps.EqualFunc(state.Products, want, func(got *rules.Product, want rules.Product) bool { return reflect.DeepEqual(*got, want) }) {
		s.Fatalf("step %d: a scope has %v, want %v", step, state.Products, want)
	}
	snapshot, err := s.db.Reader.BeginTx(s.Context(), nil)
	s.check(err)
	s.check(errors.Join(compare(s.db.Reader), compare(snapshot), snapshot.Rollback(),
		s.db.Write(s.Context(), func(tx *embedded.Tx) error { return compare(tx) })))
}

func TestStockIsTrueThroughGenerationsRollbacksAndRestarts(t *testing.T) {
	s, random, model := newShelf(t), rand.New(rand.NewPCG(1, 2)), map[string]rules.Product{}
	longest := 0
	for step := range 600 {
		next := maps.Clone(model)
		batches := make([]*rules.Changes, 1+random.IntN(3))
		for i := range batches {
			batches[i] = randomChanges(random, next)
		}
		if random.IntN(6) == 0 {
			s.commit(errors.New("the disk is full"), batches...)
		} else {
			s.commit(nil, batches...)
			model = next
		}
		if random.IntN(150) == 0 {
			s.reopen()
		}
		s.expect(step, model)
		entries, err := schema.Value[int](t.Context(), s.Pool, "SELECT sum(length(entries) - length(replace(entries, char(10), ''))) FROM cartq_stock_journal")
		s.check(err)
		longest = max(longest, entries)
	}
	if longest < smallGeneration || longest > 10*smallGeneration {
		t.Errorf("the journal grew to %d entries, in generations of %d", longest, smallGeneration)
	}
}

func TestAReaderNeverSeesStockFromBeforeItAsked(t *testing.T) {
	s, skus := newShelf(t), make([]string, shelfSize)
	for n := range skus {
		skus[n] = product(n, 0).SKU
		s.commit(nil, &rules.Changes{NewProducts: []*rules.Product{product(n, 0)}})
	}
	const steps = 1500
	var told [shelfSize]atomic.Int64
	var reader sync.WaitGroup
	defer reader.Wait()
	reader.Go(func() {
		for finished := false; !finished && !t.Failed(); {
			var least [shelfSize]int64
			for n := range least {
				least[n] = told[n].Load()
			}
			finished = slices.Max(least[:]) == steps
			state, err := s.Read(t.Context(), rules.Scope{SKUs: skus})
			for n, sku := range skus {
				if err != nil || state.Products[sku].Stock.OnHand < least[n] {
					t.Errorf("%s was read from before it had %d: %v", sku, least[n], err)
				}
			}
		}
	})
	for step := 1; step <= steps; step++ {
		s.commit(nil, reserving(product(step%shelfSize, int64(step))))
		told[step%shelfSize].Store(int64(step))
	}
}

func TestStockIsNeverReadFromBeforeACommitThatShows(t *testing.T) {
	s := newShelf(t)
	s.commit(nil, &rules.Changes{NewProducts: []*rules.Product{product(0, 1)}})
	committed, read := make(chan struct{}), make(chan struct{})
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		err := s.db.Write(t.Context(), func(tx *embedded.Tx) error {
			tx.OnEnd(func(bool) { // runs before the journal's own
				close(committed)
				select {
				case <-read:
				case <-time.After(100 * time.Millisecond):
				}
			})
			return sqlstore.Save(t.Context(), transaction{session{tx, s.Store}, tx}, reserving(product(0, 2)))
		})
		if err != nil {
			t.Error(err)
		}
	})
	<-committed
	products, err := s.Products(t.Context(), rules.ProductFilter{Limit: 1})
	close(read)
	if s.check(err); products[0].Stock.OnHand != 2 {
		t.Errorf("read %+v", products[0].Stock)
	}
}
