package inventory_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func (v *inventory) exec(statement string) {
	driver, source := "pgx", v.databaseURL
	if source == "" {
		driver, source = "sqlite", filepath.Join(v.dir, "cartq.db")+"?_pragma=busy_timeout(10000)"
	}
	db := must(sql.Open(driver, source))(v)
	defer db.Close()
	must(db.ExecContext(v.Context(), statement))(v)
}

func (v *inventory) wantAuditToName(text string) {
	v.Helper()
	report := must(v.api().Audit(v.Context()))(v)
	if report.OK || !slices.ContainsFunc(report.Problems, func(problem string) bool { return strings.Contains(problem, text) }) {
		v.Fatalf("the audit does not name %s: %+v", text, report)
	}
}

// holdOne has each user ask for a unit, in one batch, and returns the reasons.
func (v *inventory) holdOne(sku string, users ...string) (reasons []cart.Reason) {
	v.Helper()
	for some := range slices.Chunk(users, cart.MaxBatchRequests) {
		requests := make([]cart.Request, len(some))
		for i, user := range some {
			requests[i] = v.request(user, cart.Item{SKU: sku, Quantity: 1})
		}
		for _, outcome := range must(v.instances[0].Reserve(v.Context(), cart.Normal, requests))(v) {
			reasons = append(reasons, outcome.Reason)
		}
	}
	return reasons
}

func numberedUsers(n int) (users []string) {
	for i := range n {
		users = append(users, fmt.Sprintf("user-%04d", i))
	}
	return users
}

func (v *inventory) stockOf(sku string) client.Stock {
	return must(v.api().Product(v.Context(), sku))(v).Stock
}

func TestAnUnreadableRecordFailsOnlyWhatTouchesIt(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		ctx := v.Context()
		v.stockProduct("tee", 20, client.ProductUpdate{})
		v.stockProduct("cap", 20, client.ProductUpdate{})
		v.holdOne("tee", "ann", "bob", "cat", "dan", "eve")
		broken := must(v.api().CreateOrder(ctx, client.Checkout{UserID: "dan"}))(v)
		must(v.api().CreateOrder(ctx, client.Checkout{UserID: "eve"}))(v)
		if v.cassandra != nil {
			v.stop()
			v.cassandra.overwrite("cartq_carts", "user/bob", `{"lines":[{"sku":"tee"`)
			v.cassandra.overwrite("cartq_records", "order/"+broken.ID, "null and void")
			v.cassandra.overwrite("cartq_records", "product/cap", "[]")
			v = v.again(&inventory{T: v.T})
		} else {
			v.exec(`UPDATE cartq_carts SET record = '{"lines":[{"sku":"tee"' WHERE user_id = 'bob'`)
			v.exec(`UPDATE cartq_orders SET record = 'null and void' WHERE user_id = 'dan'`)
			v.exec(`UPDATE cartq_products SET record = '[]' WHERE sku = 'cap'`)
		}

		v.want("a batch with the cart", v.holdOne("tee", "ann", "bob", "cat"), []cart.Reason{"", cart.Failed, ""})
		v.want("a request for the product", v.holdOne("cap", "ann"), []cart.Reason{cart.Failed})
		v.want("the known products", len(must(v.instances[0].State(ctx, []string{"cap", "tee"}))(v).Availability), 1)
		v.advance(2 * cartHold)
		check(v, v.instances[0].Lapse(ctx))
		v.want("the stock after the lapse", v.stockOf("tee"), client.Stock{OnHand: 20, Available: 18, Held: 1, Locked: 1})
		check(v, v.instances[0].Ready(ctx))
		for _, name := range []string{"bob", broken.ID, "cap"} {
			v.wantAuditToName(name + `" is unreadable`)
			if !strings.Contains(v.log.String(), name) {
				v.Errorf("the log does not name %s:\n%s", name, v.log.String())
			}
		}
	})
}

// damagePage stops the inventory, wipes the page that has some text, and starts again.
// It returns how often the page had other text.
func (v *inventory) damagePage(text, counted string) (*inventory, int64) {
	const pageBytes = 4096
	v.stop()
	path := filepath.Join(v.dir, "cartq.db")
	file := must(os.ReadFile(path))(v)
	var count int
	for page := range slices.Chunk(file, pageBytes) {
		if regexp.MustCompile(text).Match(page) {
			count += bytes.Count(page, []byte(counted))
			clear(page)
		}
	}
	check(v, os.WriteFile(path, file, 0o600))
	return (&inventory{T: v.T}).openSQLite(v.dir), int64(count)
}

func TestADamagedPageOfCartsStopsNoOtherCart(t *testing.T) {
	v := onSQLite(t)
	v.stockProduct("tee", 1000, client.ProductUpdate{})
	v.holdOne("tee", numberedUsers(300)...)
	v, lost := v.damagePage(`(?s)user-0150.{0,8}\{"version"`, `{"version"`)

	v.want("a batch", v.holdOne("tee", "user-0000", "user-0299", "new"), []cart.Reason{"", "", ""})
	v.want("a cart behind the page", must(v.api().Cart(t.Context(), "user-0299"))(t).Items[0].Quantity, int64(2))
	must(v.api().SetStock(t.Context(), "tee", client.StockCount{OnHand: 100}))(t)
	v.want("the stock after a lower count", v.stockOf("tee"), client.Stock{OnHand: 100, Held: 100})
	v.advance(3 * cartHold)
	check(t, v.instances[0].Lapse(t.Context()))
	// A cart on either page beside it is stuck too, if it grows and its page must be split.
	if held := v.stockOf("tee").Held; held < lost || held >= min(3*lost, 100) {
		t.Errorf("%d units are held after the lapse, and the page had %d carts", held, lost)
	}
	v.wantAuditToName("page")
}

func TestADamagedPageOfProductsFailsOnlyTheRequestsForThem(t *testing.T) {
	v, file := onSQLite(t), "sku,name,unit_price,on_hand\n"
	for n := range 200 {
		file += fmt.Sprintf("sku-%03d,Thing,1,5\n", n)
	}
	must(v.api().Import(t.Context(), strings.NewReader(file), client.ImportOptions{}))(t)
	v.holdOne("sku-000", "ann")
	v.holdOne("sku-199", "bob")
	v, _ = v.damagePage(`sku-001\{"name"`, "")

	var requests []cart.Request
	for _, sku := range []string{"sku-198", "sku-000", "sku-199"} {
		requests = append(requests, v.request("cat", cart.Item{SKU: sku, Quantity: 1}))
	}
	v.want("a batch", must(v.instances[0].Reserve(t.Context(), cart.Normal, requests))(t), []cart.Outcome{{}, {Reason: cart.Failed}, {}})
	v.advance(3 * cartHold)
	check(t, v.instances[0].Lapse(t.Context()))
	v.want("the stock after the lapse", v.stockOf("sku-199"), client.Stock{OnHand: 5, Available: 5})
	v.wantAuditToName("page")
}
