package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sort"
	"strings"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
)

// IsDamage reports whether an error came from a damaged page.
func IsDamage(err error) bool {
	failure, ok := errors.AsType[*driver.Error](err)
	// The low byte is the primary result code.
	return ok && failure.Code()&0xff == codes.SQLITE_CORRUPT
}

// aroundDamage gets a status item for each input. If that meets a damaged page it halves
// the inputs, so that only those that need the page go without one.
func aroundDamage[In any](inputs []In, get func([]In) ([]cart.StatusItem, error)) ([]cart.StatusItem, error) {
	items, err := get(inputs)
	if half := len(inputs) / 2; half > 0 && IsDamage(err) {
		first, firstErr := aroundDamage(inputs[:half], get)
		second, secondErr := aroundDamage(inputs[half:], get)
		return append(first, second...), cmp.Or(firstErr, secondErr)
	}
	if items == nil {
		items = make([]cart.StatusItem, len(inputs))
	}
	return items, err
}

// ScanPastDamage runs a SELECT with no clauses on the rows whose id is after one and up to
// another, in order. scan returns the row's id. It leaves out the rows of damaged pages.
func ScanPastDamage(ctx context.Context, q schema.Querier, selection string, after, through int64, scan func(*sql.Rows) (int64, error)) error {
	const rest = " WHERE id >= ? + 1 AND id <= ? ORDER BY id" // "id > ?" would read the page of that ID
	damagedAfter := func(id int64) bool {
		return IsDamage(schema.Each(ctx, q, func(*sql.Rows) error { return nil }, selection+rest+" LIMIT 1", id, through))
	}
	for after < through {
		err := schema.Each(ctx, q, func(rows *sql.Rows) (err error) {
			after, err = scan(rows)
			return err
		}, selection+rest, after, through)
		if !IsDamage(err) {
			return err
		}
		// IDs have gaps of any size, so the end of the damage is found by doubling and then halving.
		span := int64(1)
		for after+span < through && damagedAfter(after+span) {
			span *= 2
		}
		after += 1 + int64(sort.Search(int(span)-1, func(i int) bool { return !damagedAfter(after + 1 + int64(i)) }))
	}
	return nil
}

// CheckPages reads every page, and reports each fault that it finds.
func CheckPages(ctx context.Context, q schema.Querier, report func(error)) error {
	findings, err := schema.Values[string](ctx, q, "PRAGMA quick_check(20)")
	for _, finding := range findings {
		if finding != "ok" {
			report(errors.New(strings.ReplaceAll(finding, "\n", "; ")))
		}
	}
	return err
}
