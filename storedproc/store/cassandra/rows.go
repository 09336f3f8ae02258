package cassandra

import (
	"context"
	"maps"
	"slices"
	"sync"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"golang.org/x/sync/errgroup"
)

// table is one of those that have the columns (part, name, value). The log stores its number.
type table byte

const (
	carts table = iota
	records
	outcomes
	actions
	entries
	shared
)

var tableNames = []string{"cartq_carts", "cartq_records", "cartq_outcomes", "cartq_actions", "cartq_log", "cartq_documents"}

// tableDefinitions has the head last, so that all are there if it is.
func tableDefinitions() (definitions []string) {
	for _, name := range tableNames {
		definitions = append(definitions, name+" (part blob, name blob, value blob, PRIMARY KEY (part, name))")
	}
	// Only here is a partition listed after deletes, which are few. Hints are kept as long.
	definitions[shared] += " WITH gc_grace_seconds = 10800"
	return append(definitions, "cartq_head (id int PRIMARY KEY, version int, datacenter text, number bigint, entry text)")
}

// row names a row. One with no name stands for its whole partition.
type row struct {
	table      table
	part, name string
}

func record(part string) row { return row{table: records, part: part} }

// rows has values. An empty one is a row that is missing, or to be deleted.
type rows = map[row]string

const (
	// statementsAtOnce bounds what one read or write has in flight.
	statementsAtOnce = 128
	// keysPerRead is below the 100 that ScyllaDB allows in an IN.
	keysPerRead = 64
)

// read returns those of the rows that exist.
func (db *database) read(ctx context.Context, wanted []row) (rows, error) {
	// Whole partitions are read together by table, and named rows by partition.
	groups := map[row][]string{}
	for _, r := range wanted {
		group, key := row{table: r.table, part: r.part}, r.name
		if r.name == "" {
			group.part, key = "", r.part
		}
		groups[group] = append(groups[group], key)
	}
	var mu sync.Mutex
	var reads errgroup.Group
	reads.SetLimit(statementsAtOnce)
	found := rows{}
	for group, all := range groups {
		for keys := range slices.Chunk(all, keysPerRead) {
			condition, values := "WHERE part IN ?", []any{keys}
			if group.part != "" {
				condition, values = "WHERE part = ? AND name IN ?", []any{group.part, keys}
			} else if len(keys) == 1 { // the driver finds a replica only for this form
				condition, values = "WHERE part = ?", []any{keys[0]}
			}
			reads.Go(func() error {
				some, err := db.where(ctx, group.table, condition, values...)
				mu.Lock()
				defer mu.Unlock()
				maps.Copy(found, some)
				return err
			})
		}
	}
	return found, reads.Wait()
}

// where returns the rows that a condition picks.
func (db *database) where(ctx context.Context, from table, condition string, values ...any) (rows, error) {
	found := rows{}
	return found, db.each(ctx, from, func(r row, value string) { found[r] = value }, condition, values...)
}

// each is where for more rows than should be kept. After a failure it may show a row again.
func (db *database) each(ctx context.Context, from table, use func(row, string), condition string, values ...any) error {
	return db.run(ctx, query("SELECT part, name, value FROM "+tableNames[from]+" "+condition, values...), func(answer *gocql.Iter) {
		for r, value := (row{table: from}), ""; answer.Scan(&r.part, &r.name, &value); {
			use(r, value)
		}
	})
}
