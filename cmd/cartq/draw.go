package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"cartq/pkg/client"
	"cartq/pkg/draworder"
)

type drawCmd struct {
	Verify verifyCmd `cmd:"" help:"Recompute a draw's order from its seed and its entries, and compare."`
}

type verifyCmd struct {
	remote
	ID       string `arg:"" help:"The draw."`
	SeedHash string `placeholder:"HEX" help:"The seed_hash that was published before the draw. The default is to trust the server's."`
}

func (c *verifyCmd) Run(ctx context.Context) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	d, err := server.Draw(ctx, c.ID)
	if err != nil {
		return c.advise(err)
	}
	d.SeedHash = strings.ToLower(cmp.Or(c.SeedHash, d.SeedHash))
	verdict, err := draworder.Verify(d, server.DrawEntries(ctx, c.ID, ""), func(userID string) (client.Entry, error) {
		return server.Entry(ctx, c.ID, userID)
	})
	if err != nil {
		return fmt.Errorf("draw %q is not verified: %w", c.ID, c.advise(err))
	}
	fmt.Printf("Draw %q is verified. Its seed has the hash %s,\nthe order of its %d entries follows from it (%d came late), and none of its %d winners went round the line.\n",
		c.ID, d.SeedHash, verdict.Entries, verdict.Late, verdict.Winners)
	return nil
}
