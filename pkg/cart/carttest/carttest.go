// Package carttest is the contract suite for the interfaces of package cart.
// Every adapter of an interface runs the same one.
package carttest

import (
	"math/rand/v2"
	"testing"
	"time"

	"cartq/pkg/cart"
)

// patience bounds a wait for something that happens in the background. Only a
// failing test waits that long.
const patience = 30 * time.Second

// Request returns a new request of the normal lane, due in a minute. Without
// items it asks for one unit of "SKU".
func Request(user string, items ...cart.Item) cart.Request {
	if len(items) == 0 {
		items = []cart.Item{{SKU: "SKU", Quantity: 1}}
	}
	accepted := now()
	return cart.Request{
		Acceptance: cart.Acceptance{
			ID:          cart.RequestID(user, ""),
			Nonce:       int64(rand.Uint64()),
			Fingerprint: int64(rand.Uint64()),
			UserID:      user,
			Source:      user,
			Lane:        cart.Normal,
			AcceptedAt:  accepted,
			Deadline:    accepted.Add(time.Minute),
		},
		Items: items,
	}
}

// HotRequest returns a new request of the hot lane for one unit of sku.
func HotRequest(user, sku string) cart.Request {
	request := Request(user, cart.Item{SKU: sku, Quantity: 1})
	request.Lane, request.HotSKU = cart.Hot, sku
	return request
}

// Eventually polls until done reports true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// now is as precise as an adapter has to be: to the millisecond.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func inUTC(a cart.Acceptance) cart.Acceptance {
	a.AcceptedAt, a.Deadline = a.AcceptedAt.UTC(), a.Deadline.UTC()
	return a
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func each[In, Out any](inputs []In, convert func(In) Out) []Out {
	outputs := make([]Out, len(inputs))
	for i, input := range inputs {
		outputs[i] = convert(input)
	}
	return outputs
}
