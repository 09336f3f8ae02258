package sqlite

import (
	"database/sql"
	"math/rand/v2"
	"slices"
	"testing"

	"cartq/pkg/schema"
)

// Enough shapes to pass maxInserts: any columns may be the same in every row.
func TestInsertStoresEveryValueWhicheverColumnsAreShared(t *testing.T) {
	type row [8]int64
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	db, err := Open(t.Context(), t.TempDir())
	check(err)
	defer func() { check(db.Close()) }()
	var want, got []row
	check(db.Write(t.Context(), func(tx *Tx) error {
		err := tx.Exec("CREATE TABLE wide (a, b, c, d, e, f, g, h)")
		for shared := 0; shared < 1<<len(row{}) && err == nil; shared++ {
			rows := make([]row, random.IntN(80))
			for i := range rows {
				for column := range rows[i] {
					if rows[i][column] = random.Int64N(3); shared>>column&1 == 1 {
						rows[i][column] = rows[0][column]
					}
				}
			}
			want = append(want, rows...)
			err = tx.Insert("INSERT INTO wide", len(rows), func(values []any, i int) []any {
				for _, value := range rows[i] {
					values = append(values, value)
				}
				return values
			})
			if len(tx.inserts) > maxInserts {
				t.Errorf("%d statements are prepared", len(tx.inserts))
			}
		}
		return err
	}))
	check(schema.Each(t.Context(), db.Reader, func(rows *sql.Rows) error {
		var v row
		err := rows.Scan(&v[0], &v[1], &v[2], &v[3], &v[4], &v[5], &v[6], &v[7])
		got = append(got, v)
		return err
	}, "SELECT * FROM wide ORDER BY rowid"))
	if !slices.Equal(got, want) {
		t.Errorf("the %d rows that were stored differ from the %d that were given", len(got), len(want))
	}
}
