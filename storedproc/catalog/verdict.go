package catalog

import (
	"slices"

	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

// Verdict is what a row means for its product as the catalogue has it.
type Verdict struct {
	// Update is what to apply, if the row has no fault.
	Update rules.ProductUpdate

	row           *Row
	faults        []note
	effect        rules.Effect
	before, after rules.Product
}

// Judge tries the row against its product, which is nil if it is new.
func (row *Row) Judge(current *rules.Product) Verdict {
	v := Verdict{Update: row.ProductUpdate, row: row, faults: slices.Clip(row.faults)}
	if current != nil {
		v.before = *current
	}
	for _, count := range row.Counts {
		if v.counts(count, current) {
			v.Update.OnHand = wire.Set(v.Update.OnHand.Value + count.OnHand)
		}
	}
	var err error
	if v.after, v.effect, err = v.Update.Preview(current); err != nil {
		v.faults = append(v.faults, lineNote(row.Line, "%s", err))
	}
	v.Update.OnHand.ApplyTo(&v.after.Stock.OnHand)
	return v
}

// Changes reports whether there is an Update to apply.
func (v *Verdict) Changes() bool { return len(v.faults) == 0 && v.effect != rules.Unchanged }

// counts reports whether a count is to be believed. One from an export is only
// if it was edited, and the stock has not moved since: otherwise it would put
// the units that have shipped back on sale.
func (v *Verdict) counts(count Count, current *rules.Product) bool {
	if current == nil || !count.Expected.Given {
		return true
	}
	if count.OnHand == count.Expected.Value {
		return false
	}
	// Stock that is at the new count is what importing the same file again finds.
	if now := current.Stock.OnHand; now != count.Expected.Value && now != count.OnHand {
		v.faults = append(v.faults, lineNote(count.Line, "expected_on_hand is %d, but sku %s now has %d on hand; "+
			"export again, or empty that cell to set on_hand to %d anyway", count.Expected.Value, excerpt(current.SKU), now, count.OnHand))
	}
	return true
}

// losses warns of what shoppers would lose.
func (v *Verdict) losses(dryRun bool) (warnings []note) {
	stock, product := v.after.Stock, excerpt(v.after.SKU)
	released, cause := min(stock.Held, -stock.Free()), "the count of"
	if v.after.Withdrawn {
		released, cause = stock.Held, "withdrawing"
	}
	if verb := "released"; released > 0 {
		if dryRun {
			verb = "would release"
		}
		warnings = append(warnings, lineNote(v.row.Line, "%s sku %s %s %d of the %d units held in carts", cause, product, verb, released, stock.Held))
	}
	if ordered := stock.Locked + stock.Paid; stock.OnHand < ordered && stock.OnHand != v.before.Stock.OnHand {
		warnings = append(warnings, lineNote(v.row.Line, "the count of sku %s is %d, but %d units are in orders that have not shipped",
			product, stock.OnHand, ordered))
	}
	return warnings
}

// changes lists the values that differ, as an export would write them.
func (v *Verdict) changes() (changes []wire.ImportChange) {
	for f := name; f < location; f++ {
		from, to := columns[f].format(&v.before), columns[f].format(&v.after)
		if from == to {
			continue
		}
		if v.effect == rules.Created {
			from = ""
		}
		changes = append(changes, wire.ImportChange{SKU: v.after.SKU, Field: columns[f].name, From: from, To: to})
	}
	return changes
}
