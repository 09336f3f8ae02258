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

// MariaDB is a MariaDB server. Its databases have mysql:// URLs.
type MariaDB struct{ *database }

// StartMariaDB starts an empty server.
func StartMariaDB(ctx context.Context) (_ *MariaDB, err error) {
	const debianPackage = "mariadb-server-core"
	server, err := findProgram("mariadbd", debianPackage, "/usr/sbin", "/usr/libexec")
	if err != nil {
		return nil, err
	}
	install, err := findProgram("mariadb-install-db", debianPackage)
	if err != nil {
		return nil, err
	}
	d, err := newDatabase("mariadb")
	if err != nil {
		return nil, err
	}
	defer stopOnError(&err, d.Stop)

	// A server deletes the temporary tables that it finds in its tmpdir when it
	// starts, so two must not share one.
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(d.dir, "data"), "--tmpdir=" + d.dir, "--innodb-log-file-size=16M"}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	if err := finish(ctx, command(d.dir, nil, install, append(slices.Clone(common), "--skip-test-db")...)); err != nil {
		return nil, err
	}
	initFile := filepath.Join(d.dir, "init.sql")
	grant := fmt.Sprintf("GRANT ALL ON *.* TO '%s'@'%s' IDENTIFIED BY '%s' WITH GRANT OPTION;\n", databaseUser, loopback, d.password)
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
	return &MariaDB{d}, nil
}
