package demo

import (
	"crypto/rand"
	"fmt"
	"sync/atomic"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

const (
	crowdSize   = 300
	crowdAtOnce = 50
)

// sendCrowd has made-up shoppers race for the drop, so that one visitor can see
// it sell out. They never order, so their units come back when the holds lapse.
func (s *Shop) sendCrowd(c echo.Context, _ string) (any, error) {
	group, ctx := errgroup.WithContext(c.Request().Context())
	group.SetLimit(crowdAtOnce)
	crowd := rand.Text()[:6]
	var winners atomic.Int64
	for i := range crowdSize {
		group.Go(func() error {
			result, err := s.cartq.Add(ctx, client.Basket{
				UserID: fmt.Sprintf("crowd-%s-%d", crowd, i+1),
				Items:  []client.Item{{SKU: dropSKU, Quantity: 1}},
			})
			if result.Status == cart.Succeeded {
				winners.Add(1)
			}
			return err
		})
	}
	err := group.Wait()
	return map[string]int64{"shoppers": crowdSize, "winners": winners.Load()}, err
}
