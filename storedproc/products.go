package storedproc

import (
	"cmp"
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

func productCall(sku string) call {
	return call{class: capacity.Admin, scope: rules.Scope{SKUs: []string{sku}}}
}

func (b *Backend) getProduct(c echo.Context) error {
	sku, err := web.Name(c, "sku")
	if err != nil {
		return err
	}
	state, err := b.read(c.Request().Context(), capacity.Shopper, rules.Scope{SKUs: []string{sku}})
	if err != nil {
		return err
	}
	product, err := state.Product(sku)
	if err != nil {
		return err
	}
	return web.JSON(c, http.StatusOK, product)
}

func (b *Backend) listProducts(c echo.Context) error {
	limit, after, pagingErr := web.Paging[string](c)
	prefix, prefixErr := textParam(c, "prefix", cart.MaxNameBytes)
	if err := cmp.Or(pagingErr, prefixErr, cart.CheckText("after", after, cart.MaxNameBytes)); err != nil {
		return err
	}
	products, err := b.products(c.Request().Context(), prefix, after, limit+1)
	if err != nil {
		return err
	}
	return web.JSON(c, http.StatusOK, web.PageOf(products, limit, func(p *rules.Product) string { return p.SKU }))
}

func (b *Backend) products(ctx context.Context, prefix, after string, limit int) ([]*rules.Product, error) {
	return query(ctx, b, capacity.Admin, func(ctx context.Context) ([]*rules.Product, error) {
		return b.inventory.Products(ctx, prefix, after, limit)
	})
}

func (b *Backend) putProduct(c echo.Context) error {
	var update rules.ProductUpdate
	sku, err := decodeFor(c, "sku", &update)
	update.SKU = sku
	if err = cmp.Or(err, update.Check()); err != nil {
		return err
	}
	return b.answer(c, http.StatusOK, productCall(sku), func(state *rules.State) (any, error) {
		product, _, err := state.PutProduct(&update, "")
		return product, err
	})
}

func (b *Backend) deleteProduct(c echo.Context) error {
	sku, err := web.Name(c, "sku")
	if err != nil {
		return err
	}
	_, err = b.run(c.Request().Context(), productCall(sku), func(state *rules.State) (any, error) { return nil, state.DeleteProduct(sku) })
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func (b *Backend) countStock(c echo.Context) error {
	var body struct {
		OnHand   *int64 `json:"on_hand"`
		Expected *int64 `json:"expected_on_hand"`
		Reason   string `json:"reason"`
	}
	sku, err := decodeFor(c, "sku", &body)
	if err = cmp.Or(err, checkRequired("on_hand", body.OnHand, 0, rules.MaxOnHand), cart.CheckText("reason", body.Reason, maxNoteBytes)); err != nil {
		return err
	}
	return b.answer(c, http.StatusOK, productCall(sku), func(state *rules.State) (any, error) {
		return state.Count(sku, *body.OnHand, body.Expected, body.Reason)
	})
}

func (b *Backend) adjustStock(c echo.Context) error {
	var body struct {
		Delta  *int64 `json:"delta"`
		Reason string `json:"reason"`
	}
	sku, err := decodeFor(c, "sku", &body)
	if err = cmp.Or(err, checkRequired("delta", body.Delta, -rules.MaxOnHand, rules.MaxOnHand), cart.CheckText("reason", body.Reason, maxNoteBytes)); err != nil {
		return err
	}
	return b.answerOnce(c, http.StatusOK, productCall(sku), sku, body, func(state *rules.State) (any, error) {
		return state.Adjust(sku, *body.Delta, body.Reason)
	})
}

func checkRequired(field string, value *int64, low, high int64) error {
	if value == nil {
		return cart.Invalid("%s is required", field)
	}
	return cart.CheckRange(field, *value, low, high)
}

func (b *Backend) audit(c echo.Context) error {
	web.Extend(c.Response(), longTimeout)
	var report rules.AuditReport
	err := b.capacity.Do(c.Request().Context(), capacity.Admin, longTimeout, func(ctx context.Context) (err error) {
		report, err = b.inventory.Audit(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return web.JSON(c, http.StatusOK, report)
}
