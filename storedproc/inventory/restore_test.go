package inventory_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"strconv"
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/sqlite"
)

// backUp stops the inventory, copies it, and returns a function that starts each of the two.
func (v *inventory) backUp() (original, backup func() *inventory) {
	v.stop()
	if v.databaseURL == "" {
		dir := v.TempDir()
		check(v, sqlite.Inspect(v.dir, func(source *sql.DB) error { return sqlite.Backup(v.Context(), source, dir) }))
		return func() *inventory { return (&inventory{T: v.T}).openSQLite(v.dir) }, func() *inventory { return (&inventory{T: v.T}).openSQLite(dir) }
	}
	address := must(url.Parse(v.databaseURL))(v)
	name := address.Path[1:]
	db := must(sql.Open("pgx", must(postgres.NewDatabase(v.Context()))(v)))(v)
	defer db.Close()
	must(db.ExecContext(v.Context(), fmt.Sprintf("CREATE DATABASE %s_copy TEMPLATE %s", name, name)))(v)
	address.Path += "_copy"
	return func() *inventory { return (&inventory{T: v.T}).openPostgres(v.databaseURL) },
		func() *inventory { return (&inventory{T: v.T}).openPostgres(address.String()) }
}

func TestARestoredCopyStartsPausedAndRefusesCursorsOfTheLostHistory(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		ctx := v.Context()
		newest := func(v *inventory) string {
			events := v.events()
			return strconv.FormatInt(events[len(events)-1].ID, 10)
		}
		v.stockProduct("tee", 5, client.ProductUpdate{})
		kept := newest(v)
		original, backup := v.backUp()

		v = original()
		v.want("the lanes of the original", len(must(v.api().Capacity(ctx))(v).PausedLanes), 0)
		v.reserve(v.request("ann", cart.Item{SKU: "tee", Quantity: 1}))
		lost := newest(v)
		v.want("the events after a restart", len(must(client.Collect(v.api().Events(ctx, client.EventFilter{After: kept})))(v)), 1)
		v.stop()

		v = backup()
		v.want("the paused lanes", must(v.api().Capacity(ctx))(v).PausedLanes, []cart.Lane{cart.Hot, cart.Normal})
		for written := range 4 {
			_, err := client.Collect(v.api().Events(ctx, client.EventFilter{After: lost}))
			v.want("a cursor of the lost history", client.Code(err), "cursor_expired")
			for _, filter := range []client.EventFilter{{After: kept}, {After: kept, Type: "stock_adjusted"}} {
				v.want("the events after a cursor that the copy has", len(must(client.Collect(v.api().Events(ctx, filter)))(v)), written)
			}
			must(v.api().AdjustStock(ctx, "tee", client.StockAdjustment{Delta: 1}))(v)
		}

		must(v.api().SetCapacity(ctx, client.CapacityUpdate{PausedLanes: client.Set([]cart.Lane{})}))(v)
		v.stop()
		v = backup()
		v.want("the lanes at the copy's second start", len(must(v.api().Capacity(ctx))(v).PausedLanes), 0)
	})
}
