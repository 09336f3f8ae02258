package inventory_test

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// add sends a batch, in which some requests are old ones delivered again.
func (g *game) add() {
	var batch []cart.Request
	var allowed [][]cart.Outcome
	var took time.Duration
	for range pick(g.dice, 1, 1, 3) {
		if len(g.told) > 0 && g.IntN(6) == 0 {
			old := pick(g.dice, g.told...)
			batch, allowed = append(batch, old.request), append(allowed, []cart.Outcome{old.outcome})
			continue
		}
		items := g.basket()
		request := g.request(pick(g.dice, users...), items...)
		if g.IntN(4) == 0 {
			request.Replaces = g.some(g.model.held(request.UserID))
		}
		g.note("%s adds %v for %v", request.UserID, items, request.Replaces)
		batch, allowed = append(batch, request), append(allowed, g.model.add(request.UserID, items, request.AcceptedAt, request.Replaces...))
		// The requests of a batch are a microsecond apart, which orders their holds.
		took += time.Microsecond
		g.model.advance(time.Microsecond)
	}
	for i, outcome := range must(g.at.Reserve(g.Context(), cart.Normal, batch))(g) {
		g.wantOneOf(outcome, allowed[i])
		g.told = append(g.told, toldRequest{batch[i], outcome})
	}
	g.advance(took)
	check(g, g.at.Lapse(g.Context()))
}

func (g *game) wantOneOf(outcome cart.Outcome, allowed []cart.Outcome) {
	g.Helper()
	if !slices.Contains(allowed, outcome) {
		g.Fatalf("got %+v, want one of %+v", outcome, allowed)
	}
}

func (g *game) setQuantity() {
	key := pick(g.dice, append(g.model.newestFirst(), lineKey{"bob", "tee"})...)
	item, line := cart.Item{SKU: key.sku, Quantity: 1 + g.Int64N(5)}, g.model.lines[key]
	g.note("%s sets %v", key.user, item)
	lowered, err := g.at.Lower(g.Context(), cart.LineChange{UserID: key.user, Item: item})
	if line == nil {
		g.want("the refusal", client.Code(err), "not_found")
		return
	}
	check(g, err)
	g.want("whether it is a raise", lowered.LineRevision != 0, item.Quantity > line.quantity)
	if item.Quantity <= line.quantity {
		g.model.release(key, line.quantity-item.Quantity)
		return
	}
	raise := g.request(key.user, item)
	raise.LineRevision = lowered.LineRevision
	if g.IntN(4) == 0 {
		g.note("and removes it while the raise is queued")
		must(g.at.api.RemoveLine(g.Context(), key.user, key.sku))(g)
		delete(g.model.lines, key)
		g.want("the raise", g.reserve(raise).Reason, cart.CartChanged)
		return
	}
	g.wantOneOf(g.reserve(raise), g.model.add(key.user, []cart.Item{{SKU: key.sku, Quantity: item.Quantity - line.quantity}}, raise.AcceptedAt))
}

func (g *game) remove() {
	user, sku := pick(g.dice, users...), pick(g.dice, append(skus[:len(skus):len(skus)], "")...)
	g.note("%s removes %q", user, sku)
	if sku == "" {
		must(g.at.api.EmptyCart(g.Context(), user))(g)
	} else {
		must(g.at.api.RemoveLine(g.Context(), user, sku))(g)
	}
	maps.DeleteFunc(g.model.lines, func(key lineKey, _ *modelLine) bool { return key == lineKey{user, cmp.Or(sku, key.sku)} })
}

// raiseTwice queues two raises of a line, which are decided in either order.
func (g *game) raiseTwice() {
	keys := g.model.newestFirst()
	if len(keys) == 0 {
		return
	}
	key := pick(g.dice, keys...)
	line := g.model.lines[key]
	var raises []cart.Request
	for range 2 {
		raise := g.request(key.user, units(key.sku, line.quantity+1+g.Int64N(3)))
		raise.LineRevision = must(g.at.Lower(g.Context(), cart.LineChange{UserID: key.user, Item: raise.Items[0]}))(g).LineRevision
		raises = append(raises, raise)
	}
	g.note("%s raises to %v and then %v", key.user, raises[0].Items, raises[1].Items)
	for _, i := range g.Perm(2) {
		allowed := []cart.Outcome{{}}
		if total := raises[i].Items[0].Quantity; total > raises[1].Items[0].Quantity {
			allowed = []cart.Outcome{{Reason: cart.CartChanged, SKU: key.sku}}
		} else if total > line.quantity {
			allowed = g.model.add(key.user, []cart.Item{units(key.sku, total-line.quantity)}, g.now())
		}
		g.wantOneOf(g.reserve(raises[i]), allowed)
	}
}

// addWhileSigningIn lets a request wait, while time passes and carts are merged.
func (g *game) addWhileSigningIn() {
	user := pick(g.dice, users...)
	request := g.request(user, g.basket()...)
	g.note("%s asks for %v", user, request.Items)
	for range 1 + g.IntN(3) {
		g.pass(4 * time.Second)
		check(g, g.at.Lapse(g.Context()))
		if member, guest := g.mergeAny(); guest == user {
			user = member
		}
	}
	g.wantOneOf(g.reserve(request), g.model.add(user, request.Items, request.AcceptedAt))
}

func (g *game) merge() { g.mergeAny() }

func (g *game) mergeAny() (user, guest string) {
	pair := g.Perm(len(users))
	user, guest = users[pair[0]], users[pair[1]]
	if g.model.hasTie(user, guest) {
		return "", ""
	}
	g.note("%s takes over the cart of %s", user, guest)
	got, released := must(g.at.api.MergeCart(g.Context(), user, guest))(g), map[string]int64{}
	for _, item := range got.Released {
		released[item.SKU] += item.Quantity
	}
	g.model.mergeEntries(user, guest)
	moved, cancelled, listed := g.model.mergeOrders(user, guest)
	g.wantMerge(got, cancelled, listed)
	g.want("what the merge released", released, g.model.mergeHolds(user, guest, moved))
	return user, guest
}
