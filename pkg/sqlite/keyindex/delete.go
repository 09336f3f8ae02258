package keyindex

import (
	"context"
	"slices"
)

// Delete removes one row and its key.
func (ix *Index) Delete(tx Tx, key string, id int64) error {
	gone := entry{hashOf(key), id}
	if b := ix.bucketOf(gone.hash); id > b.flushedThrough {
		ix.forget(tx, b, gone)
	} else if err := ix.deleteFromRun(tx, gone); err != nil {
		return err
	}
	return tx.Exec("DELETE FROM "+ix.Table+" WHERE id = ?", id)
}

// forget takes a key out of memory once the transaction is committed.
func (ix *Index) forget(tx Tx, b *bucket, gone entry) {
	ix.deleting[gone] = true
	tx.OnEnd(func(committed bool) {
		delete(ix.deleting, gone)
		ix.mu.Lock()
		defer ix.mu.Unlock()
		if at := slices.Index(b.unflushed, gone); committed && at >= 0 {
			b.unflushed = slices.Delete(b.unflushed, at, at+1)
			ix.unflushed--
		}
	})
}

// deleteFromRun rewrites the first run that was flushed after the key's row was added.
func (ix *Index) deleteFromRun(tx Tx, gone entry) error {
	var rest run
	err := ix.eachRun(context.Background(), tx, func(r *run) {
		rest = run{prefix: r.prefix, through: r.through}
		for e := range r.entries {
			if e != gone {
				rest.add(e)
			}
		}
	}, "prefix = ? AND through >= ? ORDER BY through LIMIT 1", prefixOf(gone.hash), gone.row)
	switch {
	case err != nil:
		return err
	case len(rest.keys) == 0:
		return tx.Exec("DELETE FROM "+ix.runs+" WHERE prefix = ? AND through = ?", rest.prefix, rest.through)
	}
	return tx.Exec("UPDATE "+ix.runs+" SET keys = ? WHERE prefix = ? AND through = ?", rest.keys, rest.prefix, rest.through)
}

// DeleteThrough removes the rows up to an ID. Their keys go later, in bulk.
func (ix *Index) DeleteThrough(tx Tx, id int64) error {
	tx.OnEnd(func(committed bool) {
		if committed {
			ix.trimmed = max(ix.trimmed, id)
		}
	})
	if err := tx.Exec("DELETE FROM "+ix.Table+" WHERE id <= ?", id); err != nil {
		return err
	}
	return tx.Exec("UPDATE cartq_tables SET trimmed_through = max(trimmed_through, ?) WHERE name = ?", id, ix.Table)
}

// Sweep turns to the next bucket, and deletes its runs of trimmed rows if those are a fifth
// of all.
func (ix *Index) Sweep(tx Tx) error {
	b := &ix.buckets[ix.nextSweep]
	first, last := prefixRange(ix.nextSweep)
	ix.nextSweep = (ix.nextSweep + 1) % bucketCount
	if 4*(ix.trimmed-b.sweptThrough) <= ix.lastID-ix.trimmed {
		return nil
	}
	if err := tx.Exec("DELETE FROM "+ix.runs+" WHERE prefix BETWEEN ? AND ? AND through <= ?", first, last, ix.trimmed); err != nil {
		return err
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	b.sweptThrough, b.filterRoom = ix.trimmed, 0
	return nil
}
