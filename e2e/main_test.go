// Package e2e tests the real binary from outside, as a storefront and an
// operator use it. Each scenario runs on every kind of deployment.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sync/errgroup"

	"cartq/localstack"
)

// deployment is a running cartq.
type deployment struct {
	name, url string
	localstack.Keys
	// roles is nil for `serve`.
	roles *localstack.Roles
}

// The tests share these, and keep apart by naming their own SKUs and users.
var (
	postgres                    *localstack.Postgres
	embedded, onPostgres, split deployment
)

// patient keeps a loaded machine from turning into timeouts.
var patient = []string{"CARTQ_REQUEST_TIMEOUT=2m"}

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them than there are cores can run at once.
	// Many more would leave dynalite too little CPU to answer within the API's timeout.
	_ = flag.Set("test.parallel", "10")
	if err := deployAndRun(context.Background(), m); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func deployAndRun(ctx context.Context, m *testing.M) (err error) {
	if postgres, err = localstack.StartPostgres(ctx); err != nil {
		return err
	}
	defer stopLast(&err, postgres.Stop)
	var databases [2]string
	for i := range databases {
		if databases[i], err = postgres.NewDatabase(ctx); err != nil {
			return err
		}
	}

	var servers [2]*localstack.Serve
	var roles *localstack.Roles
	var starts errgroup.Group
	for i, flags := range [][]string{nil, {"--database", databases[0]}} {
		starts.Go(func() (err error) {
			servers[i], err = localstack.StartServe(ctx, localstack.ServeOptions{Flags: flags, Env: patient})
			return err
		})
	}
	starts.Go(func() (err error) {
		roles, err = localstack.StartRoles(ctx, localstack.RolesOptions{Backends: 2, Database: databases[1], Env: patient})
		return err
	})
	err = starts.Wait()
	for _, server := range servers {
		if server != nil {
			defer stopLast(&err, server.Stop)
		}
	}
	if roles != nil {
		defer stopLast(&err, roles.Stop)
	}
	if err != nil {
		return err
	}
	embedded, onPostgres = served("sqlite", servers[0]), served("postgres", servers[1])
	split = splitInto(roles)
	m.Run()
	return nil
}

// stopLast fails the run unless a server exits cleanly on SIGTERM.
func stopLast(err *error, stop func() error) { *err = errors.Join(*err, stop()) }

func served(name string, server *localstack.Serve) deployment {
	return deployment{name: name, url: server.URL, Keys: server.Keys}
}

func splitInto(roles *localstack.Roles) deployment {
	return deployment{name: "split", url: roles.URL, Keys: roles.Keys, roles: roles}
}

// everywhere runs a scenario on each shared deployment.
func everywhere(t *testing.T, scenario func(*shop)) {
	t.Parallel()
	onEach(t, (*testing.T).Parallel, scenario)
}

// everywhereAlone is for a burst of thousands, and runs before the parallel tests.
// Beside them dynalite gets too little CPU to store it within the API's timeout.
func everywhereAlone(t *testing.T, scenario func(*shop)) { onEach(t, func(*testing.T) {}, scenario) }

func onEach(t *testing.T, schedule func(*testing.T), scenario func(*shop)) {
	for _, d := range []deployment{embedded, onPostgres, split} {
		t.Run(d.name, func(t *testing.T) {
			schedule(t)
			s := newShop(t, d)
			scenario(s)
			s.wantCleanAudit()
		})
	}
}

// startServe starts a server for one test alone.
func startServe(t *testing.T, flags ...string) *localstack.Serve {
	server := must(localstack.StartServe(t.Context(), localstack.ServeOptions{Flags: flags, Env: patient}))(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(server.LogTail())
		}
		check(t, server.Stop())
	})
	return server
}

// onOwnServers runs a scenario that would disturb others, on SQLite and on PostgreSQL.
func onOwnServers(t *testing.T, flags []string, scenario func(*shop, *localstack.Serve)) {
	t.Parallel()
	for _, name := range []string{"sqlite", "postgres"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var database []string
			if name == "postgres" {
				database = []string{"--database", must(postgres.NewDatabase(t.Context()))(t)}
			}
			server := startServe(t, append(database, flags...)...)
			s := newShop(t, served(name, server))
			scenario(s, server)
			s.wantCleanAudit()
		})
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must turns a call's error into the test's failure: must(call())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}
