package rules

import (
	"fmt"
	"maps"
	"slices"

	"cartq/pkg/wire"
)

// maxProblems keeps the report readable when everything is wrong.
const maxProblems = 1000

// Audit recomputes the counters from carts and orders. Show it one snapshot:
// the tasks, every cart and open order, and then every product.
type Audit struct {
	counted   map[string]Stock
	releasing map[string]bool
	problems  []string
	found     int
}

// AuditReport is the audit's answer.
type AuditReport = wire.AuditReport

// NewAudit returns an Audit that has seen nothing.
func NewAudit() *Audit { return &Audit{releasing: map[string]bool{}, counted: map[string]Stock{}} }

// Releasing notes that a product's surplus holds have a task to release them.
func (a *Audit) Releasing(sku string) { a.releasing[sku] = true }

// Damage reports something in the store that cannot be read.
func (a *Audit) Damage(cause error) { a.report("the store is damaged: %s", cause) }

// Abandon ends an audit that damage has kept from seeing everything.
func (a *Audit) Abandon(cause error) AuditReport {
	a.Damage(cause)
	clear(a.counted)
	return a.Report()
}

// Cart counts a cart's holds. Lapsed ones count until they are released.
func (a *Audit) Cart(c *Cart) {
	for _, line := range c.Lines {
		if line.Quantity < 1 {
			a.report("the cart of user %q holds %d units of sku %q", c.UserID, line.Quantity, line.SKU)
		}
		a.count(line.SKU, Stock{Held: line.Quantity})
	}
}

// Order counts an unpaid or paid order's units.
func (a *Audit) Order(o *Order) {
	for _, item := range o.Items {
		a.count(item.SKU, unitsAt(o.Status, unshipped(item)))
	}
}

func (a *Audit) count(sku string, units Stock) {
	sum := a.counted[sku]
	a.counted[sku] = Stock{Held: sum.Held + units.Held, Locked: sum.Locked + units.Locked, Paid: sum.Paid + units.Paid}
}

// Product compares a product's counters with what was counted.
func (a *Audit) Product(p *Product) {
	counted := a.counted[p.SKU]
	delete(a.counted, p.SKU)
	compare := func(counter string, stored, counted int64, where string) {
		if stored != counted {
			a.report("sku %q: %s is %d, but %s have %d", p.SKU, counter, stored, where, counted)
		}
	}
	compare("held", p.Stock.Held, counted.Held, "carts")
	compare("locked", p.Stock.Locked, counted.Locked, "unpaid orders")
	compare("paid", p.Stock.Paid, counted.Paid, "paid orders")
	if p.Stock.OnHand < 0 {
		a.report("sku %q: on_hand is %d", p.SKU, p.Stock.OnHand)
	}
	var located int64
	for name, units := range p.Stock.Locations.Units() {
		if located += units; units < 0 {
			a.report("sku %q: location %q has %d", p.SKU, name, units)
		}
	}
	if !p.Stock.Locations.IsZero() {
		compare("on_hand", p.Stock.OnHand, located, "its locations")
	}
	if surplus := surplusHolds(p); surplus > 0 && !a.releasing[p.SKU] {
		a.report("sku %q is oversold: carts hold %d units that are short or withdrawn", p.SKU, surplus)
	}
}

// Report ends the audit.
func (a *Audit) Report() AuditReport {
	for _, sku := range slices.Sorted(maps.Keys(a.counted)) {
		a.report("sku %q is in carts or open orders, but not in the catalogue", sku)
	}
	if a.found > maxProblems {
		a.problems = append(a.problems, fmt.Sprintf("and %d more", a.found-maxProblems))
	}
	return AuditReport{OK: a.found == 0, Problems: a.problems}
}

func (a *Audit) report(format string, args ...any) {
	if a.found++; a.found <= maxProblems {
		a.problems = append(a.problems, fmt.Sprintf(format, args...))
	}
}
