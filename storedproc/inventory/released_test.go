package inventory_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// The files in testdata/released are what released binaries stored and answered: see record.sh there.
func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	for _, name := range []string{"sqlite-1", "sqlite-2", "postgres-2"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join("testdata", "released", name)
			v := openReleased(t, path)
			for line := range bytes.Lines(must(os.ReadFile(path + ".jsonl"))(t)) {
				var released struct {
					Path   string `json:"path"`
					Answer any    `json:"answer"`
				}
				var today any
				check(t, json.Unmarshal(line, &released))
				recorder := httptest.NewRecorder()
				v.instances[0].routes.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, released.Path, nil))
				check(t, json.Unmarshal(recorder.Body.Bytes(), &today))
				v.want(released.Path, withOnlyFieldsOf(released.Answer, today), released.Answer)
			}
			v.wantCleanAudit()
			for _, product := range must(client.Collect(v.api().Products(t.Context(), "")))(t) {
				found := must(client.Collect(v.api().SearchProducts(t.Context(), strings.ToUpper(product.Name))))(t)
				v.want("whether a search finds "+product.SKU, slices.ContainsFunc(found, func(p client.Product) bool { return p.SKU == product.SKU }), true)
			}
			for _, user := range []string{"paid", "paid_late"} {
				found := must(client.Collect(v.api().Orders(t.Context(), client.OrderFilter{UserID: user, Search: "by card"})))(t)
				v.want("the orders of "+user+" that a search finds by their payment", len(found), 1)
			}

			tee := cart.Item{SKU: "tee", Quantity: 1}
			v.want("one more for a cart", v.reserve(v.request("ann", tee)), cart.Outcome{})
			v.want("one past the limit, with a cart", v.reserve(v.request("ann", tee)).Reason, cart.LimitExceeded)
			v.want("two past the limit, with an order", v.reserve(v.request("shipped", cart.Item{SKU: "tee", Quantity: 2})).Reason, cart.LimitExceeded)
			again := must(v.api().CreateOrder(t.Context(), client.Checkout{UserID: "paid", Reference: "ref paid}"}, client.WithKey("key")))(t)
			v.want("a checkout that is sent again", again.UserID, "paid")
			events := len(v.events())
			late := must(client.Collect(v.api().UserOrders(t.Context(), "paid_late")))(t)[0]
			_, err := v.api().SetOrderStatus(t.Context(), late.ID, client.StatusChange{Status: client.Paid, Details: "by card"})
			v.want("a refused payment that is sent again, and the events", []any{client.Code(err), len(v.events())}, []any{"order_cancelled", events})
			for user, want := range map[string][2]int64{"paid": {0, 0}, "shipped": {2, 0}, "delivered": {2, 0}, "paid_late": {0, 2}} {
				line := must(client.Collect(v.api().UserOrders(t.Context(), user)))(t)[0].Items[0]
				v.want("the shipped and cancelled units of "+user, [2]int64{line.Shipped, line.Cancelled}, want)
			}
			shipped := must(client.Collect(v.api().UserOrders(t.Context(), "shipped")))(t)[0]
			must(v.api().ReturnItems(t.Context(), shipped.ID, client.Return{Items: one("tee"), Restock: new(true)}))(t)
			v.want("two after a return", v.reserve(v.request("shipped", units("tee", 2))), cart.Outcome{})
			v.wantCleanAudit()
			v.wantLogToAddUp(v.events())
		})
	}
}

func openReleased(t *testing.T, path string) *inventory {
	unpack := func(suffix string) []byte {
		return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path + suffix))(t))))(t)))(t)
	}
	v := &inventory{T: t}
	v.advance(time.Date(2027, 1, 3, 0, 0, 0, 0, time.UTC).Sub(v.now())) // the day after they were written
	if strings.Contains(path, "sqlite") {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, "cartq.db"), unpack(".db.gz"), 0o600))
		return v.openSQLite(dir)
	}
	url := must(postgres.NewDatabase(t.Context()))(t)
	db := must(sql.Open("pgx", url))(t)
	must(db.ExecContext(t.Context(), string(unpack(".sql.gz"))+"; DELETE FROM public.cartq_board"))(t)
	check(t, db.Close())
	return v.openPostgres(url)
}

// withOnlyFieldsOf drops from today's answer the fields that it has gained.
func withOnlyFieldsOf(released, today any) any {
	switch today := today.(type) {
	case map[string]any:
		fields, _ := released.(map[string]any)
		for name := range today {
			if _, had := fields[name]; had {
				today[name] = withOnlyFieldsOf(fields[name], today[name])
			} else {
				delete(today, name)
			}
		}
	case []any:
		items, _ := released.([]any)
		for i := range min(len(items), len(today)) {
			today[i] = withOnlyFieldsOf(items[i], today[i])
		}
	}
	return today
}
