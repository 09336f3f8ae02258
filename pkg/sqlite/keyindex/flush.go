package keyindex

import (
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
		number := (ix.nextFlush + ix.flushing) % bucketCount
		b := &ix.buckets[number]
		if b.damaged {
			continue
		}
		left -= len(b.unflushed)
		err := ix.writeRuns(tx, b)
		if b.damaged = ix.IsDamage(err); b.damaged {
			return ErrDamaged
		} else if err == nil {
			err = tx.Exec("INSERT OR REPLACE INTO cartq_flushes VALUES (?, ?, ?)", ix.Table, number, max(b.flushedThrough, ix.lastID))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (ix *Index) writeRuns(tx Tx, b *bucket) error {
	runs := make([]run, prefixesPerBucket)
	for _, e := range b.unflushed {
		if e.row > ix.trimmed && !ix.deleting[e] {
			r := &runs[prefixOf(e.hash)%prefixesPerBucket]
			r.prefix, r.through = prefixOf(e.hash), ix.lastID
			r.add(e)
		}
	}
	runs = slices.DeleteFunc(runs, func(r run) bool { return r.keys == nil })
	return tx.Insert("INSERT OR FAIL INTO "+ix.runs, len(runs), func(values []any, i int) []any {
		return append(values, runs[i].prefix, runs[i].through, runs[i].keys)
	})
}

// endFlush drops the flushed keys from memory, but only once readers can see them on disk.
func (ix *Index) endFlush(committed bool) {
	if committed {
		ix.mu.Lock()
		for range ix.flushing {
			if b := &ix.buckets[ix.nextFlush]; !b.damaged {
				ix.unflushed -= len(b.unflushed)
				b.unflushed, b.flushedThrough = nil, max(b.flushedThrough, ix.lastID)
			}
			ix.nextFlush = (ix.nextFlush + 1) % bucketCount
		}
		ix.mu.Unlock()
	}
	ix.flushing = 0
}
