package inventory_test

import (
	"maps"
	"slices"
	"strings"

	"cartq/pkg/client"
)

// Only these get locations, so that the others go on testing stock that has none.
var locatedSKUs = []string{"shoe-8", "shoe-9", "tee"}

func (d dice) location(sku string) string {
	if !slices.Contains(locatedSKUs, sku) {
		return ""
	}
	return pick(d, "", "east", "east", "north", "west")
}

// place returns the location that a call means and its units, or the call's refusal.
func (p *modelProduct) place(location string) (name string, onHand int64, refusal string) {
	switch {
	case len(p.places) == 0:
		return location, p.onHand, ""
	case location != "":
		return location, p.places[location], ""
	case len(p.places) > 1:
		return "", p.onHand, "invalid_request"
	}
	return slices.Collect(maps.Keys(p.places))[0], p.onHand, ""
}

// put sets the units at a location that place has returned.
func (p *modelProduct) put(name string, onHand int64) {
	if p.onHand = onHand; name == "" {
		return
	}
	if p.places == nil {
		p.places = map[string]int64{}
	}
	p.places[name], p.onHand = onHand, 0
	for _, units := range p.places {
		p.onHand += units
	}
}

// canShip reports whether a shipment from a location is believed.
func (p *modelProduct) canShip(location string, quantity int64) bool {
	_, there, _ := p.place(location)
	return location == "" || quantity <= there || there == p.onHand
}

func (p *modelProduct) ship(location string, quantity int64) {
	if location != "" || len(p.places) == 0 {
		_, there, _ := p.place(location)
		p.put(location, max(there-quantity, 0))
		return
	}
	names := slices.Sorted(maps.Keys(p.places))
	slices.SortStableFunc(names, func(a, b string) int { return int(p.places[b] - p.places[a]) })
	for _, name := range names {
		taken := min(quantity, p.places[name])
		p.put(name, p.places[name]-taken)
		quantity -= taken
	}
}

func (g *game) changeStock() {
	sku, onHand := pick(g.dice, skus...), g.Int64N(16)-1
	p, location := g.model.products[sku], g.location(sku)
	name, before, refusal := p.place(location)
	if len(p.places) > 1 {
		onHand = g.Int64N(7) - 1
	}
	location = pick(g.dice, location, location, strings.ToUpper(location))
	if _, known := p.places[name]; !known {
		location = strings.ToLower(location)
	}
	g.note("%s at %q goes from %d to %d on hand", sku, location, before, onHand)
	var err error
	var ownRefusal string
	ordered := g.model.stock(sku).Locked + g.model.stock(sku).Paid
	if expected := before + pick[int64](g.dice, 0, 0, 0, 1); onHand >= 0 && (onHand == before || g.IntN(2) == 0) {
		_, err = g.at.api.SetStock(g.Context(), sku, client.StockCount{Location: location, OnHand: onHand, ExpectedOnHand: &expected})
		if expected != before {
			ownRefusal = "stock_changed"
		}
	} else {
		_, err = g.at.api.AdjustStock(g.Context(), sku, client.StockAdjustment{Location: location, Delta: onHand - before})
		if onHand < 0 || onHand < before && p.onHand+onHand-before < ordered {
			ownRefusal = "insufficient_stock"
		}
	}
	if refusal == "" {
		refusal = ownRefusal
	}
	if g.want("the refusal", client.Code(err), refusal); err == nil {
		p.put(name, onHand)
		g.model.count(sku, p.onHand)
	}
}

// countMany releases holds only once every count of the batch is in.
func (g *game) countMany() {
	var batch client.StockCounts
	for _, i := range g.Perm(len(skus))[:3] {
		locations := []string{""}
		if g.location(skus[i]) != "" {
			locations = []string{"west", "east", "north"}[g.IntN(3):]
		}
		for _, location := range locations {
			expected := pick(g.dice, nil, nil, new(g.model.products[skus[i]].places[location]))
			batch.Counts = append(batch.Counts, client.ProductCount{SKU: skus[i], Location: location, OnHand: g.Int64N(8), ExpectedOnHand: expected})
		}
	}
	g.Shuffle(len(batch.Counts), func(i, j int) { batch.Counts[i], batch.Counts[j] = batch.Counts[j], batch.Counts[i] })
	g.note("counts %+v", batch.Counts)
	want := client.CountsResult{Conflicts: []client.CountConflict{}}
	for _, count := range batch.Counts {
		p := g.model.products[count.SKU]
		name, before, refusal := p.place(count.Location)
		if refusal == "" && count.ExpectedOnHand != nil && *count.ExpectedOnHand != before {
			refusal = "stock_changed"
		}
		if refusal != "" {
			want.Conflicts = append(want.Conflicts, client.CountConflict{SKU: count.SKU, Location: name, OnHand: before, Code: refusal})
			continue
		}
		p.put(name, count.OnHand)
		want.Applied++
	}
	for _, count := range batch.Counts {
		g.model.count(count.SKU, g.model.products[count.SKU].onHand)
	}
	got := must(g.at.api.SetStocks(g.Context(), batch))(g)
	for i := range got.Conflicts {
		got.Conflicts[i].Detail = ""
	}
	g.want("the answer", got, want)
}

func (g *game) deleteLocation() {
	sku, location, refusal := pick(g.dice, locatedSKUs...), pick(g.dice, "east", "north", "west"), ""
	g.note("%s loses the location %s", sku, location)
	if places := g.model.products[sku].places; places[location] > 0 {
		refusal = "location_in_use"
	} else {
		delete(places, location)
	}
	_, err := g.at.api.DeleteLocation(g.Context(), sku, location)
	g.want("the refusal", client.Code(err), refusal)
}

func (g *game) changeShelves() {
	pick(g.dice, g.changeStock, g.changeStock, g.changeStock, g.countMany, g.countMany, g.deleteLocation)()
}
