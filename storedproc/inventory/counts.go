package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

const (
	maxCounts = 10_000
	// MaxCountsBytes fits maxCounts with the longest names, escaped and indented.
	MaxCountsBytes = 8 << 20
	// stepCounts is about how many counts one transaction applies. A stored answer
	// belongs to one step, so changing this makes retries that span the upgrade wrong.
	stepCounts = 1000
)

// StockCounts is wire.StockCounts as it is decoded, which can tell an on_hand
// that was left out from a zero.
type StockCounts struct {
	wire.StockCounts
	Counts []struct {
		wire.ProductCount
		OnHand wire.Field[int64] `json:"on_hand"`
	} `json:"counts"`
}

// steps checks the counts, and returns their positions a transaction's worth at a time.
// A product's counts stay together, so that nobody sees units that have moved between
// two locations at both or at neither. SKU order is the quickest for a database.
func (batch StockCounts) steps() (steps [][]int, err error) {
	if n := len(batch.Counts); n == 0 || n > maxCounts {
		return nil, cart.Invalid("counts must have 1 to %d entries, not %d", maxCounts, n)
	}
	bySKU := make(map[string][]int, len(batch.Counts))
	for i, count := range batch.Counts {
		if !count.OnHand.HasValue() {
			return nil, cart.Invalid("counts[%d].on_hand is required", i)
		}
		if err := cmp.Or(cart.CheckName("sku", count.SKU), checkCount(count.Location, count.OnHand.Value)); err != nil {
			return nil, cart.Invalid("counts[%d].%s", i, err)
		}
		for _, earlier := range bySKU[count.SKU] {
			if other := batch.Counts[earlier].Location; other == "" || count.Location == "" || strings.EqualFold(other, count.Location) {
				return nil, cart.Invalid("counts[%d] and counts[%d] are both of sku %q; give it one count, or one for each location", earlier, i, count.SKU)
			}
		}
		if bySKU[count.SKU] = append(bySKU[count.SKU], i); len(bySKU[count.SKU]) > rules.MaxLocations {
			return nil, cart.Invalid("sku %q is counted at more than %d locations, which is the limit", count.SKU, rules.MaxLocations)
		}
	}
	for _, sku := range slices.Sorted(maps.Keys(bySKU)) {
		if len(steps) == 0 || len(steps[len(steps)-1]) >= stepCounts {
			steps = append(steps, nil)
		}
		steps[len(steps)-1] = append(steps[len(steps)-1], bySKU[sku]...)
	}
	return steps, nil
}

// conflicts is the counts that were not applied, by their position in the batch.
type conflicts = map[int]wire.CountConflict

// CountStocks applies a batch of counts in steps. Each step stores its own answer under
// the key, so a retry repeats no count, and finishes a batch that was cut short.
func (b *Backend) CountStocks(ctx context.Context, key string, batch StockCounts) (result wire.CountsResult, err error) {
	steps, err := batch.steps()
	body, encodeErr := json.Marshal(batch)
	if err = cmp.Or(err, cart.CheckText("reason", batch.Reason, maxNoteBytes), encodeErr); err != nil {
		return result, err
	}
	fingerprint, all := cart.Fingerprint(string(body)), conflicts{}
	var releases []rules.Task
	for number, step := range steps {
		c := call{class: capacity.Admin, leavesReleases: true}.once(key, "stock-counts", strconv.Itoa(number), fingerprint)
		for _, i := range step {
			c.scope.SKUs = append(c.scope.SKUs, batch.Counts[i].SKU)
		}
		var scheduled []rules.Task
		found, err := change(ctx, b, c, func(state *rules.State) (conflicts, error) {
			found := batch.apply(state, step)
			scheduled = state.Changes().Tasks
			return found, nil
		})
		if err != nil && number > 0 { // a refusal would say that nothing has changed
			b.config.Log.Error("a batch of counts stopped part-way", "error", err)
			err = cart.Refuse(http.StatusInternalServerError, "internal_error", "the counts stopped part-way; send them again with the same key to finish")
		}
		if err != nil {
			return result, err
		}
		maps.Copy(all, found)
		// A batch that has begun is applied to its end, even if the client leaves.
		releases, ctx = append(releases, scheduled...), context.WithoutCancel(ctx)
	}
	// Once for the whole batch, as finding the holds reads every cart.
	b.releaseAfter(ctx, call{class: capacity.Admin}, releases)
	for _, i := range slices.Sorted(maps.Keys(all)) {
		result.Conflicts = append(result.Conflicts, all[i])
	}
	result.Applied = len(batch.Counts) - len(all)
	return result, nil
}

func (batch StockCounts) apply(state *rules.State, step []int) conflicts {
	found := conflicts{}
	for _, i := range step {
		count := batch.Counts[i]
		place, err := state.Recount(count.SKU,
			wire.StockCount{Location: count.Location, OnHand: count.OnHand.Value, ExpectedOnHand: count.ExpectedOnHand, Reason: batch.Reason})
		if refusal, refused := errors.AsType[*cart.Problem](err); refused {
			found[i] = wire.CountConflict{SKU: count.SKU, Location: cmp.Or(count.Location, place.Name), OnHand: place.OnHand,
				Code: refusal.Code, Detail: fmt.Sprintf("%.300s", refusal.Detail)}
		}
	}
	return found
}
