package drill

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/client"
)

const (
	ordinaryProducts = 20
	ordinaryStock    = 1_000_000_000
	// holdTime outlasts any drill, as a lapsed hold would sell its unit twice.
	holdTime     = 2 * maxDuration
	clearTimeout = 2 * time.Minute
)

// shelf is a drill's throwaway products. Their SKUs and their shoppers' IDs all
// start with prefix, so that followers of the event feed can leave them out.
type shelf struct {
	admin  *client.Client
	prefix string
	made   []string
}

func (s *shelf) drop() string { return s.prefix + "-drop" }

func (s *shelf) ordinary(n int) string { return s.prefix + "-" + strconv.Itoa(n%ordinaryProducts+1) }

func (s *shelf) shopper(sku string) Shopper {
	return Shopper{SKU: sku, UserID: s.prefix + "-" + RandomName()}
}

func (s *shelf) fill(ctx context.Context, config Config) error {
	err := s.add(ctx, s.drop(), config.Stock)
	for n := 0; err == nil && config.Background > 0 && n < ordinaryProducts; n++ {
		err = s.add(ctx, s.ordinary(n), ordinaryStock)
	}
	return err
}

func (s *shelf) add(ctx context.Context, sku string, units int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A call that was abandoned could land after the clearing up.
	ctx = context.WithoutCancel(ctx)
	_, err := s.admin.PutProduct(ctx, sku, client.ProductUpdate{
		Name:        "Drill (not for sale)",
		UnitPrice:   "1.00",
		HoldSeconds: client.Set(int64(holdTime.Seconds())),
	})
	if refused(err) {
		return err
	}
	s.made = append(s.made, sku)
	if err == nil {
		_, err = s.admin.SetStock(ctx, sku, client.StockCount{OnHand: int64(units), Reason: "drill"})
	}
	return err
}

// refused reports whether err proves that the call changed nothing.
func refused(err error) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	return ok && (problem.Status < http.StatusInternalServerError || problem.Status == http.StatusNotImplemented)
}

// clear counts each product to zero, which releases its holds, and deletes it.
func (s *shelf) clear(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, clearTimeout)
	defer cancel()
	var products errgroup.Group
	products.SetLimit(4)
	for _, sku := range s.made {
		products.Go(func() error {
			// If the count's answer is lost, the delete still shows whether it landed.
			_, countErr := s.admin.SetStock(ctx, sku, client.StockCount{OnHand: 0, Reason: "drill over"})
			err := s.admin.DeleteProduct(ctx, sku)
			if err == nil || client.Code(err) == "not_found" {
				return nil
			}
			return errors.Join(countErr, err)
		})
	}
	if err := products.Wait(); err != nil {
		return fmt.Errorf("products whose SKU starts with %s are left; count them to zero and delete them: %w", s.prefix, err)
	}
	return nil
}
