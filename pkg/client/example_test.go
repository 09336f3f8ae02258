package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// A purchase, from the first click to the payment.
func Example() {
	cartq, err := client.New(client.Config{URL: serverURL, Key: storefrontKey})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()

	result, err := cartq.Add(ctx, client.Basket{UserID: "ada", Items: []client.Item{{SKU: "TEE-M", Quantity: 2}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("request:", result.Status)

	order, err := cartq.CreateOrder(ctx, client.Checkout{UserID: "ada"})
	if err != nil {
		log.Fatal(err)
	}
	order, err = cartq.SetOrderStatus(ctx, order.ID, client.StatusChange{Status: client.Paid})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("order:", order.Status, order.Total)
	// Output:
	// request: succeeded
	// order: paid 39.80
}

// Every way that Add can end, and what to tell the shopper.
func ExampleClient_Add() {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()

	// The demo shop has three mugs.
	basket := client.Basket{UserID: "grace", Source: "203.0.113.9", Items: []client.Item{{SKU: "MUG", Quantity: 4}}}
	result, err := storefront.Add(ctx, basket, client.WithKey("form-7f3a"))

	_, undecided := errors.AsType[*client.Undecided](err)
	switch {
	case undecided:
		fmt.Println("Still working on it. Check your cart in a moment.")
	case err != nil, result.Status == cart.TimedOut:
		fmt.Println("Nothing was added. Please try again.")
	case result.Status == cart.Rejected:
		fmt.Println("Not added:", result.SKU, result.Reason)
	default:
		fmt.Println("Added to your cart.")
	}
	// Output: Not added: MUG sold_out
}

func ExampleCode() {
	_, err := storefront.CreateOrder(context.Background(), client.Checkout{UserID: "someone/new"})
	fmt.Println(client.Code(err))
	// Output: cart_empty
}

// A warehouse follows the paid orders.
func ExampleClient_Follow() {
	ctx := context.Background()
	orderID := buy("linus", "CAP")

	position := client.EventFilter{Type: "order_paid", SKU: "CAP"}
	for page, err := range admin.Follow(ctx, position) {
		if err != nil {
			log.Fatal(err)
		}
		for _, event := range page.Items {
			fmt.Println("ship", event.SKU, "to", event.UserID)
			if event.OrderID == orderID {
				return
			}
		}
		position.After = page.Next // store this, to go on from it after a restart
	}
	// Output: ship CAP to linus
}

func ExampleClient_PutProduct() {
	product, err := admin.PutProduct(context.Background(), "BOOT 42/W", client.ProductUpdate{
		Name:         "Winter Boot",
		UnitPrice:    "120.5",
		PerUserLimit: client.Set[int64](1),
		SaleEndsAt:   client.Clear[time.Time](),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(product.SKU, product.UnitPrice, product.PerUserLimit)
	// Output: BOOT 42/W 120.50 1
}
