package keyindex_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"cartq/pkg/schema"
	"cartq/pkg/sqlite"
)

// A child process gets its folder and its round in this variable.
const childVariable = "KEYINDEX_CHILD"

// keySpace is small enough that a key often has several rows.
const keySpace = 3000

// The moments of a flush at which a child dies.
const (
	betweenBuckets = iota
	beforeProgress
	beforeCommit
	afterCommit
	moments
)

// Each round, a child process takes over the folder, works at random from the round's
// seed, and is killed in a flush. Every row that it committed must then be found.
func TestEveryRowIsFoundAfterAKillInAFlush(t *testing.T) {
	if round, dir, isChild := strings.Cut(os.Getenv(childVariable), " "); isChild {
		n, _ := strconv.Atoi(round)
		workAndDie(&tableRig{T: t, dir: dir}, n)
	}
	r := &tableRig{T: t, dir: t.TempDir()}
	for round := range 3 * moments {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), fmt.Sprint(childVariable, "=", round, " ", r.dir))
		output, err := child.CombinedOutput()
		var committed int
		if _, unread := fmt.Sscan(string(output), &committed); unread != nil || err == nil || err.Error() != "signal: killed" {
			t.Fatalf("round %d: the child ended with %v: %s", round, err, output)
		}
		r.reopen()
		if rows := r.count(r.db.Reader); rows != committed {
			t.Fatalf("round %d: %d rows, want the %d that were committed", round, rows, committed)
		}
		r.expectEveryRow(fmt.Sprint("round ", round))
		r.renewFilters()
		r.expectEveryRow(fmt.Sprint("round ", round, ", with renewed filters"))
		r.check(r.db.Close())
		r.db = nil
	}
}

func workAndDie(r *tableRig, round int) {
	random, ctx := rand.New(rand.NewPCG(1, uint64(round))), r.Context()
	r.reopen()
	r.table.MaxUnflushed = 50 + random.IntN(400)
	appendRows := func(tx *sqlite.Tx, n int) error {
		keys := make([]string, n)
		for i := range keys {
			keys[i] = strconv.Itoa(random.IntN(keySpace))
		}
		return r.table.Append(tx, n, func(i int) string { return keys[i] },
			func(values []any, i int) []any { return append(values, keys[i], int64(0), false, "") })
	}
	rolledBack := errors.New("rolled back")
	for range 5 + random.IntN(15) {
		err := r.db.Write(ctx, func(tx *sqlite.Tx) error {
			switch random.IntN(8) {
			case 0:
				return errors.Join(appendRows(tx, 200), r.table.Flush(tx), rolledBack)
			case 1:
				return r.table.DeleteThrough(tx, r.table.LastID()-int64(random.IntN(4000)))
			case 3:
				return r.deleteSome(tx, random.IntN(50))
			case 2:
				for range 200 {
					r.check(r.table.Sweep(tx))
				}
				return nil
			}
			return appendRows(tx, 1+random.IntN(200))
		})
		if !errors.Is(err, rolledBack) {
			r.check(err)
		}
	}
	r.check(r.db.Write(ctx, func(tx *sqlite.Tx) error {
		dying := &dyingTx{Tx: tx, moment: round % moments, buckets: 1 + random.IntN(20), rows: r.count(tx)}
		// With so small a cache, pages that are not committed reach the log too.
		r.check(errors.Join(tx.Exec("PRAGMA cache_size = 1"), appendRows(tx, 600)))
		if dying.moment == afterCommit {
			dying.rows += 600
		}
		return r.table.Flush(dying)
	}))
	r.Fatal("the flush ended without reaching the moment to die")
}

// deleteSome deletes one row in fifty, among the flushed and the unflushed.
func (r *tableRig) deleteSome(tx *sqlite.Tx, remainder int) error {
	keys := map[int64]string{}
	err := schema.Each(r.Context(), tx, func(rows *sql.Rows) error {
		var id int64
		var key string
		err := rows.Scan(&id, &key)
		keys[id] = key
		return err
	}, "SELECT id, request_id FROM cartq_requests WHERE id % 50 = ?", remainder)
	for id, key := range keys {
		err = errors.Join(err, r.table.Delete(tx, key, id))
	}
	return err
}

// dyingTx is the real transaction, until its moment comes.
type dyingTx struct {
	*sqlite.Tx
	moment, buckets int
	rows            int // that a restart must find
}

func (d *dyingTx) dieAt(moment int) {
	if moment == d.moment {
		fmt.Println(d.rows)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

func (d *dyingTx) Insert(insert string, n int, row sqlite.Row) error {
	if d.buckets--; d.buckets < 0 {
		d.dieAt(betweenBuckets)
	}
	return d.Tx.Insert(insert, n, row)
}

func (d *dyingTx) Exec(query string, args ...any) error {
	d.dieAt(beforeProgress)
	defer d.dieAt(beforeCommit)
	return d.Tx.Exec(query, args...)
}

func (d *dyingTx) OnEnd(func(bool)) { d.Tx.OnEnd(func(bool) { d.dieAt(afterCommit) }) }

func (r *tableRig) count(q schema.Querier) int {
	rows, err := schema.Value[int](r.Context(), q, "SELECT count(*) FROM cartq_requests")
	r.check(err)
	return rows
}

// expectEveryRow compares the index with a scan, asking for a few keys at a time.
func (r *tableRig) expectEveryRow(when string) {
	const step = 100
	found := 0
	for from := 0; from < keySpace; from += step {
		var keys []string
		for key := range step {
			keys = append(keys, strconv.Itoa(from+key))
		}
		if condition, args := r.match(keys...); condition != "" {
			r.check(schema.Each(r.Context(), r.db.Reader, func(rows *sql.Rows) error {
				var key int
				err := rows.Scan(&key)
				if key >= from && key < from+step {
					found++
				}
				return err
			}, "SELECT request_id FROM cartq_requests WHERE "+condition, args...))
		}
	}
	if rows := r.count(r.db.Reader); found != rows {
		r.Fatalf("%s: the index finds %d of %d rows", when, found, rows)
	}
}
