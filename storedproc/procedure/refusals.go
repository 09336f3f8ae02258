package procedure

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
)

// Refusals that hold for every shopper go in the shared documents, because the API may ask
// another backend instance than the one that the worker called.
const (
	refusalKind    = "refusal"
	refusalVersion = 1
	// refusalLife outlasts the half second between the door's probes, so a
	// sold-out SKU stays listed for as long as they are refused.
	refusalLife = 900 * time.Millisecond
	// maxRefusals bounds the writes that listing costs: more SKUs than this are
	// seldom in demand and sold out in one second.
	maxRefusals = 100
	// saleHorizon stands in for the start of a sale, which the procedure does
	// not tell. It is well past the margin that the door allows for clocks.
	saleHorizon = time.Hour
)

// answer is what the procedure said of one item.
type answer struct {
	cart.Item
	outcome cart.Outcome
}

type refusal struct {
	Version int `json:"v"`
	cart.Availability
}

// Availability implements inventory.Reserver. It lists only the SKUs whose
// latest call was just refused.
func (s *Store) Availability(ctx context.Context, skus []string) (listed []cart.Availability, err error) {
	docs, err := s.Documents().List(ctx, refusalKind)
	for _, doc := range docs {
		var stored refusal
		if slices.Contains(skus, doc.Key) && json.Unmarshal(doc.Body, &stored) == nil && stored.Version == refusalVersion {
			listed = append(listed, stored.Availability)
		}
	}
	return listed, err
}

// noteRefusals lists the SKUs whose latest answer was such a refusal, and unlists the others.
func (s *Store) noteRefusals(ctx context.Context, answers []answer, now time.Time) error {
	if len(answers) == 0 {
		return nil
	}
	documents := s.Documents()
	docs, err := documents.List(ctx, refusalKind)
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
			body, encodeErr := json.Marshal(refusal{refusalVersion, availability})
			err = errors.Join(encodeErr, documents.Put(ctx, cart.Document{Kind: refusalKind, Key: latest.SKU, Body: body, ExpiresAt: now.Add(refusalLife)}))
		case listed[latest.SKU]:
			err = documents.Delete(ctx, refusalKind, latest.SKU)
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
