package inventory

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

const (
	// damagedFor is how long a cart or order that met damage is passed over.
	damagedFor = time.Minute
	maxDamaged = 100_000
)

// lapser lapses one kind of record: carts or orders.
type lapser struct {
	// keyName names a record's key in the log.
	keyName string
	due     func(ctx context.Context, after, now time.Time) ([]store.Due, error)
	lapse   func(ctx context.Context, keys []string) error

	mu         sync.Mutex // held for a whole step
	damaged    map[string]bool
	clearedAt  time.Time
	lastLapsed store.Due
}

func (v *inventory) newLapsers() []*lapser {
	return []*lapser{{keyName: "user_id", due: v.DueCarts, lapse: func(ctx context.Context, userIDs []string) error {
		return v.update(ctx, rules.Scope{Users: userIDs, WholeCarts: true}, func(state *rules.State) error {
			for _, userID := range userIDs {
				state.Lapse(userID)
			}
			return nil
		})
	}}, {keyName: "order_id", due: v.DueOrders, lapse: func(ctx context.Context, ids []string) error {
		return v.update(ctx, rules.Scope{Orders: ids}, func(state *rules.State) error {
			for _, o := range state.Orders {
				state.LapseOrder(o)
			}
			return nil
		})
	}}}
}

// Lapse releases the holds and cancels the unpaid orders that are overdue. The two
// take turns, so that many of one do not hold up the other.
func (b *Backend) Lapse(ctx context.Context) error {
	var steps []upkeepStep
	for _, l := range b.lapsers {
		var after time.Time
		steps = append(steps, func(ctx context.Context) (bool, error) { return l.step(ctx, b.inventory, &after) })
	}
	return b.takeTurns(ctx, 0, steps...)
}

// step lapses one page of what fell due after a time. If the whole page is damaged it
// moves that time past the page.
func (l *lapser) step(ctx context.Context, v *inventory, after *time.Time) (more bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.clearedAt) > damagedFor || len(l.damaged) >= maxDamaged {
		l.damaged, l.clearedAt = map[string]bool{}, time.Now()
	}
	page, err := l.due(ctx, *after, v.now())
	if v.IsDamage(err) {
		// The store could not even tell which record it is, so its error stands for the key.
		if !l.damaged[err.Error()] {
			l.damaged[err.Error()] = true
			v.damage.report(err)
		}
	} else if err != nil {
		return false, err
	}
	if len(page) == 0 {
		return false, nil
	}
	end := page[len(page)-1].At
	if slices.Contains(page, l.lastLapsed) {
		// Its row is there, but an index that is damaged keeps it from being loaded.
		l.damaged[l.lastLapsed.Key] = true
		v.damage.report(errors.New("it is still due after its lapse"), l.keyName, l.lastLapsed.Key)
	}
	l.lastLapsed = store.Due{}
	if page = slices.DeleteFunc(page, func(due store.Due) bool { return l.damaged[due.Key] }); len(page) == 0 {
		*after = end
		return true, nil
	}
	keys := make([]string, len(page))
	for i, due := range page {
		keys[i] = due.Key
	}
	err = isolate(v, keys, func(some []string) error { return l.lapse(ctx, some) }, func(key string, cause error) error {
		l.damaged[key] = true
		v.damage.report(cause, l.keyName, key)
		return nil
	})
	if err == nil && !l.damaged[keys[0]] {
		l.lastLapsed = page[0]
	}
	return true, err
}
