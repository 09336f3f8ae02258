package cassandra

import (
	"iter"
	"slices"
	"strings"

	"cartq/storedproc/rules"
)

// actionLines goes through a partition of cartq_actions, in a filter's order. These rows
// never change, and the filter's range keeps the read away from those that have expired.
func (t *tx) actionLines(part string, filter rules.EventFilter) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := true; more && t.err == nil && filter.After < filter.Through; {
			var found []item
			found, more = t.someActions(part, filter)
			for _, action := range found {
				if !yield(action.value) {
					return
				}
				if id, _ := unstamp(action.key); filter.NewestFirst {
					filter.Through = id - 1
				} else {
					filter.After = id
				}
			}
		}
	}
}

// someActions returns the first rows in a filter's range, and whether more may follow.
func (t *tx) someActions(part string, filter rules.EventFilter) (found []item, more bool) {
	after, through, limit, order := stamp(filter.After), stamp(filter.Through), max(filter.Limit, 100), "ASC"
	if filter.NewestFirst {
		order = "DESC"
	}
	stored, err := t.view.log.db.where(t.ctx, actions, "WHERE part = ? AND name > ? AND name <= ? ORDER BY name "+order+" LIMIT ?", part, after, through, limit)
	t.fail(err)
	for r, line := range t.view.entry.writes { // these may not be in the table yet
		if r.table == actions && r.part == part && r.name > after && r.name <= through {
			stored[r] = line
		}
	}
	for r, line := range stored {
		found = append(found, item{r.name, line})
	}
	if slices.SortFunc(found, func(a, b item) int { return strings.Compare(a.key, b.key) }); filter.NewestFirst {
		slices.Reverse(found)
	}
	return found[:min(len(found), limit)], len(found) >= limit
}
