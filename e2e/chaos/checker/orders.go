package checker

import (
	"maps"
	"reflect"
)

// Order is an order. Items is what was ordered, and the other counts are parts of it.
type Order struct {
	ID, User, Status                    string
	Items, Cancelled, Shipped, Returned Units
}

// Unshipped is the units that the order still has in stock.
func (o Order) Unshipped() Units { return o.Items.Less(o.Cancelled).Less(o.Shipped) }

// Change is one unit of an order that was "cancelled", "shipped", "returned" and
// restocked, or "exchanged" for another SKU.
type Change struct{ Kind, SKU, For string }

// checkOrder compares the user's order with what they asked for and were told.
func (v Violations) checkOrder(visit *Visit, orders []Order) {
	told := visit.Order
	if told == nil && len(orders) == 0 {
		return
	}
	if told == nil || len(orders) != 1 || !reflect.DeepEqual(orders[0], *told) {
		v.add(Untrue, "%s was told of the order %v, and has %v", visit.User, told, orders)
		return
	}
	items, counts := maps.Clone(visit.Ordered), map[string]Units{"cancelled": {}, "shipped": {}, "returned": {}}
	for _, change := range visit.Changes {
		if change.Kind == "exchanged" {
			items[change.For]++
			change.Kind = "cancelled"
		}
		counts[change.Kind][change.SKU]++
	}
	if rest := counts[told.Status]; rest != nil {
		rest.Add(items.Less(counts["cancelled"]).Less(counts["shipped"]))
	}
	if !maps.Equal(told.Items, items) || !maps.Equal(told.Cancelled, counts["cancelled"]) ||
		!maps.Equal(told.Shipped, counts["shipped"]) || !maps.Equal(told.Returned, counts["returned"]) {
		v.add(Untrue, "%s ordered %v and made the changes %v, and has %v", visit.User, visit.Ordered, visit.Changes, told)
	}
}
