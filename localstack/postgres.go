package localstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
)

// Postgres is a PostgreSQL server with its default durability: fsync is on.
type Postgres struct{ *database }

// StartPostgres starts an empty server. Each setting is "name=value".
func StartPostgres(ctx context.Context, settings ...string) (_ *Postgres, err error) {
	initdb, err := findProgram("initdb", "postgresql", "/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin")
	if err != nil {
		return nil, err
	}
	d, err := newDatabase("postgres")
	if err != nil {
		return nil, err
	}
	defer stopOnError(&err, d.Stop)
	data, passwordFile := filepath.Join(d.dir, "data"), filepath.Join(d.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(d.password), 0o600); err != nil {
		return nil, err
	}
	owner, err := postgresOwner(d.dir, passwordFile)
	if err != nil {
		return nil, err
	}
	// --no-sync spares only initdb's own flush.
	err = finish(ctx, command(d.dir, owner, initdb, "--pgdata", data, "--no-sync", "--encoding=UTF8", "--locale=C",
		"--username", databaseUser, "--auth=scram-sha-256", "--pwfile", passwordFile))
	if err != nil {
		return nil, err
	}

	args := []string{"-D", data, "-h", loopback, "-p", d.port, "-c", "unix_socket_directories=", "-c", "max_connections=300"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	d.command = func() *exec.Cmd {
		return command(d.dir, owner, filepath.Join(filepath.Dir(initdb), "postgres"), args...)
	}
	d.stopSignal = syscall.SIGINT // SIGTERM would wait for clients to leave
	d.scheme, d.query = "postgres", "sslmode=disable"
	d.driver, d.adminDSN = "pgx", d.url("postgres")
	if err := d.Start(ctx); err != nil {
		return nil, err
	}
	return &Postgres{d}, nil
}

// Crash stops the server with no checkpoint, so that the next Start has to
// recover from the write-ahead log.
func (p *Postgres) Crash() error {
	if err := p.Signal(syscall.SIGQUIT); err != nil {
		return err
	}
	<-p.current().exited
	return nil
}

// postgresOwner returns the user to run as, and gives it the paths. PostgreSQL
// refuses to run as root; anyone else runs it as themselves.
func postgresOwner(paths ...string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		return nil, fmt.Errorf("root needs the postgres user, which the system package \"postgresql\" adds: %w", err)
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 31)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 31)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := os.Chown(path, int(uid), int(gid)); err != nil {
			return nil, err
		}
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}
