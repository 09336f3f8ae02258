package cassandra

import (
	"slices"
	"strconv"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// This file says where each record is kept, and in which lists. All of it is stored format.

// A user's cart and actions have one partition key, so that an add-to-cart writes them together.
const userPrefix = "user/"

func cartRow(userID string) row      { return row{table: carts, part: userPrefix + userID} }
func productRow(sku string) row      { return record("product/" + sku) }
func orderRow(id string) row         { return record("order/" + id) }
func purchasesRow(userID string) row { return record("purchases/" + userID) }
func drawRow(id string) row          { return record("draw/" + id) }
func callRow(id string) row          { return row{table: outcomes, part: "call/" + id} }

func drawPageRow(drawID string, index int64) row { return record("draw page/" + stamp(index) + drawID) }

func drawEntryRow(drawID string, number int64) row {
	return row{records, "draw entries/" + stamp(number/1024) + drawID, stamp(number)}
}

const (
	// allProducts has the SKUs, each with its search text.
	allProducts list = "products"
	allDraws    list = "draws"
	// The keys of these two are a stamp of the time and the record's key. The values are its KiB.
	dueCarts  list = "due carts"
	dueOrders list = "due orders"
)

// tasksOf has the subjects, each with a stamp of its time and its detail.
func tasksOf(kind rules.TaskKind) list { return list("tasks/" + kind) }

// entriesOf has a stamp of each entry's number, and its draw's ID.
func entriesOf(userID string) list { return list("entries of/" + userID) }

// In a list of orders a key is a stamp and the ID. The stamp is of the last change, unless
// listings says otherwise. The value is a stamp of the last change, and the status.
const (
	allOrders  list = "orders"
	ordersByID list = "orders by id"
)

func ordersOf(userID string) list               { return list("orders of/" + userID) }
func ordersAt(status rules.OrderStatus) list    { return list("orders at/" + status) }
func ordersWithReference(reference string) list { return list("orders with reference/" + reference) }
func ordersWithPayment(key int64) list {
	return list("orders with payment/" + strconv.FormatInt(key, 16))
}

// shortID is how much of an ID's end a search needs.
const shortID = 6

func ordersEndingLike(id string) list { return list("orders ending/" + id[max(0, len(id)-shortID):]) }

// listing is a record's item in a list.
type listing struct {
	list list
	item
}

func dueListing(l list, micros int64, key, stored string) listing {
	return listing{l, item{stamp(micros) + key, strconv.Itoa(len(stored) >> 10)}}
}

func cartListings(c *rules.Cart, stored string) []listing {
	if c == nil || c.DueAt().IsZero() {
		return nil
	}
	return []listing{dueListing(dueCarts, store.Micros(c.DueAt()), c.UserID, stored)}
}

func orderListings(o *rules.Order, stored string) (listings []listing) {
	if o == nil {
		return nil
	}
	updated := store.Micros(o.UpdatedAt)
	add := func(l list, micros int64) {
		listings = append(listings, listing{l, item{stamp(micros) + o.ID, stamp(updated) + string(o.Status)}})
	}
	add(allOrders, updated)
	add(ordersAt(o.Status), updated)
	add(ordersOf(o.UserID), store.Micros(o.CreatedAt))
	add(ordersByID, 0)
	add(ordersEndingLike(o.ID), 0)
	if o.Reference != "" {
		add(ordersWithReference(o.Reference), updated)
	}
	for _, key := range store.PaymentKeys(o) {
		add(ordersWithPayment(key), 0)
	}
	if o.Status == rules.Unpaid && !o.PayBy.IsZero() {
		listings = append(listings, dueListing(dueOrders, store.Micros(o.PayBy), o.ID, stored))
	}
	return listings
}

// relist moves a record from its old listings to its new ones.
func (t *tx) relist(old, next []listing) {
	for _, each := range old {
		if !slices.Contains(next, each) {
			t.remove(each.list, each.key)
		}
	}
	for _, each := range next {
		if !slices.Contains(old, each) {
			t.insert(each.list, each.key, each.value)
		}
	}
}
