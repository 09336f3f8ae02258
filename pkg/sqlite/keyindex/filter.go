package keyindex

import (
	"context"

	"cartq/pkg/schema"
)

// FilterSize is the most memory, in bytes, that an Index spends on knowing that a
// key is new without a query. A full filter is still right; it only helps less.
type FilterSize int

// The sizes. Every Index starts with the small one.
const (
	// SmallFilter suits a table that has few rows or is seldom searched.
	SmallFilter FilterSize = 1 << 20
	// LargeFilter makes only one new key in 500 cost a query, at ten million keys.
	LargeFilter FilterSize = 32 << 20
)

// keysPerWord is the load past which a filter is made larger.
const keysPerWord = 3

func (s FilterSize) wordsPerBucket() int { return int(s) / 8 / bucketCount }

// filter is a Bloom filter. Its length is a power of two.
type filter []uint64

// bits puts a hash's four bits in one word, for one cache miss a lookup.
func (f filter) bits(hash int64) (word *uint64, bits uint64) {
	return &f[int(hash>>24)&(len(f)-1)], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

func (f filter) add(hash int64) {
	word, bits := f.bits(hash)
	*word |= bits
}

func (b *bucket) makeFilter(complete bool) {
	words := SmallFilter.wordsPerBucket()
	b.filter, b.filterRoom, b.filterComplete = make(filter, words), keysPerWord*words, complete
}

// RenewFilter rebuilds the first filter that needs it, if there is one. It can run beside the writer.
func (ix *Index) RenewFilter(ctx context.Context, committed schema.Querier) (found bool, err error) {
	number, flushed, trimmed := ix.outgrownFilter()
	if number < 0 {
		return false, nil
	}
	var hashes []int64
	first, last := prefixRange(number)
	err = ix.eachRun(ctx, committed, func(r *run) {
		for e := range r.entries {
			if e.row > trimmed {
				hashes = append(hashes, e.hash)
			}
		}
	}, "prefix BETWEEN ? AND ?", first, last)

	ix.mu.Lock()
	defer ix.mu.Unlock()
	b := &ix.buckets[number]
	if err != nil {
		b.filterDamaged = ix.IsDamage(err)
		return false, err
	}
	if b.flushedThrough != flushed {
		return true, nil // keys have left memory that the query may have missed
	}
	for _, e := range b.unflushed {
		hashes = append(hashes, e.hash)
	}
	words := SmallFilter.wordsPerBucket()
	for words < ix.FilterSize.wordsPerBucket() && words*(keysPerWord-1) < len(hashes) {
		words *= 2
	}
	b.filter, b.filterComplete = make(filter, words), true
	if b.filterRoom = keysPerWord*words - len(hashes); words == ix.FilterSize.wordsPerBucket() {
		// It cannot grow, but is worth renewing now and then to lose deleted keys.
		b.filterRoom = max(b.filterRoom, 3*len(hashes))
	}
	for _, hash := range hashes {
		b.filter.add(hash)
	}
	return true, nil
}

// outgrownFilter returns a bucket whose filter lacks keys, has dead ones, or is too small; or -1.
func (ix *Index) outgrownFilter() (number int, flushed, trimmed int64) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	for i := range ix.buckets {
		if b := &ix.buckets[i]; !b.filterDamaged && (!b.filterComplete || b.filterRoom <= 0) {
			return i, b.flushedThrough, b.sweptThrough
		}
	}
	return -1, 0, 0
}
