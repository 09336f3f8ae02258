package rules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"cartq/pkg/cart"
)

// A count below the holds, or a withdrawal, can touch more carts than one transaction
// should. So it only changes the product and schedules a task. Nothing is available
// from then on, and checkout refuses units that are not there. A ReleasePlan then
// picks the holds, and they are released a step at a time.

const (
	// releaseGrace is how long the call that scheduled a release has to do it itself.
	releaseGrace = 2 * time.Second
	// stepLines bounds the lines in the carts of one step.
	stepLines = 1500
)

// surplusHolds is how many held units a product must release.
func surplusHolds(p *Product) int64 {
	if p.Withdrawn {
		return p.Stock.Held
	}
	return min(p.Stock.Held, p.Stock.Shortfall)
}

// AfterReleases returns a product as it will be once its surplus holds are released.
func AfterReleases(p *Product) *Product {
	after := *p
	after.Stock.Held -= surplusHolds(p)
	after.Stock = after.Stock.Balanced()
	return &after
}

// scheduleRelease must follow every change that can leave a product with surplus holds.
func (s *State) scheduleRelease(p *Product, reason string) {
	if surplusHolds(p) > 0 {
		s.Schedule(Task{Kind: ReleaseHolds, Subject: p.SKU, DueAt: s.Now.Add(releaseGrace), Detail: reason})
	}
}

// checkStillHeld refuses to order held units that are about to be released.
func (s *State) checkStillHeld(sku string, units int64) error {
	if p := s.Products[sku]; p != nil && (p.Withdrawn || p.Stock.Locked+p.Stock.Paid+units > p.Stock.OnHand) {
		return cart.Conflict("cart_changed", "the hold on sku %q is being released, as it was withdrawn or counted lower", sku)
	}
	return nil
}

// ReleasePlan picks the holds to release: those that have lapsed, and then the newest.
type ReleasePlan struct {
	now     time.Time
	surplus map[string]int64
	reasons map[string]string
	holds   []Release
}

// Release is one hold of a ReleasePlan.
type Release struct {
	UserID, SKU string
	reason      string
	quantity    int64
	addedAt     time.Time
	lapsed      bool
	cartLines   int
}

// PlanReleases starts a plan for tasks whose products are loaded.
func (s *State) PlanReleases(tasks []Task) *ReleasePlan {
	plan := &ReleasePlan{now: s.Now, surplus: map[string]int64{}, reasons: map[string]string{}}
	for _, task := range tasks {
		if p := s.Products[task.Subject]; p != nil && surplusHolds(p) > 0 {
			plan.surplus[p.SKU], plan.reasons[p.SKU] = surplusHolds(p), task.Detail
		}
	}
	return plan
}

// SKUs lists the products whose holders the plan must be shown.
func (p *ReleasePlan) SKUs() []string { return slices.Collect(maps.Keys(p.surplus)) }

// Consider shows the plan a cart.
func (p *ReleasePlan) Consider(c *Cart) {
	for _, line := range c.Lines {
		if reason, wanted := p.reasons[line.SKU]; wanted {
			p.holds = append(p.holds, Release{c.UserID, line.SKU, reason, line.Quantity, line.AddedAt, line.lapsed(p.now), len(c.Lines)})
		}
	}
}

// Steps ends the plan, and returns its releases in order, a transaction's worth at a time.
func (p *ReleasePlan) Steps() (steps [][]Release) {
	slices.SortFunc(p.holds, func(a, b Release) int {
		if a.lapsed != b.lapsed {
			if a.lapsed {
				return -1
			}
			return 1
		}
		return cmp.Or(b.addedAt.Compare(a.addedAt), cmp.Compare(b.UserID, a.UserID))
	})
	lines, lastUser := stepLines, ""
	for _, release := range p.holds {
		if !release.lapsed && p.surplus[release.SKU] <= 0 {
			continue
		}
		p.surplus[release.SKU] -= release.quantity
		if release.UserID != lastUser {
			if lines >= stepLines {
				steps, lines = append(steps, nil), 0
			}
			// Each user also takes a lock, which counts for about two lines.
			lines, lastUser = lines+release.cartLines+2, release.UserID
		}
		steps[len(steps)-1] = append(steps[len(steps)-1], release)
	}
	return steps
}

// ReleaseSurplus releases as much of a hold as its product still has too many of,
// and reports whether the hold was there.
func (s *State) ReleaseSurplus(release Release) (found bool) {
	c, p := s.cart(release.UserID), s.Products[release.SKU]
	line := c.line(release.SKU)
	switch {
	case line == nil || p == nil:
		return false
	case line.lapsed(s.Now):
		s.lapseLine(c, p.SKU)
	case surplusHolds(p) > 0:
		s.release(c, p.SKU, min(line.Quantity, surplusHolds(p)), Event{Type: HoldReleased, Reason: release.reason})
	}
	return true
}

// EndReleases finishes the tasks whose products have no surplus left. It puts off
// the others, and returns them.
func (s *State) EndReleases(tasks []Task) (left []Task) {
	for _, task := range tasks {
		if p := s.Products[task.Subject]; p != nil && surplusHolds(p) > 0 {
			s.scheduleRelease(p, task.Detail)
			left = append(left, task)
		} else {
			s.Finish(task)
		}
	}
	return left
}
