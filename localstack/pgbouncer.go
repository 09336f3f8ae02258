package localstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const pgBouncerConfig = `[databases]
* = host=%[1]s port=%[2]s
[pgbouncer]
listen_addr = %[1]s
listen_port = %[3]s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
default_pool_size = 100
%[4]s
`

// PgBouncer is a pooler in front of a PostgreSQL server.
type PgBouncer struct {
	*database
	behind *Postgres
}

// StartPgBouncer starts a pooler for every database of a server. Each setting is "name=value".
func StartPgBouncer(ctx context.Context, behind *Postgres, settings ...string) (_ *PgBouncer, err error) {
	program, err := findProgram("pgbouncer", "pgbouncer", "/usr/sbin")
	if err != nil {
		return nil, err
	}
	d, err := newDatabase("pgbouncer")
	if err != nil {
		return nil, err
	}
	defer stopOnError(&err, d.Stop)
	config, users := filepath.Join(d.dir, "pgbouncer.ini"), filepath.Join(d.dir, "users.txt")
	err = errors.Join(
		os.WriteFile(config, fmt.Appendf(nil, pgBouncerConfig, loopback, behind.port, d.port, strings.Join(settings, "\n")), 0o600),
		os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", databaseUser, behind.password), 0o600))
	if err != nil {
		return nil, err
	}
	owner, err := postgresOwner(d.dir, config, users) // it refuses to run as root too
	if err != nil {
		return nil, err
	}
	d.command = func() *exec.Cmd { return command(d.dir, owner, program, config) }
	d.probe = probePort(d.address())
	if err := d.Start(ctx); err != nil {
		return nil, err
	}
	return &PgBouncer{d, behind}, nil
}

// Through returns the URL that reaches a database of the server through the pooler.
func (b *PgBouncer) Through(databaseURL string) string {
	return strings.Replace(databaseURL, b.behind.address(), b.address(), 1)
}

// Stop stops the pooler and removes its files. Its exit status differs between versions.
func (b *PgBouncer) Stop() error {
	b.Kill()
	return b.database.Stop()
}
