package sqlite

import "github.com/cespare/xxhash/v2"

const (
	// hashBits fits SQLite's six-byte integer. Hashes are stored, so neither this
	// nor the hash function may change without a migration.
	hashBits    = 47
	bucketBits  = 9
	bucketCount = 1 << bucketBits
)

// FilterSize is the memory, in bytes, that a Table spends on knowing that a key
// is new without a query. A full filter is still right; it only helps less.
type FilterSize int

// The sizes.
const (
	// SmallFilter suits a table that has few rows or is seldom searched.
	SmallFilter FilterSize = 1 << 20
	// LargeFilter spares nineteen in twenty queries at ten million keys.
	LargeFilter FilterSize = 8 << 20
)

type entry struct{ hash, row int64 }

// filter is a Bloom filter, so that a new key costs no query.
type filter []uint64

// bucket is one range of a Table's hashes.
type bucket struct {
	filter filter
	// filterComplete is false from a restart until the bucket's first sweep.
	filterComplete bool
	unflushed      []entry // in row order
	sweptThrough   int64   // no flushed key points at a row up to this one
}

func hashOf(key string) int64 { return int64(xxhash.Sum64String(key) >> (64 - hashBits)) }

func (t *Table) bucketOf(hash int64) *bucket { return &t.buckets[hash>>(hashBits-bucketBits)] }

// hashRange is the first and last hash of a bucket.
func hashRange(bucket int) (first, last int64) {
	first = int64(bucket) << (hashBits - bucketBits)
	return first, first + 1<<(hashBits-bucketBits) - 1
}

// bits puts a hash's four bits in one word, for one cache miss a lookup.
func (f filter) bits(hash int64) (word *uint64, bits uint64) {
	return &f[int(hash>>24)&(len(f)-1)], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

func (f filter) add(hash int64) {
	word, bits := f.bits(hash)
	*word |= bits
}

func (b *bucket) add(e entry) {
	b.filter.add(e.hash)
	b.unflushed = append(b.unflushed, e)
}

func (b *bucket) mayHave(hash int64) bool {
	word, bits := b.filter.bits(hash)
	return *word&bits == bits || !b.filterComplete
}
