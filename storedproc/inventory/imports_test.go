package inventory_test

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	inv "cartq/storedproc/inventory"
	"cartq/storedproc/rules"
)

func TestAStalledUploadHoldsUpNoOtherImport(t *testing.T) {
	v := onSQLite(t)
	stalled, upload := io.Pipe()
	finished := make(chan error, 1)
	go func() {
		_, err := v.api().Import(t.Context(), stalled, client.ImportOptions{})
		finished <- err
	}()
	// A write to a pipe returns once the server has read it.
	must(io.WriteString(upload, "sku,name,unit_price\nSLOW,Slow,"))(t)

	_, err := v.api().Import(t.Context(), strings.NewReader("sku,name,unit_price\nQUICK,Quick,1\n"), client.ImportOptions{})
	must(io.WriteString(upload, "2\n"))(t)
	check(t, upload.Close())
	check(t, err)
	check(t, <-finished)
	v.want("the price of the late product", must(v.api().Product(t.Context(), "SLOW"))(t).UnitPrice, "2.00")
}

func TestStockThatMovesAfterTheCheckIsNotOverwritten(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("z", 10, client.ProductUpdate{})
		file := "sku,name,unit_price,on_hand,expected_on_hand\nz,,,20,10\n"
		for i := range 1000 { // they fill the first transaction
			file += fmt.Sprintf("a%d,Pan,1,1,\n", i)
		}
		var sell sync.Once
		result := must(v.instances[0].Import(v.Context(), "", strings.NewReader(file), inv.ImportOptions{Progress: func(int, int) {
			sell.Do(func() { must(v.api().SetStock(v.Context(), "z", client.StockCount{OnHand: 7}))(v) })
		}}))(v)
		v.want("created and invalid", []int{result.Created, result.Invalid}, []int{1000, 1})
		v.want("on hand", must(v.api().Product(v.Context(), "z"))(v).Stock.OnHand, int64(7))
	})
}

func TestAnImportsOptionsBelongToItsKey(t *testing.T) {
	v := onSQLite(t)
	send := func(options inv.ImportOptions) (*client.ImportResult, error) {
		options.Progress = func(int, int) {}
		return v.instances[0].Import(t.Context(), "key", strings.NewReader("sku,name,unit_price\nA,Pan,1\nB,Pot,x\n"), options)
	}
	first := must(send(inv.ImportOptions{SkipInvalid: true}))(t)
	v.want("the replay", must(send(inv.ImportOptions{SkipInvalid: true}))(t), first)
	_, err := send(inv.ImportOptions{})
	v.want("with other options", err, error(cart.KeyReused()))
}

// changingWriter calls change each time that the export writes to it.
type changingWriter struct {
	strings.Builder
	change func()
}

func (r *changingWriter) Write(p []byte) (int, error) {
	r.change()
	return r.Builder.Write(p)
}

func TestAnOrderThatChangesDuringAnExportComesOnce(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 1000, client.ProductUpdate{})
		var ids []string
		for i := range 210 { // more than a page, and than the writer's buffer
			user := fmt.Sprintf("%0100d", i)
			v.reserve(v.request(user, cart.Item{SKU: "tee", Quantity: 1}))
			ids = append(ids, must(v.api().CreateOrder(v.Context(), client.Checkout{UserID: user}))(v).ID)
			v.advance(time.Millisecond)
		}
		out := changingWriter{change: func() {
			for _, id := range []string{ids[0], ids[len(ids)-1]} {
				must(v.api().SetOrderStatus(v.Context(), id, client.StatusChange{Status: client.Paid}))(v)
			}
		}}
		check(v, v.instances[0].ExportOrders(v.Context(), rules.OrderFilter{}, &out))
		for _, id := range ids {
			v.want("the rows of "+id, strings.Count(out.String(), id), 1)
		}
	})
}
