package rules

import (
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
