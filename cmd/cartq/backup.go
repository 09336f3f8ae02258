package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"

	"cartq/pkg/sqlite"
	sqlitestore "cartq/storedproc/store/sqlite"
)

type backupCmd struct {
	Data string `default:"./data" help:"The data folder to copy."`
	Dest string `arg:"" help:"A new folder for the copy. To restore, run: cartq serve --data DEST"`
}

// Run copies even a store that fails its audit, as a damaged copy is better than none.
func (c *backupCmd) Run(ctx context.Context, log *slog.Logger) error {
	return sqlite.Inspect(c.Data, func(source *sql.DB) error {
		copyErr := c.copy(ctx, source)
		if copyErr == nil {
			log.Info("copied the store", "to", c.Dest)
		} else if !sqlite.IsDamage(copyErr) {
			return copyErr
		}
		report, err := sqlitestore.AuditFile(ctx, source)
		if err == nil && !report.OK {
			err = fmt.Errorf("the store fails its audit, so keep your older backups:\n%s", strings.Join(report.Problems, "\n"))
		}
		return errors.Join(copyErr, err)
	})
}

func (c *backupCmd) copy(ctx context.Context, source *sql.DB) error {
	if err := sqlite.Backup(ctx, source, c.Dest); err != nil {
		return err
	}
	keys, err := readKeys(c.Data)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return writeKeys(c.Dest, keys)
}
