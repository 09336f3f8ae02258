package inventory

import (
	"context"
	"time"

	"cartq/pkg/cart"
	"cartq/storedproc/rules"
)

// Reserve implements Reserver. A request that touches damaged data fails, and the others are decided.
func (v *inventory) Reserve(ctx context.Context, requests []cart.Request) ([]cart.Outcome, error) {
	outcomes := make([]cart.Outcome, 0, len(requests))
	decide := func(scope rules.Scope) error {
		decided := len(outcomes)
		err := v.update(ctx, scope, func(state *rules.State) error {
			outcomes = outcomes[:decided]
			for i := range scope.Requests {
				outcomes = append(outcomes, state.Reserve(&scope.Requests[i]))
			}
			return nil
		})
		if err == nil {
			v.damage.undecided.Store(0)
		} else {
			outcomes = outcomes[:decided]
		}
		return err
	}
	err := isolate(v, requests, func(some []cart.Request) error { return decide(reserveScope(some)) }, func(request cart.Request, cause error) error {
		v.damage.report(cause, "request_id", request.ID, "user_id", request.UserID)
		// Settling it reads no cart or product. The outcome's key keeps a second decision out.
		err := decide(rules.Scope{Requests: []cart.Request{{Acceptance: request.Acceptance}}})
		if v.IsDamage(err) {
			if len(request.Items) > 0 { // one request may be settled any number of times
				v.damage.undecided.Add(1)
			}
			outcomes, err = append(outcomes, cart.Outcome{Forgotten: true}), nil
		}
		return err
	})
	return outcomes, err
}

func reserveScope(requests []cart.Request) rules.Scope {
	scope := rules.Scope{Requests: requests, Limits: true, Users: make([]string, len(requests))}
	for i := range requests {
		scope.Users[i] = requests[i].UserID
		for _, item := range requests[i].Replaces {
			scope.SKUs = append(scope.SKUs, item.SKU)
		}
		for _, item := range requests[i].Items {
			if n := len(scope.SKUs); n == 0 || scope.SKUs[n-1] != item.SKU {
				scope.SKUs = append(scope.SKUs, item.SKU)
			}
		}
	}
	return scope
}

// Availability implements Reserver. It leaves out a damaged product.
func (v *inventory) Availability(ctx context.Context, skus []string) (known []cart.Availability, err error) {
	err = isolate(v, skus, func(some []string) error {
		state, err := v.Read(ctx, rules.Scope{SKUs: some})
		if err != nil {
			return err
		}
		for _, p := range state.Products {
			known = append(known, p.Availability())
		}
		return nil
	}, func(sku string, cause error) error {
		v.damage.report(cause, "sku", sku)
		return nil
	})
	return known, err
}

// TrimOutcomes implements Reserver.
func (v *inventory) TrimOutcomes(ctx context.Context, before time.Time) (more bool, err error) {
	return v.Store.TrimOutcomes(ctx, before, v.now())
}
