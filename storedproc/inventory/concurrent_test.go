package inventory_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

const shoeLimit = 4

func TestConcurrentOperationsAddUp(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		for _, sku := range skus {
			var update client.ProductUpdate
			if strings.HasPrefix(sku, "shoe") {
				update = client.ProductUpdate{LimitGroup: client.Set("shoes"), PerUserLimit: client.Set[int64](shoeLimit)}
			}
			v.stockProduct(sku, 30, update)
		}
		follower := v.follow()
		players, ctx := errgroup.WithContext(v.Context())
		for seed := range uint64(12) {
			players.Go(func() error {
				d := dice{rand.New(rand.NewPCG(seed, 1))}
				for range 250 {
					err := v.anyMove(ctx, d)
					if problem, ok := errors.AsType[*cart.Problem](err); ok && slices.Contains([]int{http.StatusNotFound, http.StatusConflict}, problem.Status) {
						continue
					} else if err != nil {
						return err
					}
				}
				return nil
			})
		}
		check(v, players.Wait())
		check(v, v.instances[0].Lapse(v.Context()))

		v.wantCleanAudit()
		v.wantStockToMatchCartsAndOrders()
		events := v.events()
		v.wantLogToAddUp(events)
		follower.wantAll(events)
	})
}

// anyMove makes one call that may collide with any other. Only the guest's cart
// is merged away, and a guest buys no shoes, so no merge may pass their limit.
func (v *inventory) anyMove(ctx context.Context, d dice) (err error) {
	at, user, sku := pick(d, v.instances...), pick(d, users...), pick(d, skus...)
	switch d.IntN(16) {
	case 0:
		_, err = at.api.RemoveLine(ctx, user, sku)
	case 1:
		_, err = at.api.MergeCart(ctx, pick(d, users[:3]...), "guest")
	case 2, 3:
		_, err = at.api.CreateOrder(ctx, client.Checkout{UserID: user})
	case 4, 5, 6:
		for order, err := range at.api.UserOrders(ctx, user) {
			if err == nil {
				_, err = d.anyChange(ctx, at.api, order)
			}
			return err
		}
	case 7:
		_, err = at.api.SetStock(ctx, sku, client.StockCount{OnHand: d.Int64N(40)})
	case 8:
		_, err = at.api.Import(ctx, strings.NewReader(fmt.Sprintf("sku,on_hand\ntee,%d\ncap,%d\n", d.IntN(40), d.IntN(40))), client.ImportOptions{})
	case 9:
		_, err = at.api.AdjustStock(ctx, sku, client.StockAdjustment{Delta: pick[int64](d, -3, 5)})
	case 10:
		v.advance(time.Duration(d.IntN(200)) * time.Second)
		err = at.Lapse(ctx)
	case 11:
		_, err = at.Lower(ctx, cart.LineChange{UserID: user, Item: cart.Item{SKU: sku, Quantity: 1}})
	default:
		err = v.deliverToAll(ctx, d)
	}
	return err
}

func (d dice) anyChange(ctx context.Context, api *client.Client, order client.Order) (client.Order, error) {
	sku := pick(d, order.Items...).SKU
	switch other := pick(d, "cap", "tee"); d.IntN(10) {
	case 0:
		return api.CancelItems(ctx, order.ID, client.Cancellation{Items: one(sku)})
	case 1:
		return api.ShipItems(ctx, order.ID, client.Shipment{Items: one(sku)})
	case 2:
		return api.ReturnItems(ctx, order.ID, client.Return{Items: one(sku), Restock: new(true)})
	case 3:
		return api.CreateStaffOrder(ctx, client.StaffOrder{UserID: order.UserID, Items: []client.OrderItem{{SKU: sku, Quantity: 1}}})
	case 4:
		if other != sku {
			return api.ExchangeItems(ctx, order.ID, client.Exchange{SKU: sku, Quantity: 1, ForSKU: other})
		}
	}
	change := d.statusChange()
	change.Revive, change.ReturnToCart = change.Status == client.Paid, change.Status == client.Cancelled && d.IntN(2) == 0
	return api.SetOrderStatus(ctx, order.ID, change)
}

// deliverToAll sends one batch to every instance at once, as after a lease moves.
func (v *inventory) deliverToAll(ctx context.Context, d dice) error {
	var batch []cart.Request
	for range 1 + d.IntN(4) {
		user, items := pick(d, users...), d.basket()
		if user == "guest" {
			items = []cart.Item{{SKU: pick(d, "cap", "tee"), Quantity: 2}}
		}
		batch = append(batch, v.request(user, items...))
	}
	told := make([][]cart.Outcome, 2)
	var deliveries errgroup.Group
	for i := range told {
		deliveries.Go(func() (err error) {
			told[i], err = v.instances[i%len(v.instances)].Reserve(ctx, cart.Lanes[i], batch)
			return err
		})
	}
	if err := deliveries.Wait(); err != nil || slices.Equal(told[0], told[1]) {
		return err
	}
	return fmt.Errorf("two deliveries of one batch were told %+v", told)
}

// wantStockToMatchCartsAndOrders rebuilds the model from what clients can read.
func (v *inventory) wantStockToMatchCartsAndOrders() {
	m := model{products: map[string]*modelProduct{}, lines: map[lineKey]*modelLine{}}
	for _, user := range users {
		for _, line := range must(v.api().Cart(v.Context(), user))(v).Items {
			m.lines[lineKey{user, line.SKU}] = &modelLine{quantity: line.Quantity}
		}
	}
	for _, order := range must(client.Collect(v.api().Orders(v.Context(), client.OrderFilter{})))(v) {
		read := &modelOrder{user: order.UserID, history: []client.OrderStatus{order.Status}}
		for _, line := range order.Items {
			read.items = append(read.items, &modelItem{sku: line.SKU, quantity: line.Quantity, cancelled: line.Cancelled, shipped: line.Shipped, returned: line.Returned})
		}
		m.orders = append(m.orders, read)
	}
	if len(m.orders) < 50 {
		v.Fatalf("only %d orders were made, which proves little", len(m.orders))
	}
	for _, p := range must(client.Collect(v.api().Products(v.Context(), "")))(v) {
		m.products[p.SKU] = &modelProduct{onHand: p.Stock.OnHand, limit: p.PerUserLimit, group: p.LimitGroup}
		v.want("the stock of "+p.SKU, p.Stock, m.stock(p.SKU))
	}
	for _, user := range users {
		v.want("shoes past the limit of "+user, m.pastLimit(user, "shoe-8"), int64(0))
	}
}
