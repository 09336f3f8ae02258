package inventory

import (
	"context"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

// releaseDueHolds does the releases that are due by a time.
func (b *Backend) releaseDueHolds(ctx context.Context, class capacity.Class, by time.Time) error {
	tasks, err := query(ctx, b, class, func(ctx context.Context) ([]rules.Task, error) {
		return b.inventory.DueTasks(ctx, rules.ReleaseHolds, by)
	})
	if err != nil {
		return err
	}
	return b.releaseHolds(ctx, class, tasks)
}

// releaseHolds releases the surplus holds of the tasks' products. Holds can move or
// go meanwhile, so it starts again for as long as that helps.
func (b *Backend) releaseHolds(ctx context.Context, class capacity.Class, tasks []rules.Task) error {
	damaged := map[string]bool{}
	for found := true; found && len(tasks) > 0; {
		plan, err := view(ctx, b, tasksCall(class, tasks), func(state *rules.State) (*rules.ReleasePlan, error) { return state.PlanReleases(tasks), nil })
		if err != nil {
			return err
		}
		if found, err = b.carryOut(ctx, class, plan, damaged); err != nil {
			return err
		}
		var left []rules.Task
		for some := range slices.Chunk(tasks, stepCounts) {
			more, err := change(ctx, b, tasksCall(class, some), func(state *rules.State) ([]rules.Task, error) { return state.EndReleases(some), nil })
			if err != nil {
				return err
			}
			left = append(left, more...)
		}
		tasks = left
	}
	return nil
}

func tasksCall(class capacity.Class, tasks []rules.Task) call {
	c := call{class: class, leavesReleases: true}
	for _, task := range tasks {
		c.scope.SKUs = append(c.scope.SKUs, task.Subject)
	}
	return c
}

// carryOut reads the carts without a lock, and then releases a step at a time. It
// reports whether another plan could do more. Users whose carts cannot be written are
// added to damaged, and are left out of later plans.
func (b *Backend) carryOut(ctx context.Context, class capacity.Class, plan *rules.ReleasePlan, damaged map[string]bool) (found bool, err error) {
	consider := func(c *rules.Cart) {
		if !damaged[c.UserID] {
			plan.Consider(c)
		}
	}
	if skus := plan.SKUs(); len(skus) > 0 {
		err = b.capacity.Do(ctx, class, wire.LongTimeout, func(ctx context.Context) error { return b.inventory.Holders(ctx, skus, consider) })
	}
	release := func(step []rules.Release) error {
		c := call{class: class}
		for _, hold := range step {
			c.scope.Users, c.scope.SKUs = append(c.scope.Users, hold.UserID), append(c.scope.SKUs, hold.SKU)
		}
		released, err := change(ctx, b, c, func(state *rules.State) (released bool, _ error) {
			for _, hold := range step {
				released = state.ReleaseSurplus(hold) || released
			}
			return released, nil
		})
		found = found || released && err == nil
		return err
	}
	for steps := plan.Steps(); err == nil && len(steps) > 0; steps = steps[1:] {
		err = isolate(b.inventory, steps[0], release, func(hold rules.Release, cause error) error {
			damaged[hold.UserID], found = true, true
			b.inventory.damage.report(cause, "user_id", hold.UserID, "sku", hold.SKU)
			return nil
		})
	}
	return found, err
}

// releaseAfter does the releases that a committed call has scheduled, so that they are
// over when it answers. If that fails, upkeep does them.
func (b *Backend) releaseAfter(ctx context.Context, c call, scheduled []rules.Task) {
	tasks := slices.DeleteFunc(scheduled, func(task rules.Task) bool { return task.Kind != rules.ReleaseHolds || task.Done() })
	if err := b.releaseHolds(ctx, c.class, tasks); err != nil && ctx.Err() == nil {
		b.config.Log.Warn("releasing holds failed, and will be tried again", "error", err)
	}
}

// pauseIfRestored keeps a restored backup from selling again what was sold after it
// was made. It takes no slot under the caps, as it also runs before there are any.
func (b *Backend) pauseIfRestored(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	tasks, err := b.inventory.DueTasks(ctx, rules.PauseLanes, b.config.Now())
	if err != nil || len(tasks) == 0 {
		return err
	}
	if err := b.capacity.Apply(ctx, wire.CapacityUpdate{PausedLanes: wire.Set(slices.Clone(cart.Lanes[:]))}); err != nil {
		return err
	}
	b.config.Log.Warn("the inventory is a restored copy, so both lanes are paused; reconcile the stock, and then resume them in the console")
	return b.inventory.update(ctx, rules.Scope{}, func(state *rules.State) error {
		state.Finish(tasks[0])
		return nil
	})
}
