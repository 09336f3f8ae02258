package inventory_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"cartq/pkg/client"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

type byPlace = map[string]int64

func (v *inventory) countAt(sku, location string, onHand int64) (client.Product, error) {
	return v.api().SetStock(v.Context(), sku, client.StockCount{Location: location, OnHand: onHand})
}

func (v *inventory) wantRefusal(err error, code, text string) {
	v.Helper()
	if client.Code(err) != code || !strings.Contains(err.Error(), text) {
		v.Fatalf("got %v, want %s with %q", err, code, text)
	}
}

func TestTheFirstLocationTakesTheStockSoFar(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		ctx := v.Context()
		v.stockProduct("tee", 10, client.ProductUpdate{})
		must(v.api().AdjustStock(ctx, "tee", client.StockAdjustment{Location: "Osaka", Delta: 2}))(v)
		v.want("the first location", v.stockOf("tee").Locations.Units(), byPlace{"Osaka": 12})
		must(v.countAt("tee", "", 7))(v)
		must(v.countAt("tee", "東京/2", 3))(v)
		answer := must(v.countAt("tee", "OSAKA", 6))(v)
		want := client.Stock{OnHand: 9, Available: 9, Locations: wire.NewLocations(byPlace{"Osaka": 6, "東京/2": 3})}
		v.want("whether the stock equals", answer.Stock == want && v.stockOf("tee") == want, true)
		v.want("its JSON", string(must(json.Marshal(answer.Stock.Locations))(v)), `{"Osaka":6,"東京/2":3}`)

		_, err := v.countAt("tee", "", 1)
		v.wantRefusal(err, "invalid_request", `"Osaka" (6), "東京/2" (3)`)
		_, err = v.api().Import(ctx, strings.NewReader("sku,on_hand\ntee,1\n"), client.ImportOptions{})
		v.wantRefusal(err, "invalid_import", `"Osaka" (6)`)
		_, err = v.countAt("tee", "Osaka ", 1)
		v.wantRefusal(err, "invalid_request", "ends with a space")
		_, err = v.countAt("tee", "Kobe", rules.MaxOnHand)
		v.wantRefusal(err, "invalid_request", "limit")
		_, err = v.api().DeleteLocation(ctx, "tee", "東京/2")
		v.wantRefusal(err, "location_in_use", "3 units")
		v.want("the stock after the refusals", v.stockOf("tee"), want)
		v.wantCleanAudit()
		v.wantLogToAddUp(v.events())
	})
}

func TestAShipmentLogsWhereItsUnitsCameFrom(t *testing.T) {
	v := onSQLite(t)
	ctx := v.Context()
	v.stockProduct("tee", 2, client.ProductUpdate{})
	must(v.countAt("tee", "b", 3))(v)
	must(v.countAt("tee", "a", 2))(v)
	must(v.countAt("tee", "c", 1))(v)
	items := []client.Item{{SKU: "tee", Quantity: 4}}
	v.reserve(v.request("ann", items...))
	order := must(v.api().CreateOrder(ctx, client.Checkout{UserID: "ann"}))(v)
	must(v.api().SetOrderStatus(ctx, order.ID, client.StatusChange{Status: client.Paid}))(v)
	_, err := v.api().ShipItems(ctx, order.ID, client.Shipment{Items: items, Location: "b"})
	v.wantRefusal(err, "insufficient_stock", `location "b" has 3 units`)
	must(v.api().ShipItems(ctx, order.ID, client.Shipment{Items: items}))(v)

	var changes []string
	for _, event := range v.events() {
		if event.Changes != nil {
			changes = append(changes, fmt.Sprint(*event.Changes))
		}
	}
	v.want("the changes", changes, []string{
		"[{on_hand 0 2 }]", "[{on_hand 2 3 b}]", "[{on_hand 0 2 a}]", "[{on_hand 0 1 c}]", "[{on_hand 2 1 a} {on_hand 3 0 b}]"})
}

func TestAProductHasABoundedNumberOfLocations(t *testing.T) {
	v := onSQLite(t)
	v.stockProduct("tee", 0, client.ProductUpdate{})
	var batch client.StockCounts
	for i := range int64(rules.MaxLocations) {
		batch.Counts = append(batch.Counts, client.ProductCount{SKU: "tee", Location: fmt.Sprint("shop ", i), OnHand: i})
	}
	v.want("the counts applied", must(v.api().SetStocks(v.Context(), batch))(v).Applied, rules.MaxLocations)
	_, err := v.countAt("tee", "one more", 1)
	v.wantRefusal(err, "too_many_locations", "delete an empty one")
	must(v.api().DeleteLocation(v.Context(), "tee", "shop 0"))(v)
	v.want("the locations", len(must(v.countAt("tee", "one more", 1))(v).Stock.Locations.Units()), rules.MaxLocations)
}

func TestTheAuditFindsLocationsThatDoNotSum(t *testing.T) {
	audit := rules.NewAudit()
	audit.Product(&rules.Product{SKU: "tee", Stock: rules.Stock{OnHand: 5, Locations: wire.NewLocations(byPlace{"a": 1, "b": 3})}})
	if got := fmt.Sprint(audit.Report().Problems); got != `[sku "tee": on_hand is 5, but its locations have 4]` {
		t.Fatal(got)
	}
}

func TestAMalformedBatchOfCountsChangesNothing(t *testing.T) {
	v := onSQLite(t)
	v.stockProduct("tee", 5, client.ProductUpdate{})
	for second, want := range map[string]string{
		`{"sku":"cap"}`:                            "counts[1].on_hand is required",
		`{"sku":"cap","on_hand":null}`:             "counts[1].on_hand is required",
		`{"sku":"cap","on_hand":-1}`:               "counts[1].on_hand must be",
		`{"sku":"cap","on_hand":"1"}`:              "counts[1].on_hand must be a whole number",
		`{"on_hand":1}`:                            "counts[1].sku is required",
		`{"sku":"tee","location":"A","on_hand":1}`: "counts[0] and counts[1]",
		`{"sku":"tee","on_hand":1}`:                "counts[0] and counts[1]",
		strings.Repeat(`{},`, 9999) + `{}`:         "1 to 10000 entries, not 10001",
	} {
		answer := httptest.NewRecorder()
		body := strings.NewReader(`{"counts":[{"sku":"tee","location":"a","on_hand":1},` + second + `]}`)
		v.instances[0].routes.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/v1/admin/stock-counts", body))
		if answer.Code != 400 || !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%.50s: got %d %s, want %q", second, answer.Code, answer.Body, want)
		}
	}
	v.want("the stock", v.stockOf("tee"), client.Stock{OnHand: 5, Available: 5})
}

// countedStore notes the most products that one transaction locks and the searches for
// holders, and fails the transactions that lock one SKU.
type countedStore struct {
	store.Store
	*storeCounts
}

type storeCounts struct {
	mostProducts, searches atomic.Int64
	failing                atomic.Value
}

func (s countedStore) Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	return s.Store.Update(ctx, scope, func(state *rules.State) error {
		s.mostProducts.Store(max(s.mostProducts.Load(), int64(len(state.Products))))
		if sku, _ := s.failing.Load().(string); state.Products[sku] != nil {
			return errors.New("the process has died")
		}
		return rule(state)
	})
}

func (s countedStore) Holders(ctx context.Context, skus []string, use func(*rules.Cart)) error {
	s.searches.Add(1)
	return s.Store.Holders(ctx, skus, use)
}

func TestALargeBatchOfCountsGoesInStepsAndIsSafeToRetry(t *testing.T) {
	onBothDatabases(t, func(first *inventory) {
		first.stop()
		seen := &storeCounts{}
		v := &inventory{T: first.T, wrap: func(s store.Store) store.Store { return countedStore{s, seen} }}
		first.again(v)
		ctx, file := v.Context(), []string{"sku,name,unit_price,on_hand"}
		// The long names take the body past the usual 1 MiB.
		location := strings.Repeat("x", 120)
		batch := client.StockCounts{Counts: []client.ProductCount{{SKU: "nothing", OnHand: 1}}}
		for i := range 2500 {
			sku := fmt.Sprintf("p%04d", i)
			file = append(file, sku+",P,1,2")
			batch.Counts = append(batch.Counts, client.ProductCount{SKU: sku, Location: location, OnHand: 1, ExpectedOnHand: new(int64(2))})
		}
		for i := range 7000 {
			batch.Counts = append(batch.Counts, client.ProductCount{SKU: fmt.Sprintf("p%04d", i%2500), Location: fmt.Sprint(location, i/2500)})
		}
		rest := batch.Counts[2501:]
		rand.New(rand.NewPCG(1, 0)).Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
		must(v.api().Import(ctx, strings.NewReader(strings.Join(file, "\n")), client.ImportOptions{}))(v)

		seen.failing.Store("p1500")
		_, err := v.api().SetStocks(ctx, batch, client.WithKey("k"))
		v.wantRefusal(err, "internal_error", "same key")
		seen.failing.Store("")
		must(v.countAt("p0000", location, 50))(v)
		v.holdOne("p1600", "ann", "bob")
		v.holdOne("p2499", "ann", "bob")

		want := client.CountsResult{Applied: 9500, Conflicts: []client.CountConflict{
			{SKU: "nothing", Code: "not_found", Detail: `sku "nothing" is not in the catalogue`}}}
		for _, at := range append(v.instances, v.instances[0]) {
			v.want("the answer", must(at.api.SetStocks(ctx, batch, client.WithKey("k")))(v), want)
		}
		v.want("a count made since the first attempt", v.stockOf("p0000").OnHand, int64(50))
		v.want("the lines left, and the searches for them", []any{v.lines("ann"), v.lines("bob"), seen.searches.Load()}, []any{2, 0, int64(1)})
		v.want("whether a transaction locked at most 1,000 products", seen.mostProducts.Load() <= 1000, true)
		batch.Counts[9000].OnHand++
		_, err = v.api().SetStocks(ctx, batch, client.WithKey("k"))
		v.want("another body under the key", client.Code(err), "idempotency_key_reused")
		v.wantCleanAudit()
	})
}
