package storetest

import (
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

func (s *suite) skus(filter rules.ProductFilter) []string {
	s.Helper()
	if filter.Limit == 0 {
		filter.Limit = 10
	}
	return keysOf(s, func(p *rules.Product) string { return p.SKU })(s.store.Products(s.Context(), filter))
}

func (s *suite) name(sku, name string) {
	s.Helper()
	s.update(rules.Scope{SKUs: []string{sku}}, func(state *rules.State) error {
		_, _, err := state.PutProduct(&rules.ProductUpdate{SKU: sku, Name: wire.Set(name), UnitPrice: wire.Set[rules.Price](1)}, "")
		return err
	})
}

func (s *suite) findsProducts() {
	for sku, name := range map[string]string{
		"TEE-1": "Große  Café tee", "TEE-2": "ＴＥＥ ｼｬﾂ 100%", "mug": "Кружка καφές", "a_b": `Tin \ ガラス`, "old": "Teapot",
	} {
		s.name(sku, name)
	}
	s.name("old", "Kettle")
	s.name("gone", "Kettle")
	s.update(rules.Scope{SKUs: []string{"gone"}}, func(state *rules.State) error { return state.DeleteProduct("gone") })
	for search, want := range map[string][]string{
		"ee-": {"TEE-1", "TEE-2"}, "GROSSE CAFE": {"TEE-1"}, "tee シャツ": {"TEE-2"}, "РУЖ": {"mug"}, "ΚΑΦΕΣ": {"mug"}, "ＭＵＧ": {"mug"},
		"ｶﾞﾗｽ": {"a_b"}, "カラス": {}, "%": {"TEE-2"}, "_": {"a_b"}, `\`: {"a_b"}, "teapot": {}, "mug кружка": {},
	} {
		s.want("what "+search+" finds", s.skus(rules.ProductFilter{Search: search}), want)
	}
	s.want("past a deleted product", s.skus(rules.ProductFilter{Search: "kettle", Limit: 1}), []string{"old"})
	s.want("a page", s.skus(rules.ProductFilter{Search: "t", After: "TEE-1", Limit: 2}), []string{"TEE-2", "a_b"})
	s.want("within a prefix", s.skus(rules.ProductFilter{Search: "t", Prefix: "a_b"}), []string{"a_b"})
}

// notify sets an order's status, and returns the order as it was stored.
func (s *suite) notify(id string, status wire.OrderStatus, details string) (o *rules.Order) {
	s.Helper()
	s.update(rules.Scope{Orders: []string{id}}, func(state *rules.State) error {
		o = state.Orders[0]
		_, err := state.SetStatus(o, wire.StatusChange{Status: status, Details: details}) // a refusal is stored too
		return err
	})
	return o
}

func (s *suite) findsOrders() {
	const paid, late, unpaid = "0190-aa4f2a9c", "0190-bb77e001", "0191-cc4f2a9c"
	s.stock(wire.ProductUpdate{}, "tee")
	s.order(unpaid, "cat", "tee")
	s.order(paid, "ann", "tee")
	s.order(late, "bob", "tee", rules.Cancelled)
	s.notify(late, rules.Paid, "pi_Late")
	s.notify(paid, rules.Paid, "pi_3Nq")
	s.notify(paid, rules.Paid, "pi_Twice")
	s.notify(paid, rules.Shipped, "parcel 7")
	for search, want := range map[string][]string{
		paid: {paid}, "4f2a9c": {paid, unpaid}, "Order …77E001": {late}, "for cat": {unpaid}, "pi_3Nq": {paid}, "pi_Late": {late},
		"pi_Twice": {paid}, "parcel 7": {}, "f2a9c": {}, "%4f2a9c": {}, "靴下の注文です": {},
	} {
		s.want("what "+search+" finds", s.orderIDs(rules.OrderFilter{Search: search}), want)
	}
	s.want("with a status", s.orderIDs(rules.OrderFilter{Search: "4f2a9c", Status: rules.Unpaid}), []string{unpaid})
	s.want("by ID", s.orderIDs(rules.OrderFilter{ByID: true, After: rules.OrderPosition{ID: paid}}), []string{late, unpaid})
	s.want("by ID, changed since", s.orderIDs(rules.OrderFilter{ByID: true, UpdatedSince: s.read(rules.Scope{Orders: []string{late}}).Orders[0].UpdatedAt}),
		[]string{paid, late})

	// An ID is never used again, except here to show that a trim leaves no payment behind.
	s.trimAll(s.now)
	s.order(paid, "ann", "tee")
	s.want("a trimmed order's payment", s.orderIDs(rules.OrderFilter{Search: "pi_3Nq"}), []string{})
}
