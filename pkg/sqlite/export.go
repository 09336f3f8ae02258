package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
)

// HasStore reports whether a data folder holds a store.
func HasStore(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, fileName))
	return !errors.Is(err, fs.ErrNotExist)
}

// EachStatusItem hands over the status items that were accepted since a time, newest
// first. One that is not final comes with its whole request.
func (db *DB) EachStatusItem(ctx context.Context, since time.Time, use func(cart.StatusItem, cart.Request) error) error {
	return schema.Each(ctx, db.Reader, func(rows *sql.Rows) error {
		l, err := scanItem(rows)
		if err != nil {
			return err
		}
		return use(l.item(), l.request)
	}, "SELECT id, ticket FROM cartq_requests WHERE accepted_at >= ? ORDER BY id DESC", since.UnixMicro())
}
