package procedure

import (
	"context"
	"slices"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
)

// Refusals that hold for every shopper go in the shared documents, because the API may ask
// another backend instance than the one that the worker called.
const (
	// refusalLife outlasts the half second between the API's probes, so a
	// sold-out SKU stays listed for as long as they are refused.
	refusalLife = 900 * time.Millisecond
	// maxRefusals bounds the writes that listing costs: more SKUs than this are
	// seldom in demand and sold out in one second.
	maxRefusals = 100
	// saleHorizon stands in for the start of a sale, which the procedure does
	// not tell. It is well past any difference between clocks.
	saleHorizon = time.Hour
)

// answer is what the procedure said of one item.
type answer struct {
	cart.Item
	outcome cart.Outcome
}

func (s *Store) refusals() cluster.Kind[cart.Availability] {
	return cluster.Kind[cart.Availability]{Documents: s.Documents(), Name: "refusal"}
}

// Availability implements inventory.Reserver. It lists only the SKUs whose
// latest call was just refused.
func (s *Store) Availability(ctx context.Context, skus []string) ([]cart.Availability, error) {
	listed, err := s.refusals().Values(ctx)
	return slices.DeleteFunc(listed, func(a cart.Availability) bool { return !slices.Contains(skus, a.SKU) }), err
}

// noteRefusals lists the SKUs whose latest answer was such a refusal, and unlists the others.
func (s *Store) noteRefusals(ctx context.Context, answers []answer, now time.Time) error {
	if len(answers) == 0 {
		return nil
	}
	refusals := s.refusals()
	docs, err := refusals.List(ctx)
	listed, seen := map[string]bool{}, map[string]bool{}
	for _, doc := range docs {
		listed[doc.Key] = true
	}
	for _, latest := range slices.Backward(answers) {
		if err != nil || seen[latest.SKU] {
			continue
		}
		seen[latest.SKU] = true
		switch availability, shared := latest.availability(now); {
		case shared && (listed[latest.SKU] || len(listed) < maxRefusals):
			listed[latest.SKU] = true
			err = refusals.Put(ctx, latest.SKU, availability, now.Add(refusalLife))
		case listed[latest.SKU]:
			err = refusals.Delete(ctx, latest.SKU)
		}
	}
	return err
}

// availability is the most that could be on sale, given the answer.
func (a answer) availability(now time.Time) (_ cart.Availability, shared bool) {
	if a.outcome.Reason == cart.NotOnSale {
		return cart.Availability{SKU: a.SKU, SaleStartsAt: now.Add(saleHorizon).UTC()}, true
	}
	return cart.Availability{SKU: a.SKU, Available: a.Quantity - 1, MayReturn: a.outcome.MayReturn}, a.outcome.Reason == cart.SoldOut
}
