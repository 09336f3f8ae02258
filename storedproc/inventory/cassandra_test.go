//go:build cassandra

package inventory_test

import (
	"context"
	"fmt"
	"sync"

	"cartq/localstack"
	inv "cartq/storedproc/inventory"
	"cartq/storedproc/store/cassandra"
)

// The tests of both databases run on Cassandra instead, as the build without this tag has run them on the others.
func init() {
	*seeds = 2 // a game takes ten times as long here
	databases = map[string]func(*inventory) *inventory{
		"cassandra": func(v *inventory) *inventory { return v.openCassandra(v.newKeyspace()) },
	}
}

var cassandraNode = sync.OnceValues(func() (*localstack.Cassandra, error) {
	node, err := localstack.TestCassandra(context.Background())
	if err == nil {
		stopCassandra = node.Stop
	}
	return node, err
})

func (v *inventory) newKeyspace() string {
	return must(must(cassandraNode())(v).NewDatabase(v.Context()))(v)
}

func (v *inventory) cassandraStore(url string) *cassandra.Store {
	return must(cassandra.Open(cassandra.Config{URL: url, OutcomeRetention: retention, EventRetention: retention}))(v)
}

func (v *inventory) openCassandra(url string) *inventory {
	v.cassandra, v.again = keyspace{v, localstack.Keyspace(url)}, func(next *inventory) *inventory { return next.openCassandra(url) }
	for range 2 {
		s := v.cassandraStore(url)
		v.onStop(func() { check(v, s.Close()) })
		check(v, s.Setup(v.Context()))
		v.start(inv.Config{Store: s, Documents: s.Documents()})
	}
	return v
}

type keyspace struct {
	*inventory
	name string
}

// overwrite keeps the row's timestamp low enough for the next commit to replace it.
func (k keyspace) overwrite(table, partition, value string) {
	session := must(must(cassandraNode())(k).Connect(0))(k)
	defer session.Close()
	var number int64
	check(k, session.Query("SELECT number FROM "+k.name+".cartq_head").Scan(&number))
	check(k, session.Query(fmt.Sprintf("UPDATE %s.%s SET value = ? WHERE part = ? AND name = 0x", k.name, table), value, partition).WithTimestamp(number).Exec())
}

// restored copies each row with its timestamp into new tables, as loading a snapshot does.
func (k keyspace) restored() func() *inventory {
	url := k.newKeyspace()
	s := k.cassandraStore(url)
	check(k, s.Setup(k.Context()))
	check(k, s.Close())
	session := must(must(cassandraNode())(k).Connect(0))(k)
	defer session.Close()
	for _, table := range []string{"cartq_carts", "cartq_records", "cartq_outcomes", "cartq_actions", "cartq_log"} {
		rows := session.Query("SELECT part, name, value, writetime(value) FROM " + k.name + "." + table).Iter()
		var part, name, value string
		for at := int64(0); rows.Scan(&part, &name, &value, &at); {
			check(k, session.Query("INSERT INTO "+localstack.Keyspace(url)+"."+table+" (part, name, value) VALUES (?, ?, ?)", part, name, value).WithTimestamp(at).Exec())
		}
		check(k, rows.Close())
	}
	var head string
	check(k, session.Query("SELECT JSON * FROM "+k.name+".cartq_head").Scan(&head))
	check(k, session.Query("INSERT INTO "+localstack.Keyspace(url)+".cartq_head JSON ?", head).Exec())
	return func() *inventory { return (&inventory{T: k.T}).openCassandra(url) }
}
