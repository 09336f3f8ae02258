package cassandra

import (
	"slices"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

func (t *tx) save(changes *rules.Changes) {
	t.saveProducts(changes)
	for _, c := range changes.Carts {
		t.saveCart(c.UserID, c)
	}
	for _, c := range changes.DeletedCarts {
		t.saveCart(c.UserID, nil)
	}
	for _, o := range changes.Orders {
		t.saveOrder(o.ID, o)
	}
	t.savePurchases(changes.Purchases)
	t.saveDraw(&changes.DrawChanges)
	for _, task := range changes.Tasks {
		t.saveTask(task)
	}
	t.saveOutcomes(changes.Outcomes)
	if call := changes.Call; call != nil {
		t.put(callRow(call.ID), t.must(store.Encode(&storedCall{call.Fingerprint, call.Answer, store.Micros(call.At)})))
	}
	t.saveEvents(changes.Events)
}

func (t *tx) saveProducts(changes *rules.Changes) {
	for _, p := range slices.Concat(changes.NewProducts, changes.Products) {
		t.put(productRow(p.SKU), t.must(store.EncodeProduct(p)))
	}
	for _, p := range slices.Concat(changes.NewProducts, changes.RenamedProducts) {
		t.insert(allProducts, p.SKU, store.SearchText(p.SKU, p.Name))
	}
	for _, sku := range changes.DeletedProducts {
		t.put(productRow(sku), "")
		t.remove(allProducts, sku)
	}
}

// saveCart replaces a cart, or with nil deletes it.
func (t *tx) saveCart(userID string, c *rules.Cart) {
	old, next := t.get(cartRow(userID)), ""
	if c != nil {
		next = t.must(store.EncodeCart(c))
	}
	t.relist(cartListings(decode(t, store.DecodeCart, userID, old), old), cartListings(c, next))
	t.put(cartRow(userID), next)
}

// saveOrder replaces an order, or with nil deletes it. One that has not been read is new.
func (t *tx) saveOrder(id string, o *rules.Order) {
	old, _ := t.known(orderRow(id))
	next := ""
	if o != nil {
		next = t.must(store.Encode(o))
	}
	t.relist(orderListings(decode(t, store.DecodeOrder, id, old), old), orderListings(o, next))
	t.put(orderRow(id), next)
}

func (t *tx) savePurchases(purchases []rules.Purchase) {
	t.fetch(rowsOf(purchases, func(p rules.Purchase) row { return purchasesRow(p.UserID) })...)
	users := map[string]map[string]int64{}
	for _, p := range purchases {
		if users[p.UserID] == nil {
			users[p.UserID] = t.purchases(p.UserID)
		}
		if users[p.UserID][p.SKU] += p.Delta; users[p.UserID][p.SKU] == 0 {
			delete(users[p.UserID], p.SKU)
		}
	}
	for userID, units := range users {
		stored := ""
		if len(units) > 0 {
			stored = t.must(store.Encode(&units))
		}
		t.put(purchasesRow(userID), stored)
	}
}

func (t *tx) saveTask(task rules.Task) {
	if task.Done() {
		t.remove(tasksOf(task.Kind), task.Subject)
	} else {
		t.insert(tasksOf(task.Kind), task.Subject, stamp(store.Micros(task.DueAt))+task.Detail)
	}
}
