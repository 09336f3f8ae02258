package localstack

import (
	"bytes"
	"context"
	_ "embed" // for cassandraYAML
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"text/template"
)

//go:embed cassandra/cassandra.yaml
var cassandraYAML string

// nodeSettings fills in cassandraYAML.
type nodeSettings struct {
	CassandraOptions
	Host, ClientHost, Port, StoragePort, Seeds string
	Token                                      int64
	Password                                   bool
}

// openedPackages are the parts of Java 17 that Cassandra reaches into.
var openedPackages = []string{
	"java.base/java.io", "java.base/java.lang", "java.base/java.lang.module", "java.base/java.lang.reflect",
	"java.base/java.net", "java.base/java.nio", "java.base/java.util", "java.base/java.util.concurrent",
	"java.base/java.util.concurrent.atomic", "java.base/jdk.internal.loader", "java.base/jdk.internal.math",
	"java.base/jdk.internal.misc", "java.base/jdk.internal.module", "java.base/jdk.internal.ref",
	"java.base/jdk.internal.reflect", "java.base/sun.nio.ch", "jdk.management/com.sun.management.internal",
}

// newNode prepares a node whose files are in dir. It opens no JMX port, as none is named.
func newNode(ctx context.Context, dir string, settings nodeSettings) (*Process, error) {
	root, err := Root(ctx)
	if err != nil {
		return nil, err
	}
	home := filepath.Join(root, toolsDir, "cassandra")
	agents, _ := filepath.Glob(filepath.Join(home, "lib", "jamm-*.jar"))
	if len(agents) == 0 {
		return nil, errors.New("cassandra is not installed: run .ci/needs cassandra")
	}
	var yaml bytes.Buffer
	config := filepath.Join(dir, "cassandra.yaml")
	if err := errors.Join(template.Must(template.New("").Parse(cassandraYAML)).Execute(&yaml, settings),
		os.MkdirAll(filepath.Join(dir, "triggers"), 0o700), os.WriteFile(config, yaml.Bytes(), 0o600)); err != nil {
		return nil, err
	}
	args := []string{
		"-cp", filepath.Join(home, "lib", "*"), "-javaagent:" + agents[0], "-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData",
		"-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=" + dir, "-Dcassandra-foreground=yes",
		"-Dlogback.configurationFile=" + filepath.Join(root, "localstack", "cassandra", "logback.xml"),
		"-Dcassandra.config=file://" + config, "-Dcassandra.storagedir=" + dir, "-Dcassandra.triggers_dir=triggers",
		// The waits that these skip let a large cluster settle.
		"-Dcassandra.skip_wait_for_gossip_to_settle=0", "-Dcassandra.ring_delay_ms=1000", "-Dcassandra.superuser_setup_delay_ms=0",
		"-Dcassandra.auth_bcrypt_gensalt_log2_rounds=4",
	}
	if settings.Measured {
		args = append(args, "-Xms4g", "-Xmx4g", "-XX:+UseParallelGC", "-XX:+AlwaysPreTouch")
	} else {
		// The optimising compiler would take more CPU than it saves in a short run.
		args = append(args, "-Xms1g", "-Xmx2g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
	}
	if settings.Unsynced {
		args = append(args, "-Dcassandra.unsafesystem=true", "-Dcassandra.test.flush_local_schema_changes=false")
	}
	for _, name := range openedPackages {
		args = append(args, fmt.Sprintf("--add-opens=%s=ALL-UNNAMED", name))
	}
	args = append(args, "org.apache.cassandra.service.CassandraDaemon")
	return &Process{
		Name:    filepath.Base(dir),
		LogPath: dir + ".log",
		command: func() *exec.Cmd { return command(dir, nil, filepath.Join(home, "java"), args...) },
	}, nil
}
