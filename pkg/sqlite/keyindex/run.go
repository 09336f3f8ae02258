package keyindex

import (
	"context"
	"database/sql"
	"encoding/binary"
	"slices"

	"cartq/pkg/schema"
)

// A run is the keys of one prefix that one flush wrote. It is one row, as SQLite's cost
// is mostly by the row. Each key is four bytes for the rest of its hash, and then a varint
// for how far its row is below the run's `through`.
const (
	suffixBits        = 31
	prefixesPerBucket = 1 << (hashBits - bucketBits - suffixBits)
)

type run struct {
	prefix, through int64
	keys            []byte
}

func prefixOf(hash int64) int64 { return hash >> suffixBits }

// prefixRange is the first and last prefix of a bucket.
func prefixRange(bucket int) (first, last int64) {
	first = int64(bucket) * prefixesPerBucket
	return first, first + prefixesPerBucket - 1
}

func (r *run) add(e entry) {
	r.keys = binary.BigEndian.AppendUint32(r.keys, uint32(e.hash&(1<<suffixBits-1)))
	r.keys = binary.AppendUvarint(r.keys, uint64(r.through-e.row))
}

func (r *run) entries(yield func(entry) bool) {
	for rest := r.keys; len(rest) > 4; {
		below, size := binary.Uvarint(rest[4:])
		if size <= 0 || !yield(entry{r.prefix<<suffixBits | int64(binary.BigEndian.Uint32(rest)), r.through - int64(below)}) {
			return
		}
		rest = rest[4+size:]
	}
}

// appendRows appends the rows of the keys that have one of the hashes.
func (r *run) appendRows(ids, hashes []int64) []int64 {
	for e := range r.entries {
		if slices.Contains(hashes, e.hash) {
			ids = append(ids, e.row)
		}
	}
	return ids
}

// eachRun shows use the runs that some clauses pick. It must not keep their keys.
func (ix *Index) eachRun(ctx context.Context, q schema.Querier, use func(*run), clauses string, args ...any) error {
	var r run
	return schema.Each(ctx, q, func(rows *sql.Rows) error {
		err := rows.Scan(&r.prefix, &r.through, (*sql.RawBytes)(&r.keys))
		if err == nil {
			use(&r)
		}
		return err
	}, "SELECT prefix, through, keys FROM "+ix.runs+" WHERE "+clauses, args...)
}
