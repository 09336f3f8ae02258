package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files of a data folder.
const (
	fileName = "cartq.db"
	lockName = "cartq.lock"
	// firstStartName is there from before the first start makes anything until the
	// store is whole. Only then may the store be missing or empty.
	firstStartName = "cartq.first-start"
)

// smallestPage is the least that an SQLite file holds. SQLite itself takes a file
// of no bytes or one for a new database.
const smallestPage = 512

// makeFolder makes dir if need be, and marks the first start in one that has never held a store.
func makeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	used := slices.ContainsFunc(files, func(f fs.DirEntry) bool { return f.Name() == lockName || strings.HasPrefix(f.Name(), fileName) })
	if err != nil || used {
		return err
	}
	return os.WriteFile(filepath.Join(dir, firstStartName), nil, 0o600)
}

// ensureFile makes the store's file at the first start, and later refuses to go on without it.
func ensureFile(dir string) error {
	path := filepath.Join(dir, fileName)
	stored, err := os.Stat(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if !missing && (err != nil || stored.Size() >= smallestPage) {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, firstStartName)); err != nil {
		return fmt.Errorf("%s is missing or empty, but this folder has held a shop; "+
			"restore a backup, or to start an empty shop move the folder away or pass another --data", fileName)
	}
	if missing {
		return os.WriteFile(path, nil, 0o600) // SQLite gives its other files the same mode
	}
	return nil
}

func endFirstStart(dir string) error {
	if err := os.Remove(filepath.Join(dir, firstStartName)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
