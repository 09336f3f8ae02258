package keyindex

import (
	"context"

	"cartq/pkg/schema"
)

const BucketCount = bucketCount

var HashOf = hashOf

func BucketOf(key string) int { return int(hashOf(key) >> (hashBits - bucketBits)) }

func (ix *Index) FlushedKeys(ctx context.Context, q schema.Querier) (n int, err error) {
	err = ix.eachRun(ctx, q, func(r *run) {
		for range r.entries {
			n++
		}
	}, "TRUE")
	return n, err
}

func (ix *Index) UnflushedKeys() int { return ix.unflushed }

func (ix *Index) LastID() int64 { return ix.lastID }
