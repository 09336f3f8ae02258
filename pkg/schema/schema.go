// Package schema holds what the SQL adapters share: migrating and reading rows.
package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// ErrNewer means that a later release has changed the database. Trying again
// cannot help.
var ErrNewer = errors.New("the store was written by a newer cartq")

// ErrRefused means that this process must not use the database as it is set up.
// Trying again cannot help.
var ErrRefused = errors.New("cannot use this database")

// Migrate applies the migrations in a folder of files that versionTable does not list yet.
// It leaves a database from a newer release untouched.
func Migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, files fs.FS, folder, versionTable string, options ...goose.ProviderOption) error {
	files, err := fs.Sub(files, folder)
	if err != nil {
		return err
	}
	options = append(options, goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	provider, err := goose.NewProvider(dialect, db, files, options...)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("reading the schema version: %w", err)
	}
	if stored > known {
		return fmt.Errorf("%w: %s is at %d and this release knows up to %d; run the newer release", ErrNewer, versionTable, stored, known)
	}
	if stored < known {
		_, err = provider.Up(ctx)
	}
	return err
}
