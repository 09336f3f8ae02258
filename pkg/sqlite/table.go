package sqlite

import (
	"context"
	"database/sql"
	"fmt"

	"cartq/pkg/sqlite/keyindex"
)

// Table is a table whose rows are appended in ID order, and found by a random key.
type Table struct {
	*keyindex.Index
	name, insert string
}

// OpenTable opens the table name, which has an INTEGER PRIMARY KEY id and a text keyColumn.
func (db *DB) OpenTable(ctx context.Context, name, keyColumn string, size keyindex.FilterSize) (*Table, error) {
	index, err := keyindex.Open(ctx, keyindex.Config{
		Table: name, FilterSize: size, IsDamage: IsDamage,
		Write: func(write func(keyindex.Tx) error) error {
			return db.Write(ctx, func(tx *Tx) error { return write(tx) })
		},
		Scan: func(after, through int64, scan func(*sql.Rows) (int64, error)) error {
			return ScanPastDamage(ctx, db.Reader, fmt.Sprintf("SELECT id, %s FROM %s", keyColumn, name), after, through, scan)
		},
	})
	if err != nil {
		return nil, err
	}
	t := &Table{index, name, "INSERT OR FAIL INTO " + name}
	db.mu.Lock()
	defer db.mu.Unlock()
	db.tables = append(db.tables, t)
	return t, nil
}

// Append inserts n rows under new IDs. row appends the values after the ID.
//
// It says OR FAIL because any error rolls the whole transaction back anyway.
// SQLite then keeps no journal to undo half a statement.
func (t *Table) Append(tx *Tx, n int, key func(i int) string, row Row) error {
	first := t.NewIDs(tx, n, key)
	return tx.insert(insertShape{insert: t.insert, appends: true}, n, func(values []any, i int) []any {
		return row(append(values, first+int64(i)), i)
	})
}
