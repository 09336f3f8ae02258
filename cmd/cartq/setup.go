package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"cartq/pkg/awsconf"
	"cartq/pkg/cart"
	"cartq/pkg/dynamo"
	"cartq/pkg/kinesis"
	"cartq/storedproc/inventory"
)

const (
	setupTimeout = 15 * time.Minute
	maxShards    = 10_000
)

type setupCmd struct {
	awsFlags
	databaseFlags
	HotShards    int  `default:"2" help:"Shards of a new hot stream. 0 makes it on-demand."`
	NormalShards int  `default:"2" help:"Shards of a new normal stream. 0 makes it on-demand."`
	SchemaOnly   bool `help:"Only make or migrate the schema in --database, and leave AWS alone."`
}

func (c *setupCmd) Run(ctx context.Context, log *slog.Logger) error {
	err := cmp.Or(c.check(), checkBetween("--hot-shards", c.HotShards, 0, maxShards), checkBetween("--normal-shards", c.NormalShards, 0, maxShards))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	if c.SchemaOnly || c.databaseFlags != (databaseFlags{}) {
		config := inventory.Config{Log: log}
		database, err := c.open(ctx, &config, true)
		if err != nil {
			return err
		}
		if err := errors.Join(config.Migrate(ctx), database.Close()); err != nil {
			return fmt.Errorf("making the schema: %w", err)
		}
		log.Info("the schema is up to date")
	}
	if c.SchemaOnly {
		return nil
	}
	aws, err := awsconf.Load(ctx)
	if err != nil {
		return err
	}
	if err := dynamo.Setup(ctx, aws, c.Prefix, log); err != nil {
		return err
	}
	return kinesis.Setup(ctx, aws, c.Prefix, map[cart.Lane]int{cart.Hot: c.HotShards, cart.Normal: c.NormalShards}, log)
}
