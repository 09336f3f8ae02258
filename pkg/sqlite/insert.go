package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"strconv"
	"strings"
)

// rowsPerInsert puts many rows in a statement, as running one costs about as much as a row.
// There are few sizes, so that few statements have to stay prepared.
var rowsPerInsert = [...]int{32, 8, 1}

// maxInserts bounds how many insert statements stay prepared.
const maxInserts = 128

// insertShape is what decides the text of an insert. Binding a value costs about
// as much as storing it, so a shape binds as few as it can.
type insertShape struct {
	insert, onConflict string
	rows, columns      int
	// shared has a bit for each column that is the same in every row.
	shared uint64
	// appends says that the first column counts up from past the table's last ID.
	// SQLite then numbers the rows itself, and does not search for their place.
	appends bool
}

func (s insertShape) binds(row, column int) bool {
	return row == 0 || s.shared>>column&1 == 0 && (column > 0 || !s.appends)
}

func (s insertShape) text() string {
	rows := make([]string, s.rows)
	for row := range rows {
		values := make([]string, s.columns)
		for column := range values {
			switch {
			case s.binds(row, column):
				values[column] = "?"
			case column == 0 && s.appends:
				values[column] = "NULL"
			default:
				values[column] = "?" + strconv.Itoa(column+1)
			}
		}
		rows[row] = "(" + strings.Join(values, ",") + ")"
	}
	return s.insert + " VALUES " + strings.Join(rows, ",") + s.onConflict
}

// Row appends the values of the ith row: each an int64, a string, a bool or a []byte.
type Row = func(values []any, i int) []any

// Insert runs an "INSERT INTO table" for n rows.
func (tx *Tx) Insert(insert string, n int, row Row) error {
	return tx.insert(insertShape{insert: insert}, n, row)
}

// Upsert is Insert with an ON CONFLICT clause.
func (tx *Tx) Upsert(insert, onConflict string, n int, row Row) error {
	return tx.insert(insertShape{insert: insert, onConflict: onConflict}, n, row)
}

// insert goes straight to the driver, as database/sql would copy each value again.
func (tx *Tx) insert(shape insertShape, n int, row Row) error {
	return tx.conn.Raw(func(conn any) error {
		from := 0
		for _, shape.rows = range rowsPerInsert {
			for ; n-from >= shape.rows; from += shape.rows {
				tx.values = tx.values[:0]
				for i := range shape.rows {
					tx.values = row(tx.values, from+i)
				}
				if err := tx.insertValues(conn.(driver.Conn), shape); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (tx *Tx) insertValues(conn driver.Conn, shape insertShape) (err error) {
	shape.columns = len(tx.values) / shape.rows
	shape.shared = sharedColumns(tx.values, shape.columns)
	if tx.inserts[shape] == nil {
		if len(tx.inserts) >= maxInserts {
			if err := tx.closeInserts(); err != nil {
				return err
			}
		}
		statement, err := conn.Prepare(shape.text())
		if err != nil {
			return err
		}
		tx.inserts[shape] = statement
	}
	tx.bound = tx.bound[:0]
	for row := range shape.rows {
		for column, value := range tx.values[row*shape.columns:][:shape.columns] {
			if shape.binds(row, column) {
				tx.bound = append(tx.bound, driver.NamedValue{Ordinal: len(tx.bound) + 1, Value: value})
			}
		}
	}
	_, err = tx.inserts[shape].(driver.StmtExecContext).ExecContext(context.Background(), tx.bound)
	return err
}

func sharedColumns(values []any, columns int) (shared uint64) {
	for column, first := range values[:columns] {
		if _, isBlob := first.([]byte); isBlob {
			continue // == cannot compare it
		}
		at := column + columns
		for at < len(values) && values[at] == first {
			at += columns
		}
		if at >= len(values) {
			shared |= 1 << column
		}
	}
	return shared
}

func (tx *Tx) closeInserts() (err error) {
	for _, statement := range tx.inserts {
		err = errors.Join(err, statement.Close())
	}
	clear(tx.inserts)
	return err
}
