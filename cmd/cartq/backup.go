package main

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"

	"cartq/pkg/sqlite"
)

type backupCmd struct {
	Data string `default:"./data" help:"The data folder to copy."`
	Dest string `arg:"" help:"A new folder for the copy. To restore, run: cartq serve --data DEST"`
}

func (c *backupCmd) Run(ctx context.Context, log *slog.Logger) error {
	if err := sqlite.Backup(ctx, c.Data, c.Dest); err != nil {
		return err
	}
	keys, err := readKeys(c.Data)
	if err == nil {
		err = writeKeys(c.Dest, keys)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	log.Info("copied the store", "to", c.Dest)
	return nil
}
