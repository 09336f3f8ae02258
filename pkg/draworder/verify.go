package draworder

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"cartq/pkg/wire"
)

// Verdict counts what Verify has checked.
type Verdict struct {
	Entries, Late, Winners int
}

// Verify checks a draw's list of entries: that the seed is the one that was promised, that
// the order follows from it, and that no winner is behind an entry that waits for its unit.
// The line may move while it is listed, so such an entry is looked at again with reread.
func Verify(d wire.Draw, listed iter.Seq2[wire.ListedEntry, error], reread func(userID string) (wire.Entry, error)) (v Verdict, err error) {
	if d.Seed == "" {
		return v, errors.New("it has not been drawn, so its seed is still secret")
	}
	if SeedHash(d.Seed) != d.SeedHash {
		return v, errors.New("the seed does not match seed_hash")
	}
	order, waiting := New[int](d.Seed, 0), map[string][]string{}
	for e, err := range listed {
		if err != nil {
			return v, err
		}
		switch v.Entries++; {
		case e.Late:
			v.Late++
		case v.Late > 0:
			return v, fmt.Errorf("user %q entered in time, but is listed behind a late entry", e.UserID)
		default:
			order.Add(cmp.Or(e.DrawnAs, e.UserID), e.Source, e.LeftBeforeDraw, v.Entries)
		}
		for _, sku := range e.SKUs {
			if e.Status == wire.Waiting && !slices.Contains(e.PassedOver, sku) {
				waiting[sku] = append(waiting[sku], e.UserID)
			}
		}
		if e.SKU == "" {
			continue
		}
		for v.Winners++; len(waiting[e.SKU]) > 0; waiting[e.SKU] = waiting[e.SKU][1:] {
			if ahead, err := reread(waiting[e.SKU][0]); err != nil || ahead.Status == wire.Waiting {
				return v, cmp.Or(err, fmt.Errorf("user %q won %q ahead of user %q, who waits for it", e.UserID, e.SKU, waiting[e.SKU][0]))
			}
		}
	}
	if int64(v.Entries) < d.Entries {
		return v, fmt.Errorf("it has %d entries, but lists %d", d.Entries, v.Entries)
	}
	place := 0
	for _, listedAt := range order.Sorted(d.EntriesPerSource) {
		if place++; listedAt != place {
			return v, fmt.Errorf("the seed gives place %d to the entry that is listed at %d", place, listedAt)
		}
	}
	return v, nil
}
