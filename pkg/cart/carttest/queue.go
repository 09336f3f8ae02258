package carttest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"cartq/pkg/cart"
)

// Queue tests the contract of cart.Publisher and cart.Consumer. open returns
// the two ends of an empty queue.
func Queue(t *testing.T, open func(*testing.T) (cart.Publisher, cart.Consumer)) {
	for name, test := range map[string]func(queue){
		"requests arrive unchanged in their lane": queue.unchanged,
		"a hot product's requests keep order":     queue.ordered,
		"a stuck lane holds up no other":          queue.independentLanes,
		"unfinished work is delivered again":      queue.redelivered,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			publisher, consumer := open(t)
			test(queue{t, publisher, consumer})
		})
	}
}

type queue struct {
	*testing.T
	publisher cart.Publisher
	consumer  cart.Consumer
}

func (q queue) unchanged() {
	basket := make([]cart.Item, cart.MaxItems)
	for i := range basket {
		basket[i] = cart.Item{SKU: fmt.Sprintf("%0*d", cart.MaxNameBytes, i), Quantity: cart.MaxQuantity}
	}
	raise := HotRequest("靴 \"fan\"", "SNEAKER/42")
	raise.LineRevision, raise.Trace = 7, "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	normal := []cart.Request{Request("small"), Request("a", basket...), Request("b", basket...), Request("c", basket...)}
	// Published before anyone listens, as happens at a first start.
	q.publish(normal...)
	inbox := Consume(q, q.consumer, nil)
	q.publish(raise)

	for _, want := range append(normal, raise) {
		if got := inbox.Await(want); !reflect.DeepEqual(got, want) {
			q.Errorf("the request of %s was changed: %+v", want.UserID, got.Acceptance)
		}
	}
}

func (q queue) ordered() {
	inbox := Consume(q, q.consumer, nil)
	var sent []cart.Request
	for round := range 20 {
		var requests []cart.Request
		for i := range 1 + round*round {
			requests = append(requests, HotRequest("u", fmt.Sprint("SKU-", i%3)))
		}
		q.publish(requests...)
		sent = append(sent, requests...)
	}
	inbox.AwaitInOrder(sent)
}

func (q queue) independentLanes() {
	var stuck atomic.Bool
	inbox := Consume(q, q.consumer, func(ctx context.Context, delivery cart.Delivery) error {
		if delivery.Lane != cart.Hot {
			return nil
		}
		stuck.Store(true)
		<-ctx.Done()
		return ctx.Err()
	})
	q.publish(HotRequest("u", "SKU"))
	Eventually(q, "the hot lane is stuck", stuck.Load)
	ordinary := Request("u")
	q.publish(ordinary)
	inbox.Await(ordinary)
}

func (q queue) redelivered() {
	var handed atomic.Bool
	first := Consume(q, q.consumer, func(ctx context.Context, _ cart.Delivery) error {
		handed.Store(true)
		<-ctx.Done()
		return ctx.Err()
	})
	request := Request("u")
	q.publish(request)
	Eventually(q, "a delivery is handed over", handed.Load)
	first.Stop()
	Consume(q, q.consumer, nil).Await(request)
}

func (q queue) publish(requests ...cart.Request) {
	q.Helper()
	check(q, q.publisher.Publish(q.Context(), requests[0].Lane, requests))
}

// Inbox gathers what a Consumer delivers.
type Inbox struct {
	// Stop ends the consumer and waits for it. The test's end does so too.
	Stop func()

	t       testing.TB
	mu      sync.Mutex // guards arrived
	arrived map[string]arrival
}

type arrival struct {
	request cart.Request
	order   int
}

// Consume runs consumer in the background. A delivery first goes to handle, if
// that is not nil, and reaches the inbox only if handle succeeds.
func Consume(t testing.TB, consumer cart.Consumer, handle func(context.Context, cart.Delivery) error) *Inbox {
	inbox := &Inbox{t: t, arrived: map[string]arrival{}}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	var busyShards sync.Map
	running.Go(func() {
		err := consumer.Consume(ctx, func(ctx context.Context, delivery cart.Delivery) error {
			shard := string(delivery.Lane) + "/" + delivery.Shard
			if _, busy := busyShards.LoadOrStore(shard, true); busy {
				t.Errorf("shard %s has two deliveries at once", shard)
			}
			defer busyShards.Delete(shard)
			if handle != nil {
				if err := handle(ctx, delivery); err != nil {
					return err
				}
			}
			inbox.add(delivery)
			return nil
		})
		if ctx.Err() == nil || err != nil && !errors.Is(err, context.Canceled) {
			t.Errorf("Consume ended with %v", err)
		}
	})
	inbox.Stop = func() { cancel(); running.Wait() }
	t.Cleanup(inbox.Stop)
	return inbox
}

// Has reports whether the request has arrived.
func (in *Inbox) Has(request cart.Request) bool {
	_, found := in.find(request)
	return found
}

// Await waits for a request, and returns it as it first arrived.
func (in *Inbox) Await(request cart.Request) cart.Request {
	in.t.Helper()
	Eventually(in.t, "the request of "+request.UserID+" arrives", func() bool { return in.Has(request) })
	got, _ := in.find(request)
	got.request.Acceptance = inUTC(got.request.Acceptance)
	return got.request
}

// AwaitInOrder waits for hot requests, and checks that those of each product
// first arrived in the order given.
func (in *Inbox) AwaitInOrder(requests []cart.Request) {
	in.t.Helper()
	orders := map[string][]int{}
	for _, request := range requests {
		in.Await(request)
		got, _ := in.find(request)
		orders[request.HotSKU] = append(orders[request.HotSKU], got.order)
	}
	for sku, order := range orders {
		if !slices.IsSorted(order) {
			in.t.Errorf("the requests for %s arrived out of order: %v", sku, order)
		}
	}
}

func (in *Inbox) find(request cart.Request) (arrival, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	got, found := in.arrived[request.ID]
	return got, found
}

func (in *Inbox) add(delivery cart.Delivery) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, request := range delivery.Requests {
		if request.Lane != delivery.Lane {
			in.t.Errorf("a %s request came in the %s lane", request.Lane, delivery.Lane)
		}
		if _, again := in.arrived[request.ID]; !again {
			in.arrived[request.ID] = arrival{request, len(in.arrived)}
		}
	}
}
