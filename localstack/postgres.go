package localstack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
)

// Postgres is a PostgreSQL server with its default durability: fsync is on.
type Postgres struct {
	*database
	programs string // their folder
	owner    *syscall.Credential
	frozen   []int // its children, after Freeze
}

// StartPostgres starts an empty server. Each setting is "name=value".
func StartPostgres(ctx context.Context, settings ...string) (_ *Postgres, err error) {
	p, err := newPostgres("postgres", rand.Text(), settings)
	if err != nil {
		return nil, err
	}
	defer stopOnError(&err, p.Stop)
	passwordFile := filepath.Join(p.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(p.password), 0o600); err != nil {
		return nil, err
	}
	if _, err := postgresOwner(passwordFile); err != nil {
		return nil, err
	}
	// --no-sync spares only initdb's own flush.
	err = finish(ctx, p.program("initdb", "--pgdata", p.data(), "--no-sync", "--encoding=UTF8", "--locale=C",
		"--username", databaseUser, "--auth=scram-sha-256", "--pwfile", passwordFile))
	if err != nil {
		return nil, err
	}
	if err := p.Start(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// newPostgres prepares a server that has no data yet.
func newPostgres(name, password string, settings []string) (_ *Postgres, err error) {
	initdb, err := findProgram("initdb", "postgresql", "/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin")
	if err == nil {
		initdb, err = filepath.EvalSymlinks(initdb) // the other programs are beside the real one
	}
	if err != nil {
		return nil, err
	}
	p := &Postgres{programs: filepath.Dir(initdb)}
	if p.database, err = newDatabase(name); err != nil {
		return nil, err
	}
	defer stopOnError(&err, p.Stop)
	if p.owner, err = postgresOwner(p.dir); err != nil {
		return nil, err
	}
	args := []string{"-D", p.data(), "-h", loopback, "-p", p.port, "-c", "unix_socket_directories=", "-c", "max_connections=300"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	p.command = func() *exec.Cmd { return p.program("postgres", args...) }
	p.stopSignal = syscall.SIGINT // SIGTERM would wait for clients to leave
	p.password, p.scheme, p.query = password, "postgres", "sslmode=disable"
	p.driver, p.adminDSN = "pgx", p.url("postgres")
	return p, nil
}

func (p *Postgres) data() string { return filepath.Join(p.dir, "data") }

func (p *Postgres) program(name string, args ...string) *exec.Cmd {
	return command(p.dir, p.owner, filepath.Join(p.programs, name), args...)
}

// Set changes a setting of the running server. Its sessions take it up a moment later.
func (p *Postgres) Set(ctx context.Context, name, value string) error {
	if err := p.exec(ctx, fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", name, value)); err != nil {
		return err
	}
	return p.Signal(syscall.SIGHUP)
}

// Freeze stops the server's processes where they are, as if its machine had lost
// power: connections stay open and get no answer. Only Crash ends that.
func (p *Postgres) Freeze(ctx context.Context) error {
	if err := p.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	// Each child is in a process group of its own.
	children, err := exec.CommandContext(ctx, "pgrep", "-P", strconv.Itoa(p.PID())).Output()
	if err != nil {
		return fmt.Errorf("list the processes of %s: %w", p.Name, err)
	}
	for child := range strings.FieldsSeq(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil && syscall.Kill(pid, syscall.SIGSTOP) == nil {
			p.frozen = append(p.frozen, pid)
		}
	}
	return nil
}

// Crash stops the server with no checkpoint, so that the next Start has to
// recover from the write-ahead log.
func (p *Postgres) Crash() error {
	for _, pid := range p.frozen {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it cannot have exited, and must not run again
	}
	p.frozen = nil
	if err := p.Signal(syscall.SIGQUIT); err != nil {
		return err
	}
	_ = p.Signal(syscall.SIGCONT) // fails only if it has exited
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
