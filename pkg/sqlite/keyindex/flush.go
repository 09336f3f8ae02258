package keyindex

import (
	"cmp"
	"errors"
	"slices"
)

// ErrDamaged says that a flush met a damaged page. Roll the transaction back and run it
// again: the next flush leaves that bucket in memory.
var ErrDamaged = errors.New("a page of the key index is damaged")

// Flush writes whole buckets until no more than MaxUnflushed keys are in memory only.
// Call it last in each transaction.
func (ix *Index) Flush(tx Tx) error {
	if ix.unflushed <= ix.MaxUnflushed {
		return nil
	}
	tx.OnEnd(ix.endFlush)
	for left := ix.unflushed; left > ix.MaxUnflushed && ix.flushing < bucketCount; ix.flushing++ {
		b := &ix.buckets[(ix.nextFlush+ix.flushing)%bucketCount]
		if b.damaged {
			continue
		}
		entries := slices.Clone(b.unflushed)
		left -= len(entries)
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.row <= ix.trimmed })
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.hash, b.hash) })
		err := tx.Insert("INSERT OR IGNORE INTO "+ix.keys, len(entries), func(values []any, i int) []any {
			return append(values, entries[i].hash, entries[i].row)
		})
		if b.damaged = ix.IsDamage(err); b.damaged {
			return ErrDamaged
		} else if err != nil {
			return err
		}
	}
	// Every row before the oldest key that is still in memory has its key on disk.
	indexed := ix.lastID
	for i := range ix.buckets {
		if entries := ix.buckets[i].unflushed; len(entries) > 0 {
			indexed = min(indexed, entries[0].row-1)
		}
	}
	return tx.Exec("UPDATE cartq_tables SET indexed_through = ? WHERE name = ?", indexed, ix.Table)
}

// endFlush drops the flushed keys from memory, but only once readers can see them on disk.
func (ix *Index) endFlush(committed bool) {
	if committed {
		ix.mu.Lock()
		for range ix.flushing {
			if b := &ix.buckets[ix.nextFlush]; !b.damaged {
				ix.unflushed -= len(b.unflushed)
				b.unflushed = nil
				b.flushes++
			}
			ix.nextFlush = (ix.nextFlush + 1) % bucketCount
		}
		ix.mu.Unlock()
	}
	ix.flushing = 0
}

// Sweep turns to the next bucket, and deletes its keys of trimmed rows if those are a fifth
// of all.
func (ix *Index) Sweep(tx Tx) error {
	b := &ix.buckets[ix.nextSweep]
	first, last := hashRange(ix.nextSweep)
	ix.nextSweep = (ix.nextSweep + 1) % bucketCount
	if 4*(ix.trimmed-b.sweptThrough) <= ix.lastID-ix.trimmed {
		return nil
	}
	if err := tx.Exec("DELETE FROM "+ix.keys+" WHERE hash BETWEEN ? AND ? AND row <= ?", first, last, ix.trimmed); err != nil {
		return err
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	b.sweptThrough, b.filterRoom = ix.trimmed, 0
	return nil
}
