package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"cartq/e2e/chaos/checker"
)

const webhookSecret = "whsec_Y2hhb3MgY2hhb3MgY2hhb3MgY2hhb3Mh"

// receiver takes every event by webhook. Now and then it fails, before or after it has kept a batch.
type receiver struct {
	url    string
	mu     sync.Mutex
	events []checker.Logged
}

func startReceiver(t *testing.T) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var batch struct {
			Data []checker.Logged `json:"data"`
		}
		if json.UnmarshalRead(request.Body, &batch) != nil || rand.IntN(40) == 0 {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.events = append(r.events, batch.Data...); rand.IntN(40) == 0 {
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// settings adds to env those that every deployment has.
func (r *receiver) settings(env []string) []string {
	return slices.Concat(env, settings, []string{"CARTQ_WEBHOOK_URL=" + r.url, "CARTQ_WEBHOOK_SECRET=" + webhookSecret, "CARTQ_WEBHOOK_TYPES=*"})
}

// through waits for an event, and returns what came up to it. The checker reports one that never comes.
func (r *receiver) through(ctx context.Context, id int64) (events []checker.Logged) {
	_ = await(ctx, patience, func(context.Context) (bool, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		events = slices.DeleteFunc(slices.Clone(r.events), func(event checker.Logged) bool { return event.ID > id })
		return slices.ContainsFunc(events, func(event checker.Logged) bool { return event.ID == id }), nil
	})
	return events
}

type shelvedProduct struct {
	SKU   string          `json:"sku"`
	Stock checker.Shelves `json:"stock"`
}

func locatedSKUs() (skus []string) {
	for i := range plainProducts {
		skus = append(skus, plainSKU(i))
	}
	return skus
}

// splitStock spreads the plain products over two locations. The others get theirs from a shipment.
func splitStock(ctx context.Context, c *client) error {
	var counts []object
	for _, sku := range locatedSKUs() {
		counts = append(counts, object{"sku": sku, "location": checker.East, "on_hand": plenty - checker.WestUnits},
			object{"sku": sku, "location": checker.West, "on_hand": checker.WestUnits})
	}
	return c.insist(ctx, call{method: http.MethodPost, path: "/v1/admin/stock-counts", body: object{"counts": counts}}, nil)
}

// takeStock finds a unit more of some products, and races other visits to count it.
func (s *shopper) takeStock(ctx context.Context) error {
	var counts []object
	s.Counted = checker.Units{}
	for _, i := range s.random.Perm(10)[:4] {
		var p shelvedProduct
		if err := s.insist(ctx, call{method: http.MethodGet, path: "/v1/products/" + plainSKU(i)}, &p); err != nil {
			return err
		}
		seen := p.Stock.Locations[checker.Bay]
		counts, s.Counted[p.SKU] = append(counts, object{"sku": p.SKU, "location": checker.Bay, "on_hand": seen + 1, "expected_on_hand": seen}), 1
	}
	var answer struct {
		Conflicts []shelvedProduct `json:"conflicts"`
	}
	err := s.insist(ctx, call{method: http.MethodPost, path: "/v1/admin/stock-counts", key: s.User, body: object{"counts": counts}}, &answer)
	for _, conflict := range answer.Conflicts {
		delete(s.Counted, conflict.SKU)
	}
	return err
}

// checkERP adds to found what is wrong with the locations and the webhook.
func (r *runner) checkERP(found checker.Violations) {
	var feed []checker.Logged
	stock := map[string]checker.Shelves{}
	err := errors.Join(
		list(r.Context(), r.client, "/v1/admin/events", func(event checker.Logged) { feed = append(feed, event) }),
		list(r.Context(), r.client, "/v1/admin/products", func(p shelvedProduct) { stock[p.SKU] = p.Stock }))
	check(r.T, err)
	received := r.deployment.receiver.through(r.Context(), feed[len(feed)-1].ID)
	r.Logf("the webhook's receiver got %d events, for the %d of the feed", len(received), len(feed))
	found.CheckLocations(r.visits, locatedSKUs(), stock)
	found.CheckWebhook(feed, received)
}
