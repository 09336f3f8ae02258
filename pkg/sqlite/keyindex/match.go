package keyindex

import (
	"context"

	"github.com/go-json-experiment/json"

	"cartq/pkg/schema"
)

// MayHave reports, from memory, whether a row could have the key.
func (ix *Index) MayHave(key string) bool {
	hash := hashOf(key)
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return ix.bucketOf(hash).mayHave(hash)
}

// Match returns a condition, using $1, that picks the rows with the given keys and,
// when hashes collide, a few others. It is empty if no row can match.
// q must not be a read transaction that began earlier.
func (ix *Index) Match(ctx context.Context, q schema.Querier, keys []string) (condition string, args []any, err error) {
	ids, onDisk := ix.matchInMemory(keys)
	if len(onDisk) > 0 {
		prefixes, wanted := make([]int64, len(onDisk)), make(map[int64][]int64, len(onDisk))
		for i, hash := range onDisk {
			prefixes[i] = prefixOf(hash)
			wanted[prefixes[i]] = append(wanted[prefixes[i]], hash)
		}
		condition, args = oneOf("prefix", prefixes)
		err = ix.eachRun(ctx, q, func(r *run) { ids = r.appendRows(ids, wanted[r.prefix]) }, condition, args...)
	}
	if err != nil || len(ids) == 0 {
		return "", nil, err
	}
	condition, args = oneOf("id", ids)
	return condition, args, nil
}

// matchInMemory returns the unflushed rows that have the keys' hashes, and the hashes that runs may have.
func (ix *Index) matchInMemory(keys []string) (ids, onDisk []int64) {
	hashes := make([]int64, len(keys))
	for i, key := range keys {
		hashes[i] = hashOf(key)
	}
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	for _, hash := range hashes {
		b := ix.bucketOf(hash)
		if !b.mayHave(hash) {
			continue
		}
		if b.flushedThrough > 0 {
			onDisk = append(onDisk, hash)
		}
		for _, e := range b.unflushed {
			if e.hash == hash {
				ids = append(ids, e.row)
			}
		}
	}
	return ids, onDisk
}

func oneOf(column string, numbers []int64) (condition string, args []any) {
	if len(numbers) == 1 { // a list would cost a temporary table
		return column + " = $1", []any{numbers[0]}
	}
	list, _ := json.Marshal(numbers) // numbers always encode
	return column + " IN (SELECT value FROM json_each($1))", []any{string(list)}
}
