package inventory_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/sqlite"
)

// backUp stops the inventory, copies it, and returns a function that starts each of the two.
func (v *inventory) backUp() (original, backup func() *inventory) {
	v.stop()
	original = func() *inventory { return v.again(&inventory{T: v.T}) }
	if v.cassandra != nil {
		return original, v.cassandra.restored()
	}
	if v.databaseURL == "" {
		dir := v.TempDir()
		check(v, sqlite.Inspect(v.dir, func(source *sql.DB) error { return sqlite.Backup(v.Context(), source, dir) }))
		return original, func() *inventory { return (&inventory{T: v.T}).openSQLite(dir) }
	}
	address := must(url.Parse(v.databaseURL))(v)
	name := address.Path[1:]
	db := must(sql.Open("pgx", must(postgres.NewDatabase(v.Context()))(v)))(v)
	defer db.Close()
	must(db.ExecContext(v.Context(), fmt.Sprintf("CREATE DATABASE %s_copy TEMPLATE %s", name, name)))(v)
	address.Path += "_copy"
	return original, func() *inventory { return (&inventory{T: v.T}).openPostgres(address.String()) }
}

func (v *inventory) newestEvent() string {
	events := v.events()
	return strconv.FormatInt(events[len(events)-1].ID, 10)
}

// wantHistoryLost checks two cursors on a restored inventory, while it writes new events.
func (v *inventory) wantHistoryLost(kept, lost string) {
	ctx := v.Context()
	for written := range 4 {
		_, err := client.Collect(v.api().Events(ctx, client.EventFilter{After: lost}))
		v.want("a cursor of the lost history", client.Code(err), "cursor_expired")
		for _, filter := range []client.EventFilter{{After: kept}, {After: kept, Type: "stock_adjusted"}} {
			v.want("the events after a cursor that the copy has", len(must(client.Collect(v.api().Events(ctx, filter)))(v)), written)
		}
		must(v.api().AdjustStock(ctx, "tee", client.StockAdjustment{Delta: 1}))(v)
	}
}

func TestARestoredCopyStartsPausedAndRefusesCursorsOfTheLostHistory(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		ctx := v.Context()
		v.stockProduct("tee", 5, client.ProductUpdate{})
		kept := v.newestEvent()
		original, backup := v.backUp()

		v = original()
		v.want("the lanes of the original", len(must(v.api().Capacity(ctx))(v).PausedLanes), 0)
		v.reserve(v.request("ann", cart.Item{SKU: "tee", Quantity: 1}))
		lost := v.newestEvent()
		v.want("the events after a restart", len(must(client.Collect(v.api().Events(ctx, client.EventFilter{After: kept})))(v)), 1)
		v.stop()

		v = backup()
		v.want("the paused lanes", must(v.api().Capacity(ctx))(v).PausedLanes, []cart.Lane{cart.Hot, cart.Normal})
		v.wantHistoryLost(kept, lost)

		must(v.api().SetCapacity(ctx, client.CapacityUpdate{PausedLanes: client.Set([]cart.Lane{})}))(v)
		v.stop()
		v = backup()
		v.want("the lanes at the copy's second start", len(must(v.api().Capacity(ctx))(v).PausedLanes), 0)
	})
}

// Nothing tells such a restore from a restart, which must not pause a shop.
func TestARestoreOfPostgreSQLsOwnFilesRefusesLostCursorsAndPausesNothing(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	server := must(localstack.StartPostgres(ctx))(t)
	t.Cleanup(func() { check(t, server.Stop()) })
	address, data := must(server.NewDatabase(ctx))(t), filepath.Join(filepath.Dir(server.LogPath), "data")
	v := (&inventory{T: t}).openPostgres(address)
	restartAfter := func(moveFiles func() error) {
		v.stop()
		check(t, server.Process.Stop())
		check(t, moveFiles())
		check(t, server.Start(ctx))
		v = (&inventory{T: t}).openPostgres(address)
		v.want("the paused lanes", len(must(v.api().Capacity(ctx))(t).PausedLanes), 0)
	}
	v.stockProduct("tee", 5, client.ProductUpdate{})
	kept := v.newestEvent()

	// -p keeps the owner, which PostgreSQL checks.
	restartAfter(exec.CommandContext(ctx, "cp", "-Rp", data, data+".copy").Run)
	v.holdOne("tee", "ann")
	lost := v.newestEvent()

	restartAfter(func() error { return errors.Join(os.Rename(data, data+".lost"), os.Rename(data+".copy", data)) })
	v.want("the restored stock", v.stockOf("tee"), client.Stock{OnHand: 5, Available: 5})
	v.wantHistoryLost(kept, lost)
}
