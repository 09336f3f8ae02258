package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/web"
)

// The draw is small and quick, so that one visitor sees all of it: the rivals never
// order, and so the line moves each time their holds lapse.
const (
	drawOpenFor     = 20 * time.Second
	drawHoldSeconds = 45
	pairsPerSize    = 2
	drawRivals      = 10
)

// drawSKUs are the sizes of the shoe that is drawn.
var drawSKUs = []string{"DRAW-HIGH-9", "DRAW-HIGH-10"}

// drawCard is the draw as the page shows it.
type drawCard struct {
	SKUs  []string      `json:"skus"`
	Draw  *client.Draw  `json:"draw,omitzero"`
	Entry *client.Entry `json:"entry,omitzero"`
}

// drawID names the draw that the shoe is in, if any.
func (s *Shop) drawID(ctx context.Context) (string, error) {
	products, err := s.products.read(ctx, s.cartq)
	return products[drawSKUs[0]].DrawID, err
}

func (s *Shop) drawCard(ctx context.Context, userID string) (drawCard, error) {
	card := drawCard{SKUs: drawSKUs}
	id, err := s.drawID(ctx)
	if id == "" {
		return card, err
	}
	draw, err := s.cartq.Draw(ctx, id)
	if err != nil {
		return card, err
	}
	card.Draw = &draw
	entry, err := s.cartq.Entry(ctx, id, userID)
	if err == nil {
		card.Entry = &entry
	} else if client.Code(err) != "not_found" {
		return card, err
	}
	return card, nil
}

func (s *Shop) enterDraw(c echo.Context, userID string) (any, error) {
	var choices struct {
		SKUs []string `json:"skus"`
	}
	if err := web.Decode(c, &choices); err != nil {
		return nil, err
	}
	return s.inDraw(c, func(ctx context.Context, id string) (client.Entry, error) {
		// A real shop has a better source than the address: a verified phone, or a card.
		return s.cartq.EnterDraw(ctx, id, client.NewEntry{UserID: userID, SKUs: choices.SKUs, Source: source(c)})
	})
}

func (s *Shop) leaveDraw(c echo.Context, userID string) (any, error) {
	return s.inDraw(c, func(ctx context.Context, id string) (client.Entry, error) {
		return s.cartq.WithdrawEntry(ctx, id, userID)
	})
}

func (s *Shop) inDraw(c echo.Context, do func(ctx context.Context, id string) (client.Entry, error)) (any, error) {
	id, err := s.drawID(c.Request().Context())
	if err != nil {
		return nil, err
	}
	if id == "" {
		return nil, cart.Conflict("draw_not_open", "no draw is under way")
	}
	return do(c.Request().Context(), id)
}

// startDraw stands in for the shop's staff: it ends the last draw, restocks, and opens
// a new one, which some made-up rivals enter.
func (s *Shop) startDraw(c echo.Context, _ string) (any, error) {
	defer s.products.forget()
	ctx, id, now := c.Request().Context(), "demo-"+rand.Text()[:6], time.Now()
	for _, sku := range drawSKUs {
		p, err := s.admin.Product(ctx, sku)
		if err == nil && p.DrawID != "" {
			_, err = s.admin.EndDraw(ctx, p.DrawID)
		}
		if err == nil && p.Stock.Available != pairsPerSize {
			_, err = s.admin.AdjustStock(ctx, sku, client.StockAdjustment{Delta: pairsPerSize - p.Stock.Free(), Reason: "a new draw"})
		}
		if err != nil {
			return nil, err
		}
	}
	draw, err := s.admin.PutDraw(ctx, id, client.DrawSettings{SKUs: drawSKUs, OpensAt: now, DrawsAt: now.Add(drawOpenFor), HoldSeconds: drawHoldSeconds})
	for i := 0; i < drawRivals && err == nil; i++ {
		_, err = s.cartq.EnterDraw(ctx, id, client.NewEntry{UserID: fmt.Sprintf("rival-%s-%d", id, i+1), SKUs: drawSKUs[i%2:]})
	}
	return draw, err
}
