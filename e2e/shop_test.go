package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/api/apitest"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
)

// shop is one test's view of a deployment. Every answer is checked against
// api/openapi.yaml, and no call is retried, so a 5xx fails the test.
type shop struct {
	*testing.T
	deployment
	api         *client.Client
	connections *http.Transport
	// transport is connections with the check.
	transport http.RoundTripper
}

func newShop(t *testing.T, d deployment) *shop {
	connections := &http.Transport{MaxIdleConnsPerHost: 256}
	t.Cleanup(connections.CloseIdleConnections)
	s := &shop{T: t, deployment: d, connections: connections, transport: apitest.Transport(t, connections)}
	s.api = must(client.New(client.Config{URL: d.url, Key: d.AdminKey, Attempts: 1, Timeout: time.Minute, Transport: s.transport}))(t)
	return s
}

var names atomic.Int64

// unique names a SKU or user that no other test has. It needs escaping in a path.
func unique(kind string) string { return fmt.Sprintf("%s/%d 靴%%", kind, names.Add(1)) }

// product creates one at 19.90 with the given stock.
func (s *shop) product(onHand int64, rules ...client.ProductUpdate) string {
	s.Helper()
	sku := unique("sku")
	for _, update := range append([]client.ProductUpdate{{Name: "T-shirt", UnitPrice: "19.90"}}, rules...) {
		must(s.api.PutProduct(s.Context(), sku, update))(s)
	}
	s.count(sku, onHand)
	return sku
}

func (s *shop) count(sku string, onHand int64) {
	s.Helper()
	must(s.api.SetStock(s.Context(), sku, client.StockCount{OnHand: onHand}))(s)
}

func basket(user, sku string, quantity int64) client.Basket {
	return client.Basket{UserID: user, Items: []client.Item{{SKU: sku, Quantity: quantity}}}
}

// hold adds to a cart and wants success. When the roles are split, the API
// may take a moment to hear that units are back; under `serve` it may not.
func (s *shop) hold(user, sku string, quantity int64) {
	s.Helper()
	var result client.Result
	carttest.Eventually(s, "the request is queued", func() bool {
		result = must(s.api.Add(s.Context(), basket(user, sku, quantity)))(s)
		return result.ID != "" || s.roles == nil
	})
	s.want("the add", result.Status, cart.Succeeded)
}

func (s *shop) wantRejected(basket client.Basket, reason cart.Reason) client.Result {
	s.Helper()
	result := must(s.api.Add(s.Context(), basket))(s)
	if result.Status != cart.Rejected || result.Reason != reason {
		s.Fatalf("got %+v, want it rejected as %s", result, reason)
	}
	return result
}

// order holds units for a new user and checks out.
func (s *shop) order(sku string, quantity int64) client.Order {
	s.Helper()
	user := unique("user")
	s.hold(user, sku, quantity)
	return s.checkOut(user)
}

func (s *shop) checkOut(user string) client.Order {
	s.Helper()
	return must(s.api.CreateOrder(s.Context(), client.Checkout{UserID: user}))(s)
}

func (s *shop) setStatus(order client.Order, status client.OrderStatus) (client.Order, error) {
	return s.api.SetOrderStatus(s.Context(), order.ID, client.StatusChange{Status: status})
}

func (s *shop) move(order client.Order, statuses ...client.OrderStatus) client.Order {
	s.Helper()
	for _, status := range statuses {
		order = must(s.setStatus(order, status))(s)
		s.want("the order's status", order.Status, status)
	}
	return order
}

func (s *shop) stock(sku string) client.Stock {
	s.Helper()
	return must(s.api.Product(s.Context(), sku))(s).Stock
}

func (s *shop) wantStock(sku string, want client.Stock) {
	s.Helper()
	s.want("the stock", s.stock(sku), want)
}

// wantCart takes the quantities by SKU.
func (s *shop) wantCart(user string, want map[string]int64) {
	s.Helper()
	got := map[string]int64{}
	for _, line := range must(s.api.Cart(s.Context(), user))(s).Items {
		got[line.SKU] += line.Quantity
	}
	if len(got)+len(want) > 0 {
		s.want("the cart", got, want)
	}
}

func (s *shop) wantHistory(order client.Order, want ...client.OrderStatus) {
	s.Helper()
	var got []client.OrderStatus
	for _, step := range must(s.api.Order(s.Context(), order.ID))(s).History {
		got = append(got, step.Status)
	}
	s.want("the history", got, want)
}

func (s *shop) wantProblem(err error, status int, code string) {
	s.Helper()
	if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != status || problem.Code != code {
		s.Fatalf("got %#v, want %d %s", err, status, code)
	}
}

func (s *shop) wantCleanAudit() {
	s.Helper()
	if report := must(s.api.Audit(s.Context()))(s); !report.OK || len(report.Problems) > 0 {
		s.Fatalf("the audit found %q", report.Problems)
	}
}

func (s *shop) want(what string, got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// together makes n calls, up to 200 at once, and counts the labels they return.
func (s *shop) together(n int, call func(i int) (label string, err error)) map[string]int {
	s.Helper()
	labels := make([]string, n)
	var calls errgroup.Group
	calls.SetLimit(200)
	for i := range n {
		calls.Go(func() (err error) {
			labels[i], err = call(i)
			return err
		})
	}
	check(s, calls.Wait())
	counts := map[string]int{}
	for _, label := range labels {
		counts[label]++
	}
	return counts
}

// verdict labels a result "succeeded", "timed_out" or with its reason.
func verdict(result client.Result, err error) (string, error) {
	if result.Status == cart.Rejected {
		return string(result.Reason), err
	}
	return string(result.Status), err
}
