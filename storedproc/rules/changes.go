package rules

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"cartq/pkg/wire"
)

// changed lists for an event those of the fields whose values differ.
func changed(fields ...wire.Change) *wire.Changes {
	changes := wire.Changes(slices.DeleteFunc(fields, func(field wire.Change) bool { return field.From == field.To }))
	if len(changes) == 0 {
		return nil
	}
	return &changes
}

func productChanges(was, is *Product) *wire.Changes {
	return changed(
		wire.Change{Field: "name", From: was.Name, To: is.Name},
		wire.Change{Field: "unit_price", From: was.UnitPrice, To: is.UnitPrice},
		wire.Change{Field: "per_user_limit", From: optionalCount(was.PerUserLimit), To: optionalCount(is.PerUserLimit)},
		wire.Change{Field: "limit_group", From: was.LimitGroup, To: is.LimitGroup},
		wire.Change{Field: "hold_seconds", From: optionalCount(was.HoldSeconds), To: optionalCount(is.HoldSeconds)},
		wire.Change{Field: "sale_starts_at", From: optionalTime(was.SaleStartsAt), To: optionalTime(is.SaleStartsAt)},
		wire.Change{Field: "sale_ends_at", From: optionalTime(was.SaleEndsAt), To: optionalTime(is.SaleEndsAt)},
		wire.Change{Field: "withdrawn", From: strconv.FormatBool(was.Withdrawn), To: strconv.FormatBool(is.Withdrawn)},
	)
}

func countChange(location string, was, is int64) wire.Change {
	return wire.Change{Field: "on_hand", From: strconv.FormatInt(was, 10), To: strconv.FormatInt(is, 10), Location: location}
}

func locationChanges(was, is Stock) *wire.Changes {
	var counts []wire.Change
	before, after := was.Locations.Units(), is.Locations.Units()
	for name, units := range after {
		if len(before) == 0 { // the stock so far was there
			before[name] = was.OnHand
		}
		if units != before[name] {
			counts = append(counts, countChange(name, before[name], units))
		}
	}
	slices.SortFunc(counts, func(a, b wire.Change) int { return cmp.Compare(a.Location, b.Location) })
	return changed(counts...)
}

func optionalCount(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func optionalTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}
