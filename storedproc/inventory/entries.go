package inventory

import (
	"cmp"
	"context"
	"time"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

// A crowd enters a draw, and later asks for its results, all at once. Both are done in
// batches and in a class of their own, so the crowd takes a few slots however large it is.

var crowdLimits = batch.Limits{Size: 256, Waiting: 16384, InFlight: 1, Timeout: time.Minute}

// crowdPatience turns a backlog into refusals, before the callers have given up.
const crowdPatience = 5 * time.Second

// crowdCall is one user's entry or, with no choices, a read of it. With no user it reads the draw.
type crowdCall struct {
	drawID string
	wire.NewEntry
	madeAt time.Time
}

type crowdAnswer struct {
	draw  wire.Draw
	entry wire.Entry
	err   error
}

// byDraw makes a batch.Func of what answers the calls about one draw.
func (b *Backend) byDraw(answer func(context.Context, rules.Scope, []crowdCall) ([]crowdAnswer, error)) batch.Func[crowdCall, crowdAnswer] {
	return func(ctx context.Context, calls []crowdCall) ([]crowdAnswer, error) {
		answers, ofDraw := make([]crowdAnswer, len(calls)), map[string][]int{}
		for i := range calls {
			if time.Since(calls[i].madeAt) > crowdPatience {
				answers[i].err = batch.ErrFull
			} else {
				ofDraw[calls[i].drawID] = append(ofDraw[calls[i].drawID], i)
			}
		}
		for id, indexes := range ofDraw {
			answered := 0
			err := b.capacity.Requests(ctx, capacity.Draw, len(indexes), callTimeout, func(ctx context.Context, from, to int) error {
				scope, some := rules.Scope{Draw: rules.DrawScope{ID: id}}, make([]crowdCall, 0, to-from)
				for _, i := range indexes[from:to] {
					if some = append(some, calls[i]); calls[i].UserID != "" {
						scope.Draw.Entrants = append(scope.Draw.Entrants, calls[i].UserID)
					}
				}
				got, err := answer(ctx, scope, some)
				for ; answered < to && err == nil; answered++ {
					answers[indexes[answered]] = got[answered-from]
				}
				return err
			})
			for _, i := range indexes[answered:] {
				answers[i].err = err
			}
		}
		return answers, nil
	}
}

func (b *Backend) storeEntries(ctx context.Context, scope rules.Scope, calls []crowdCall) ([]crowdAnswer, error) {
	answers := make([]crowdAnswer, len(calls))
	scope.Draw.LastPage = true
	err := b.inventory.update(ctx, scope, func(state *rules.State) error {
		for i, c := range calls {
			if answers[i].err = state.Enter(c.NewEntry); answers[i].err == nil {
				answers[i].entry, answers[i].err = state.ViewEntry(c.UserID)
			}
		}
		return nil
	})
	return answers, err
}

func (b *Backend) readEntries(ctx context.Context, scope rules.Scope, calls []crowdCall) ([]crowdAnswer, error) {
	scope.Draw.Places = true
	state, err := b.inventory.read(ctx, scope)
	if err == nil {
		_, err = state.LoadedDraw()
	}
	if err != nil {
		return nil, err
	}
	answers, draw := make([]crowdAnswer, len(calls)), state.Draw.View(state.Now)
	for i, c := range calls {
		if answers[i].draw = draw; c.UserID != "" {
			answers[i].entry, answers[i].err = state.ViewEntry(c.UserID)
		}
	}
	return answers, nil
}

func askInBatch(ctx context.Context, batcher *batch.Batcher[crowdCall, crowdAnswer], c crowdCall, fault error) (crowdAnswer, error) {
	if err := cmp.Or(cart.CheckName("id", c.drawID), fault); err != nil {
		return crowdAnswer{}, err
	}
	c.madeAt = time.Now()
	answer, err := batcher.Do(ctx, c)
	return answer, cmp.Or(err, answer.err)
}

// Draw shows a draw.
func (b *Backend) Draw(ctx context.Context, id string) (wire.Draw, error) {
	answer, err := askInBatch(ctx, b.draws.reading, crowdCall{drawID: id}, nil)
	return answer.draw, err
}

// Entry shows a user's entry.
func (b *Backend) Entry(ctx context.Context, id, userID string) (wire.Entry, error) {
	answer, err := askInBatch(ctx, b.draws.reading, crowdCall{drawID: id, NewEntry: wire.NewEntry{UserID: userID}}, cart.CheckName("user_id", userID))
	return answer.entry, err
}

// EnterDraw stores a user's entry.
func (b *Backend) EnterDraw(ctx context.Context, id string, entry wire.NewEntry) (wire.Entry, error) {
	answer, err := askInBatch(ctx, b.draws.entering, crowdCall{drawID: id, NewEntry: entry}, entry.Check())
	if err != nil || answer.entry.Status != wire.Waiting {
		return answer.entry, err
	}
	// There may be a unit for it. It is stored, so a failure from here on is no refusal.
	b.awaitServing(ctx, id)
	if latest, err := b.Entry(ctx, id, entry.UserID); err == nil {
		return latest, nil
	}
	return answer.entry, nil
}

// WithdrawEntry takes a user out of a draw.
func (b *Backend) WithdrawEntry(ctx context.Context, id, userID string) (wire.Entry, error) {
	c := drawCall(capacity.Draw, rules.DrawScope{ID: id, Entrants: []string{userID}, Places: true}).check(cart.CheckName("user_id", userID))
	return change(ctx, b, c, func(state *rules.State) (wire.Entry, error) {
		if err := state.Withdraw(userID); err != nil {
			return wire.Entry{}, err
		}
		return state.ViewEntry(userID)
	})
}

// mergeEntries moves a guest's entries to a member, a draw at a time. It comes before the
// carts are merged, so that nothing can be won into the guest's cart afterwards.
func (b *Backend) mergeEntries(ctx context.Context, merge call, userID, guestID string) error {
	merge.scope = rules.Scope{Call: merge.scope.Call, Draw: rules.DrawScope{Entrants: []string{guestID}}}
	found, err := load(ctx, b, merge)
	for i := 0; err == nil && found.Call == nil && i < len(found.Entries); i++ {
		c := drawCall(merge.class, rules.DrawScope{ID: found.Entries[i].DrawID, Entrants: []string{userID, guestID}, Places: true, LastPage: true})
		err = apply(ctx, b, c, func(state *rules.State) { state.MergeEntries(userID, guestID) })
	}
	return err
}
