package keyindex

import "github.com/cespare/xxhash/v2"

const (
	// hashBits fits SQLite's six-byte integer. Hashes are stored, so neither this
	// nor the hash function may change without a migration.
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
	filterDamaged bool
	unflushed     []entry // in row order
	flushes       int
	damaged       bool  // its keys cannot be written, so they stay in memory
	sweptThrough  int64 // no flushed key points at a row up to this one
}

func hashOf(key string) int64 { return int64(xxhash.Sum64String(key) >> (64 - hashBits)) }

func (ix *Index) bucketOf(hash int64) *bucket { return &ix.buckets[hash>>(hashBits-bucketBits)] }

// hashRange is the first and last hash of a bucket.
func hashRange(bucket int) (first, last int64) {
	first = int64(bucket) << (hashBits - bucketBits)
	return first, first + 1<<(hashBits-bucketBits) - 1
}

func (b *bucket) add(e entry) {
	b.filter.add(e.hash)
	b.filterRoom--
	b.unflushed = append(b.unflushed, e)
}

func (b *bucket) mayHave(hash int64) bool {
	word, bits := b.filter.bits(hash)
	return *word&bits == bits || !b.filterComplete
}
