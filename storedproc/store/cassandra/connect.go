package cassandra

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

// formatVersion covers the tables, the log's entries and what the rows hold.
const formatVersion = 2

// Connect connects, and checks that the keyspace can be used. It makes no table, as
// Cassandra can end up with two of one name when several processes make it at once.
func (s *Store) Connect(ctx context.Context) error { return s.connect(ctx, false) }

// Setup is Connect, but makes the tables that are missing.
func (s *Store) Setup(ctx context.Context) error { return s.connect(ctx, true) }

func (s *Store) connect(ctx context.Context, makeTables bool) error {
	found, err := s.db.inspect(ctx, makeTables)
	if err == nil {
		err = s.db.open(found.datacenter)
	}
	if err == nil {
		err = s.db.checkHead(ctx, found.datacenter)
	}
	if err != nil {
		return err
	}
	return s.changeIfNeeded(ctx, func(t *tx) {
		// A snapshot that was loaded into new tables lacks what was sold after it was taken.
		if t.marks.TableID != "" && t.marks.TableID != found.tableID {
			t.saveTask(rules.Task{Kind: rules.PauseLanes, DueAt: time.UnixMicro(1)})
		}
		t.marks.TableID = found.tableID
	})
}

// keyspace is where the tables were found.
type keyspace struct{ datacenter, tableID string }

// inspect talks only to the URL's hosts, so the datacenter is theirs.
func (db *database) inspect(ctx context.Context, makeTables bool) (found keyspace, err error) {
	name, cluster := db.cluster.Keyspace, *db.cluster.ClusterConfig
	cluster.Keyspace, cluster.Consistency, cluster.Timeout, cluster.Metadata.CacheMode = "", gocql.One, time.Minute, gocql.Disabled
	cluster.DisableInitialHostLookup, cluster.Events.DisableNodeStatusEvents, cluster.Events.DisableTopologyEvents = true, true, true
	session, err := cluster.CreateSession()
	if err != nil {
		return found, err
	}
	defer session.Close()
	if err := session.Query("SELECT data_center FROM system.local").ScanContext(ctx, &found.datacenter); err != nil {
		return found, err
	}
	if err := checkReplication(ctx, session, name, found.datacenter); err != nil {
		return found, err
	}
	if !db.cluster.acceptsPeriodicSync {
		if err := checkSync(ctx, session); err != nil {
			return found, err
		}
	}

	headTable := session.Query("SELECT id FROM system_schema.tables WHERE keyspace_name = ? AND table_name = 'cartq_head'", name)
	if err = headTable.ScanContext(ctx, &found.tableID); !errors.Is(err, gocql.ErrNotFound) {
		return found, err
	}
	if !makeTables {
		return found, fmt.Errorf("the keyspace %s has no tables yet; make them with `cartq setup`", name)
	}
	for _, definition := range tableDefinitions() {
		if err := session.Query(fmt.Sprintf("CREATE TABLE IF NOT EXISTS %q.%s", name, definition)).ExecContext(ctx); err != nil {
			return found, err
		}
	}
	return found, headTable.ScanContext(ctx, &found.tableID)
}

// checkSync refuses a node that acknowledges a write before it is on disk. Of the two tables,
// Cassandra has the first and ScyllaDB the second. A user who may read neither is not checked.
func checkSync(ctx context.Context, session *gocql.Session) error {
	for _, settings := range []string{"system_views.settings", "system.config"} {
		var sync string
		err := session.Query("SELECT value FROM "+settings+" WHERE name = 'commitlog_sync'").ScanContext(ctx, &sync)
		if err != nil && !isRefusal(err) && !errors.Is(err, gocql.ErrNotFound) {
			return err
		}
		if strings.Contains(sync, "periodic") {
			return fmt.Errorf("%w: the database has commitlog_sync: periodic, so a power cut could lose requests that succeeded; "+
				"set it to batch on every node, or take that risk with ?periodic_sync=accept in the URL", schema.ErrRefused)
		}
	}
	return nil
}

func checkReplication(ctx context.Context, session *gocql.Session, name, datacenter string) error {
	var replication map[string]string
	var durable bool
	err := session.Query("SELECT replication, durable_writes FROM system_schema.keyspaces WHERE keyspace_name = ?", name).ScanContext(ctx, &replication, &durable)
	if errors.Is(err, gocql.ErrNotFound) {
		return fmt.Errorf("there is no keyspace %s; make it with CREATE KEYSPACE %[1]s WITH replication = {'class': 'NetworkTopologyStrategy', '%s': 3}", name, datacenter)
	} else if err != nil {
		return err
	}
	replicas := replication[datacenter]
	peers := session.Query("SELECT data_center FROM system.peers").IterContext(ctx)
	if strings.HasSuffix(replication["class"], "SimpleStrategy") {
		replicas = replication["replication_factor"]
		for other := ""; peers.Scan(&other); {
			if other != "" && other != datacenter { // it then promises this one no replica
				replicas = ""
			}
		}
	}
	switch err := peers.Close(); {
	case err != nil:
		return err
	case !durable:
		return fmt.Errorf("%w: the keyspace %s has durable_writes off, so a crash would lose requests that succeeded", schema.ErrRefused, name)
	case replicas == "" || replicas == "0":
		return fmt.Errorf("%w: the keyspace %s cannot do lightweight transactions in the datacenter %s; give it replicas there, with NetworkTopologyStrategy",
			schema.ErrRefused, name, datacenter)
	}
	return nil
}

// checkHead makes the log's head if there is none, and refuses one that is not for this backend.
func (db *database) checkHead(ctx context.Context, datacenter string) error {
	var version int
	var committedIn string
	session := db.session.Load()
	head := session.Query("SELECT version, datacenter FROM cartq_head WHERE id = 0").Consistency(gocql.LocalSerial)
	err := head.ScanContext(ctx, &version, &committedIn)
	if errors.Is(err, gocql.ErrNotFound) {
		// Not the local consistencies, so that only one datacenter can be the first.
		err = session.Query("INSERT INTO cartq_head (id, version, datacenter, number, entry) VALUES (0, ?, ?, 0, ?) IF NOT EXISTS", formatVersion, datacenter, firstEntry).
			Consistency(gocql.Quorum).SerialConsistency(gocql.Serial).ExecContext(ctx)
		if err == nil {
			err = head.Consistency(gocql.Serial).ScanContext(ctx, &version, &committedIn)
		}
	}
	switch {
	case isRefusal(err):
		return fmt.Errorf("%w: the keyspace %s refuses a lightweight transaction (on ScyllaDB, make it with tablets = {'enabled': false}): %w",
			schema.ErrRefused, db.cluster.Keyspace, err)
	case err != nil:
		return err
	case version < formatVersion:
		return fmt.Errorf("%w: cartq_head is at version %d, which no release wrote; set up a new keyspace", schema.ErrRefused, version)
	case version > formatVersion:
		return fmt.Errorf("%w: cartq_head is at version %d and this release knows up to %d; run the newer release", schema.ErrNewer, version, formatVersion)
	case committedIn != datacenter:
		return fmt.Errorf("%w: its commits are made in the datacenter %s, and two could sell the same unit; list hosts of that one, and none of %s",
			schema.ErrRefused, committedIn, datacenter)
	}
	return nil
}
