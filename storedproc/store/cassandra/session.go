package cassandra

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"cartq/pkg/pause"
)

const (
	// attemptTimeout is how long a frozen node holds a statement up. It is Cassandra's own for a write.
	attemptTimeout = 2 * time.Second
	attempts       = 5
	retryRest      = 20 * time.Millisecond
	// silentFor is how long a node that did not answer is asked last.
	silentFor = 15 * time.Second
)

// database runs statements. Every one of them is safe to send again.
type database struct {
	cluster *urlSettings
	session atomic.Pointer[gocql.Session]
	nodes   *answeringFirst
	// ttls has the seconds for which the tables that have a TTL keep a row.
	ttls map[table]int
}

func newDatabase(config Config) (*database, error) {
	cluster, err := parseURL(config.URL)
	if err != nil {
		return nil, err
	}
	// Version 4 is the newest that ScyllaDB speaks.
	cluster.ProtoVersion, cluster.NumConns, cluster.Metadata.CacheMode = 4, 1, gocql.KeyspaceOnly
	cluster.Consistency, cluster.SerialConsistency = gocql.LocalQuorum, gocql.LocalSerial
	cluster.Timeout, cluster.ConnectTimeout, cluster.ReconnectInterval = attemptTimeout, 5*time.Second, time.Second
	// Its wait to fill a packet takes a millisecond in practice, for each step of a commit.
	cluster.WriteCoalesceWaitTime = 0
	return &database{
		cluster: cluster, nodes: new(answeringFirst),
		ttls: map[table]int{outcomes: ttl(config.OutcomeRetention), actions: ttl(config.EventRetention)},
	}, nil
}

// ttl outlasts a retention by more than clocks differ. Cassandra refuses one that
// ends far ahead, so a retention of many years gets none. Nor does one that is not known.
func ttl(retention time.Duration) int {
	if retention == 0 || retention > 5*365*24*time.Hour {
		return 0
	}
	return int((retention + time.Hour).Seconds())
}

// open connects to every node of one datacenter, unless that has been done.
func (db *database) open(datacenter string) error {
	if db.session.Load() != nil {
		return nil
	}
	cluster := *db.cluster.ClusterConfig
	cluster.HostFilter = gocql.DataCenterHostFilter(datacenter)
	db.nodes.HostSelectionPolicy = gocql.RoundRobinHostPolicy()
	cluster.PoolConfig.HostSelectionPolicy = gocql.TokenAwareHostPolicy(db.nodes, gocql.ShuffleReplicas())
	session, err := cluster.CreateSession()
	db.session.Store(session)
	return err
}

// run sends a statement, and gives its answer to use, if there is one. After a failure it does both again.
func (db *database) run(ctx context.Context, statement func(*gocql.Session) gocql.Statement, use func(*gocql.Iter)) error {
	session := db.session.Load()
	if session == nil {
		return gocql.ErrNoConnections
	}
	for attempt := 1; ; attempt++ {
		answer := statement(session).IterContext(ctx)
		if use != nil {
			use(answer)
		}
		err := answer.Close()
		if err == nil || ctx.Err() != nil || isRefusal(err) || attempt == attempts {
			return err
		}
		if _, answered := errors.AsType[gocql.RequestError](err); !answered && answer.Host() != nil {
			db.nodes.silentAt.Store(answer.Host().HostID(), time.Now())
		}
		_ = pause.For(ctx, retryRest) // the next attempt fails if ctx has ended
	}
}

func query(text string, values ...any) func(*gocql.Session) gocql.Statement {
	return func(session *gocql.Session) gocql.Statement { return session.Query(text, values...) }
}

// isRefusal reports whether the database will not run a statement, however often it is sent.
func isRefusal(err error) bool {
	failure, answered := errors.AsType[gocql.RequestError](err)
	return answered && failure.Code() >= gocql.ErrCodeSyntax && failure.Code() <= gocql.ErrCodeConfig
}

// answeringFirst keeps statements away from a frozen node. The driver takes long to drop
// one, and meanwhile each commit would wait for the statements that went there.
type answeringFirst struct {
	gocql.HostSelectionPolicy
	silentAt sync.Map // by host ID
}

// IsLocal is how the token-aware policy asks whether to use a replica.
func (p *answeringFirst) IsLocal(host *gocql.HostInfo) bool {
	at, silent := p.silentAt.Load(host.HostID())
	return !silent || time.Since(at.(time.Time)) > silentFor
}

func (p *answeringFirst) Pick(statement gocql.ExecutableStatement) gocql.NextHost {
	next := p.HostSelectionPolicy.Pick(statement)
	var silent []gocql.SelectedHost
	return func() (host gocql.SelectedHost) {
		for host = next(); host != nil && !p.IsLocal(host.Info()); host = next() {
			silent = append(silent, host)
		}
		if host == nil && len(silent) > 0 {
			host, silent = silent[0], silent[1:]
		}
		return host
	}
}
