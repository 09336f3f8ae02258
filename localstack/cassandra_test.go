//go:build cassandra

package localstack

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestCassandraKeepsToLoopbackAndSurvivesAKill(t *testing.T) {
	cluster := must(StartCassandra(t.Context(), CassandraOptions{}))
	t.Cleanup(func() {
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	node := cluster.Nodes[0]
	var listening []string
	for line := range strings.Lines(string(must(exec.CommandContext(t.Context(), "ss", "-lntup").Output()))) {
		if strings.Contains(line, fmt.Sprintf("pid=%d,", node.PID())) {
			host, _, _ := strings.Cut(strings.Fields(line)[4], ":")
			listening = append(listening, host)
		}
	}
	if got := strings.Join(listening, " "); got != loopback+" "+loopback {
		t.Errorf("it listens on %q, want loopback, for clients and for other nodes", got)
	}

	keyspace := Keyspace(must(cluster.NewDatabase(t.Context())))
	node.Kill()
	if err := node.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := cluster.Exec(t.Context(), "DROP KEYSPACE "+keyspace); err != nil {
		t.Errorf("the keyspace did not survive: %v", err)
	}
}
