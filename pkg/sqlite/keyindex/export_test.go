package keyindex

const BucketCount = bucketCount

var HashOf = hashOf

func BucketOf(key string) int { return int(hashOf(key) >> (hashBits - bucketBits)) }

func (ix *Index) LastID() int64 { return ix.lastID }
