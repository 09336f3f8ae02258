package sqlite

import (
	"context"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	embedded "cartq/pkg/sqlite"
	"cartq/storedproc/rules"
)

// decidedHere commits each outcome to the inventory before it is finished, as the backend does.
type decidedHere struct {
	cart.Statuses
	inventory *shelf
}

func (d decidedHere) Finish(ctx context.Context, items []cart.StatusItem) error {
	d.inventory.commit(nil, &rules.Changes{Outcomes: items})
	return d.Statuses.Finish(ctx, items)
}

// This is how `cartq serve` runs by default: a stored outcome is the final status item.
func TestStatusesContractWithOutcomesAsFinalStatuses(t *testing.T) {
	carttest.Statuses(t, func(t *testing.T) cart.Statuses {
		inventory := newShelf(t)
		statuses, err := embedded.NewStatuses(t.Context(), inventory.db, 24*time.Hour, inventory.Store)
		inventory.check(err)
		return decidedHere{statuses, inventory}
	})
}
