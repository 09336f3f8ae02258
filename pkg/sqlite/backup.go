package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"cartq/pkg/schema"
)

// A backup has user_version 1 until it is first served.
const markAsBackup, clearBackupMark = "PRAGMA user_version = 1", "PRAGMA user_version = 0"

// TakeBackupMark reports whether the store is a backup that has not been served
// before, and makes it an ordinary one.
func (tx *Tx) TakeBackupMark() (marked bool, err error) {
	if marked, err = schema.Value[bool](context.Background(), tx, "SELECT user_version <> 0 FROM pragma_user_version"); marked {
		err = tx.Exec(clearBackupMark)
	}
	return marked, err
}

// Inspect lets read query the store in dir, which may be in use.
func Inspect(dir string, read func(*sql.DB) error) error {
	path := filepath.Join(dir, fileName)
	if file, err := os.Stat(path); err != nil {
		return fmt.Errorf("there is no store in %s: %w", dir, err)
	} else if file.Size() == 0 {
		return fmt.Errorf("%s is empty", path)
	}
	db, err := connect(path)
	if err != nil {
		return err
	}
	return errors.Join(read(db), db.Close())
}

// Backup copies a store into the folder dest. The copy is of one moment, and dest
// can be served as it is.
func Backup(ctx context.Context, source *sql.DB, dest string) (err error) {
	to := filepath.Join(dest, fileName)
	if _, err := os.Stat(to); err == nil {
		return fmt.Errorf("%s already holds a store; name a new folder", dest)
	}
	if err := os.MkdirAll(dest, 0o700); err != nil {
		return err
	}
	// The lock file says that the folder has held a store, should the copy be lost.
	if err := os.WriteFile(filepath.Join(dest, lockName), nil, 0o600); err != nil {
		return err
	}
	// Under another name until it is whole, so that half a copy is never served.
	partial, err := os.CreateTemp(dest, fileName+".partial-*")
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, partial.Close()); err != nil {
			_ = os.Remove(partial.Name())
		}
	}()
	if _, err := source.ExecContext(ctx, "VACUUM INTO ?", partial.Name()); err != nil {
		return fmt.Errorf("copying the store: %w", err)
	}
	backup, err := connect(partial.Name())
	if err != nil {
		return err
	}
	_, err = backup.ExecContext(ctx, markAsBackup)
	if err = errors.Join(err, backup.Close(), partial.Sync()); err != nil {
		return fmt.Errorf("finishing the copy: %w", err)
	}
	return os.Rename(partial.Name(), to)
}
