package localstack

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	_ "github.com/go-sql-driver/mysql" // the "mysql" driver
)

// MySQL is a MySQL or MariaDB server. Its databases have mysql:// URLs.
type MySQL struct{ *database }

// StartMariaDB starts an empty server.
func StartMariaDB(ctx context.Context) (*MySQL, error) {
	const debianPackage = "mariadb-server-core"
	server, err := findProgram("mariadbd", debianPackage, "/usr/sbin", "/usr/libexec")
	if err != nil {
		return nil, err
	}
	install, err := findProgram("mariadb-install-db", debianPackage)
	if err != nil {
		return nil, err
	}
	return startMySQL(ctx, "mariadb", server, install, "--skip-test-db", "--innodb-log-file-size=16M")
}

// StartMySQL starts an empty server of MySQL itself, given the path of its mysqld.
func StartMySQL(ctx context.Context, mysqld string) (*MySQL, error) {
	// The X protocol would listen on every address.
	return startMySQL(ctx, "mysql", mysqld, mysqld, "--initialize-insecure", "--loose-mysqlx=OFF")
}

// startMySQL gives flag to both programs, and installFlag to the one that makes the data folder.
func startMySQL(ctx context.Context, name, server, install, installFlag, flag string) (_ *MySQL, err error) {
	d, err := newDatabase(name)
	if err != nil {
		return nil, err
	}
	defer stopOnError(&err, d.Stop)

	// A server deletes the temporary tables that it finds in its tmpdir when it
	// starts, so two must not share one.
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(d.dir, "data"), "--tmpdir=" + d.dir, flag}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	if err := finish(ctx, command(d.dir, nil, install, append(slices.Clone(common), installFlag)...)); err != nil {
		return nil, err
	}
	initFile := filepath.Join(d.dir, "init.sql")
	grant := fmt.Sprintf("CREATE USER IF NOT EXISTS '%[1]s'@'%[2]s' IDENTIFIED BY '%[3]s';\nGRANT ALL ON *.* TO '%[1]s'@'%[2]s' WITH GRANT OPTION;\n",
		databaseUser, loopback, d.password)
	if err := os.WriteFile(initFile, []byte(grant), 0o600); err != nil {
		return nil, err
	}

	args := append(slices.Clone(common), "--bind-address="+loopback, "--port="+d.port, "--skip-name-resolve",
		"--socket="+filepath.Join(d.dir, "socket"), "--init-file="+initFile, "--character-set-server=utf8mb4")
	d.command = func() *exec.Cmd { return command(d.dir, nil, server, args...) }
	d.stopSignal = syscall.SIGTERM
	d.scheme = "mysql"
	d.driver, d.adminDSN = "mysql", fmt.Sprintf("%s:%s@tcp(%s)/", databaseUser, d.password, d.address())
	if err := d.Start(ctx); err != nil {
		return nil, err
	}
	return &MySQL{d}, nil
}
