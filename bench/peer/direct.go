package peer

import (
	"context"
	"crypto/rand"

	"cartq/pkg/cart"
)

// Direct is peer D: B's script, called by the storefront itself through a pipelining
// client. There is no HTTP, no JSON and no process in between.
type Direct struct{ script *script }

// OpenDirect connects to Valkey.
func OpenDirect(address string) (Direct, error) {
	s, err := openScript(Config{Kind: Script, Store: address})
	return Direct{s}, err
}

// Stock puts a catalogue on sale.
func (d Direct) Stock(ctx context.Context, catalog Catalog) error {
	return d.script.stock(ctx, catalog)
}

// Add asks for one unit under a new key, and returns "succeeded" or a cart.Reason.
func (d Direct) Add(ctx context.Context, userID, sku string) (string, error) {
	return d.script.add(context.WithoutCancel(ctx), newRequest(userID, "", rand.Text(), []cart.Item{{SKU: sku, Quantity: 1}}))
}

// Close disconnects.
func (d Direct) Close() error {
	d.script.client.Close()
	return nil
}
