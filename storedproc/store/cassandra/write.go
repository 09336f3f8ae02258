package cassandra

import (
	"context"
	"maps"
	"slices"
	"strings"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"golang.org/x/sync/errgroup"
)

// A batch stays below the sizes at which Cassandra and ScyllaDB warn. Small partitions share
// one, as that takes a third less of a node's CPU than a statement for each.
const (
	onePartitionBytes = 64 << 10
	sharedBatchBytes  = 5 << 10
	batchPartitions   = 10
	// rowBytes is more than what Cassandra counts for a row beside its name and value.
	rowBytes = 80
)

// write writes rows with an entry's number as their timestamp, so that doing it again or late does no harm.
func (db *database) write(ctx context.Context, values rows, number int64) error {
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(statementsAtOnce)
	rest := slices.SortedFunc(maps.Keys(values), func(a, b row) int { return strings.Compare(a.part, b.part) })
	for len(rest) > 0 {
		some := rest[:batchLength(rest, values)]
		rest = rest[len(some):]
		writes.Go(func() error {
			return db.run(ctx, func(session *gocql.Session) gocql.Statement {
				return db.batch(session, some, values).WithTimestamp(number)
			}, nil)
		})
	}
	return writes.Wait()
}

// batchLength returns how many of the rows, which are sorted by partition, go in the first batch.
func batchLength(sorted []row, values rows) int {
	bytes, limit, partitions := 0, onePartitionBytes, 1
	for n, r := range sorted {
		if n > 0 && r.part != sorted[n-1].part {
			limit, partitions = sharedBatchBytes, partitions+1
		}
		if bytes += rowBytes + len(r.name) + len(values[r]); n > 0 && bytes > limit || partitions > batchPartitions {
			return n
		}
	}
	return len(sorted)
}

func (db *database) batch(session *gocql.Session, some []row, values rows) *gocql.Batch {
	batch := session.Batch(gocql.UnloggedBatch)
	for _, r := range some {
		switch name := tableNames[r.table]; {
		case values[r] != "":
			batch.Query("INSERT INTO "+name+" (part, name, value) VALUES (?, ?, ?) USING TTL ?", r.part, r.name, values[r], db.ttls[r.table])
		case r.name == "":
			batch.Query("DELETE FROM "+name+" WHERE part = ?", r.part)
		default:
			batch.Query("DELETE FROM "+name+" WHERE part = ? AND name = ?", r.part, r.name)
		}
	}
	return batch
}
