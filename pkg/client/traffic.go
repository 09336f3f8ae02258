package client

import (
	"context"
	"iter"
	"time"

	"cartq/pkg/wire"
)

// The calls in this file need an admin key.

// Live reads the figures that the console draws. It needs an admin key.
func (c *Client) Live(ctx context.Context) (Live, error) {
	return fetch[Live](ctx, c, to(wire.GetLive))
}

// HotProducts lists the hot products, by SKU.
func (c *Client) HotProducts(ctx context.Context) iter.Seq2[HotProduct, error] {
	return list[HotProduct](ctx, c, to(wire.ListHotProducts))
}

// MarkHot makes a product hot until it is unmarked.
func (c *Client) MarkHot(ctx context.Context, sku string) (HotProduct, error) {
	return fetch[HotProduct](ctx, c, to(wire.MarkHot, sku))
}

// UnmarkHot removes a product's marks. One that is still busy becomes hot again by itself.
func (c *Client) UnmarkHot(ctx context.Context, sku string) error {
	return c.do(ctx, to(wire.UnmarkHot, sku), nil)
}

// TopProducts lists the most requested products, busiest first.
func (c *Client) TopProducts(ctx context.Context) iter.Seq2[TopProduct, error] {
	return list[TopProduct](ctx, c, to(wire.ListTopProducts))
}

// Sources lists the suspected bots, and then the busiest other sources.
func (c *Client) Sources(ctx context.Context) iter.Seq2[Source, error] {
	return list[Source](ctx, c, to(wire.ListSources))
}

// SourceRequests lists some of a source's recent requests, newest first.
func (c *Client) SourceRequests(ctx context.Context, source string) iter.Seq2[Result, error] {
	return list[Result](ctx, c, to(wire.ListSourceRequests, source))
}

// Blocks lists the blocked sources.
func (c *Client) Blocks(ctx context.Context) iter.Seq2[Block, error] {
	return list[Block](ctx, c, to(wire.ListBlocks))
}

// Block refuses a source's cart requests for a duration, or with zero until
// [Client.Unblock]. The reason is for other operators, and may be empty.
func (c *Client) Block(ctx context.Context, source string, duration time.Duration, reason string) (Block, error) {
	body := struct {
		Duration Duration `json:"duration,omitzero"`
		Reason   string   `json:"reason,omitzero"`
	}{Duration(duration), reason}
	return fetch[Block](ctx, c, to(wire.BlockSource, source).with(body))
}

// Unblock lifts a block.
func (c *Client) Unblock(ctx context.Context, source string) error {
	return c.do(ctx, to(wire.UnblockSource, source), nil)
}

// Exemptions lists the sources that automatic blocking leaves alone, for an hour after [Client.Unblock].
func (c *Client) Exemptions(ctx context.Context) iter.Seq2[Exemption, error] {
	return list[Exemption](ctx, c, to(wire.ListExemptions))
}

// AutoBlock reads the setting in force.
func (c *Client) AutoBlock(ctx context.Context) (AutoBlock, error) {
	return fetch[AutoBlock](ctx, c, to(wire.GetAutoBlock))
}

// SetAutoBlock overrides the --auto-block flag of every instance.
func (c *Client) SetAutoBlock(ctx context.Context, setting AutoBlock) (AutoBlock, error) {
	return fetch[AutoBlock](ctx, c, to(wire.SetAutoBlock).with(setting))
}

// ResetAutoBlock returns the setting to the flag.
func (c *Client) ResetAutoBlock(ctx context.Context) (AutoBlock, error) {
	return fetch[AutoBlock](ctx, c, to(wire.ResetAutoBlock))
}
