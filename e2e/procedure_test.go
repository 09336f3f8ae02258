package e2e

import (
	"database/sql"
	"net/http"
	"os"
	"strings"
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
)

// installProcedure gives a database the manual's example, and 20 units of TEE.
func installProcedure(t *testing.T, database string) *sql.DB {
	db := must(sql.Open("pgx", database))(t)
	t.Cleanup(func() { _ = db.Close() })
	_, example, _ := strings.Cut(string(must(os.ReadFile("../docs/own-procedure.md"))(t)), "### PostgreSQL\n\n```sql")
	example, _, _ = strings.Cut(example, "```")
	must(db.ExecContext(t.Context(), example+"INSERT INTO shop_stock VALUES ('TEE', 20)"))(t)
	return db
}

func TestServeInFrontOfAShopsOwnProcedure(t *testing.T) {
	t.Parallel()
	database := must(postgres.NewDatabase(t.Context()))(t)
	db := installProcedure(t, database)
	s := newShop(t, served("procedure", startServe(t, "--database", database, "--procedure", "add_to_cart")))

	verdicts := s.together(300, func(int) (string, error) {
		return verdict(s.api.Add(s.Context(), basket(unique("user"), "TEE", 1)))
	})
	s.want("the verdicts", verdicts, map[string]int{"succeeded": 20, "sold_out": 280})
	s.wantRejected(basket(unique("user"), "CAP", 1), cart.UnknownSKU)
	carttest.Eventually(s, "the answer is early", func() bool {
		return s.wantRejected(basket(unique("user"), "TEE", 1), cart.SoldOut).ID == ""
	})

	must(db.ExecContext(t.Context(), "UPDATE shop_stock SET available = 1"))(t)
	carttest.Eventually(s, "a probe finds the new unit", func() bool {
		return must(s.api.Add(s.Context(), basket(unique("user"), "TEE", 1)))(s).Status == cart.Succeeded
	})
	var held int
	check(t, db.QueryRowContext(t.Context(), "SELECT sum(quantity) FROM shop_cart").Scan(&held))
	s.want("units in the shop's carts", held, 21)

	_, err := s.api.Cart(s.Context(), "u")
	s.wantProblem(err, http.StatusNotImplemented, "not_implemented")
	_, err = s.api.EnterDraw(s.Context(), "drop", client.NewEntry{UserID: "u", SKUs: []string{"TEE"}})
	s.wantProblem(err, http.StatusNotImplemented, "not_implemented")
	_, err = s.api.SetQuantity(s.Context(), client.QuantityChange{UserID: "u", SKU: "TEE", Quantity: 2})
	s.wantProblem(err, http.StatusNotImplemented, "not_implemented")

	wantRefused(t, []string{"serve", "--database", database, "--procedure", "add_to_cart"}, "another `cartq serve`", "reserve twice")
	s.want("backend instances", must(s.api.Capacity(s.Context()))(s).Instances, 1)
}
