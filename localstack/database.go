package localstack

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// databaseUser may do everything. Its password is random, because other users
// of the machine can reach loopback too.
const databaseUser = "cartq"

// database is what PostgreSQL and MariaDB have in common.
type database struct {
	*Process
	dir, port, password string
	scheme, query       string // of a database's URL
	driver, adminDSN    string
}

func newDatabase(name string) (*database, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "cartq-"+name+"-")
	if err != nil {
		return nil, err
	}
	d := &database{dir: dir, port: port, password: rand.Text()}
	d.Process = &Process{
		Name:    name,
		LogPath: filepath.Join(dir, name+".log"),
		probe:   func(ctx context.Context) error { return d.exec(ctx, "SELECT 1") },
	}
	return d, nil
}

// NewDatabase creates an empty database and returns its URL.
func (d *database) NewDatabase(ctx context.Context) (string, error) {
	name := "cartq_" + strings.ToLower(rand.Text()[:12])
	if err := d.exec(ctx, "CREATE DATABASE "+name); err != nil {
		return "", fmt.Errorf("create a database on %s: %w", d.Name, err)
	}
	return d.url(name), nil
}

// Stop stops the server and removes its data. To stop it for a while, use
// Process.Stop and Start.
func (d *database) Stop() error {
	return errors.Join(d.Process.Stop(), os.RemoveAll(d.dir))
}

func (d *database) address() string { return net.JoinHostPort(loopback, d.port) }

func (d *database) url(name string) string {
	user := url.UserPassword(databaseUser, d.password)
	return (&url.URL{Scheme: d.scheme, User: user, Host: d.address(), Path: name, RawQuery: d.query}).String()
}

func (d *database) exec(ctx context.Context, statement string) error {
	db, err := sql.Open(d.driver, d.adminDSN)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, statement)
	return err
}

// stopOnError is deferred by starters, so that a failed start leaves nothing behind.
func stopOnError(err *error, stop func() error) {
	if *err != nil {
		_ = stop() // the failed start is the error worth reading
	}
}
