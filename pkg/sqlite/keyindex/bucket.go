package keyindex

import "github.com/cespare/xxhash/v2"

const (
	// Hashes are stored, so neither their length nor the function may change without a migration.
	hashBits    = 47
	bucketBits  = 9
	bucketCount = 1 << bucketBits
)

type entry struct{ hash, row int64 }

// bucket is one range of an Index's hashes.
type bucket struct {
	filter     filter
	filterRoom int // how many more keys it takes before it is renewed
	// filterComplete is false from a restart until the filter is renewed.
	filterComplete bool
	// filterDamaged says that a damaged page keeps the filter from being renewed.
	filterDamaged  bool
	unflushed      []entry // in row order
	flushedThrough int64   // the keys of the rows up to this ID are on disk
	damaged        bool    // its keys cannot be written, so they stay in memory
	sweptThrough   int64   // what was trimmed at its last sweep
}

func hashOf(key string) int64 { return int64(xxhash.Sum64String(key) >> (64 - hashBits)) }

func (ix *Index) bucketOf(hash int64) *bucket { return &ix.buckets[hash>>(hashBits-bucketBits)] }

func (b *bucket) add(e entry) {
	b.filter.add(e.hash)
	b.filterRoom--
	b.unflushed = append(b.unflushed, e)
}

func (b *bucket) mayHave(hash int64) bool {
	word, bits := b.filter.bits(hash)
	return *word&bits == bits || !b.filterComplete
}
