package catalog

import (
	"fmt"
	"slices"
	"strconv"

	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

// reason is what an import's events say.
const reason = "import"

// Verdict is what a row means for its product as the catalogue has it.
type Verdict struct {
	row           *Row
	faults        []note
	effect        rules.Effect
	before, after rules.Product
	recounts      []recount
}

// recount is a count that changes something.
type recount struct {
	wire.StockCount
	was rules.Place
}

// Judge tries the row against its product, which is nil if it is new.
func (row *Row) Judge(current *rules.Product) Verdict {
	v := Verdict{row: row, faults: slices.Clip(row.faults)}
	var err error
	if v.after, v.effect, err = row.Preview(current); err != nil {
		v.faults = append(v.faults, lineNote(row.Line, "%s", err))
	}
	if current != nil {
		v.before = *current
	}
	for _, count := range row.Counts {
		count.Expected.Given = count.Expected.Given && current != nil
		if err := v.count(count); err != nil {
			v.faults = append(v.faults, lineNote(count.Line, "%s", err))
		}
	}
	if v.effect == rules.Unchanged && len(v.recounts) > 0 {
		v.effect = rules.Updated
	}
	return v
}

// count believes a count from an export only if it was edited, and the stock has
// not moved since. Otherwise it would put the units that have shipped back on sale.
func (v *Verdict) count(count Count) error {
	stock, expected := v.after.Stock, count.Expected
	if expected.Given && expected.Value == count.OnHand {
		if count.Location == "" || !stock.Locations.IsZero() {
			return nil
		}
		// The row still says where the stock so far is, or the next row's location would take it.
		count.OnHand, expected.Given = stock.OnHand, false
	}
	if count.Location == "" && count.OnHand == stock.OnHand {
		return nil
	}
	place, err := rules.PlaceOf(&v.after, count.Location)
	if err != nil {
		return err
	}
	// Stock that is at the new count is what importing the same file again finds.
	if expected.Given && place.OnHand != expected.Value && place.OnHand != count.OnHand {
		return fmt.Errorf("expected_on_hand is %d, but sku %s now has %d on hand; export again, or empty that cell to set on_hand to %d anyway",
			expected.Value, excerpt(v.after.SKU), place.OnHand, count.OnHand)
	}
	counted := wire.StockCount{Location: count.Location, OnHand: count.OnHand, Reason: reason}
	if v.after.Stock, err = rules.Counted(&v.after, counted); v.after.Stock != stock {
		v.recounts = append(v.recounts, recount{counted, place})
	}
	return err
}

// Apply makes the row's changes, unless it has a fault. The state must be the one that it was judged by.
func (v *Verdict) Apply(state *rules.State) error {
	if len(v.faults) > 0 || v.effect == rules.Unchanged {
		return nil
	}
	update, recounts := v.row.ProductUpdate, v.recounts
	// As part of the update, a new product's count needs no event of its own.
	if len(recounts) == 1 && recounts[0].Location == "" {
		update.OnHand, recounts = wire.Set(recounts[0].OnHand), nil
	}
	_, _, err := state.PutProduct(&update, reason)
	for i := 0; i < len(recounts) && err == nil; i++ {
		_, err = state.Recount(update.SKU, recounts[i].StockCount)
	}
	return err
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
	add := func(f field, place, from, to string) {
		if from == to {
			return
		}
		if v.effect == rules.Created {
			from = ""
		}
		changes = append(changes, wire.ImportChange{SKU: v.after.SKU, Field: columns[f].name, Location: place, From: from, To: to})
	}
	for f := name; f < location; f++ {
		if f != onHand {
			add(f, "", columns[f].format(&v.before), columns[f].format(&v.after))
		}
	}
	for _, count := range v.recounts {
		if count.OnHand == count.was.OnHand {
			add(location, "", "", count.was.Name)
		}
		add(onHand, count.was.Name, strconv.FormatInt(count.was.OnHand, 10), strconv.FormatInt(count.OnHand, 10))
	}
	return changes
}
