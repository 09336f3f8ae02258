package procedure

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

const (
	sqlServerVariable = "CARTQ_TEST_SQLSERVER"
	// mysqldVariable is the path of MySQL's server, which then takes MariaDB's place.
	mysqldVariable = "CARTQ_TEST_MYSQLD"
)

// server is one kind of database that the suite runs on.
type server struct {
	name string
	// heading is where docs/own-procedure.md has its example.
	heading     string
	newDatabase func(testing.TB) string
	// process is nil for a server that the tests did not start.
	process *localstack.Process
}

var servers []server

func TestMain(m *testing.M) {
	if err := runOnServers(m); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func runOnServers(m *testing.M) (err error) {
	postgres, err := localstack.StartPostgres(context.Background(), "deadlock_timeout=100ms")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, postgres.Stop()) }()
	mySQL, err := startMySQL(context.Background())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, mySQL.Stop()) }()
	servers = []server{
		{"postgres", "PostgreSQL", orFail(postgres.NewDatabase), postgres.Process},
		{"mysql", "MariaDB and MySQL", orFail(mySQL.NewDatabase), mySQL.Process},
	}
	if os.Getenv(sqlServerVariable) != "" {
		servers = append(servers, server{"sqlserver", "SQL Server", newSQLServerDatabase, nil})
	} else {
		fmt.Println("NOT RUN on SQL Server: " + sqlServerVariable + " is not set")
	}
	m.Run()
	return nil
}

func startMySQL(ctx context.Context) (*localstack.MySQL, error) {
	if mysqld := os.Getenv(mysqldVariable); mysqld != "" {
		return localstack.StartMySQL(ctx, mysqld)
	}
	return localstack.StartMariaDB(ctx)
}

func orFail(create func(context.Context) (string, error)) func(testing.TB) string {
	return func(t testing.TB) string {
		address, err := create(t.Context())
		check(t, err)
		return address
	}
}

func newSQLServerDatabase(t testing.TB) string {
	admin, name := open(t, os.Getenv(sqlServerVariable), "unused", slog.Default()), "cartq_"+rand.Text()
	_, err := admin.db.ExecContext(t.Context(), "CREATE DATABASE "+name)
	check(t, err)
	t.Cleanup(func() {
		_, err := admin.db.ExecContext(context.Background(),
			"ALTER DATABASE "+name+" SET SINGLE_USER WITH ROLLBACK IMMEDIATE; DROP DATABASE "+name)
		check(t, err)
	})
	address, err := url.Parse(os.Getenv(sqlServerVariable))
	check(t, err)
	query := address.Query()
	query.Set("database", name)
	address.RawQuery = query.Encode()
	return address.String()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, address, name string, log *slog.Logger) *Store {
	store, err := Open(t.Context(), address, name, log)
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	return store
}

// shop is a database with the manual's example in it, and the procedure unruly,
// which wraps the example and misbehaves as the user ID tells it to.
type shop struct {
	testing.TB
	*Store
	server  server
	address string
	logged  *lockedText
}

// onEveryServer runs test on a new shop per server, each with 10 units of A, B and C.
func onEveryServer(t *testing.T, test func(*shop)) {
	for _, server := range servers {
		t.Run(server.name, func(t *testing.T) {
			t.Parallel()
			test(newShop(t, server))
		})
	}
}

func newShop(t testing.TB, server server) *shop {
	s := newUnmigratedShop(t, server)
	check(t, s.Migrate(t.Context()))
	return s
}

func newUnmigratedShop(t testing.TB, server server) *shop {
	s := &shop{TB: t, server: server, address: server.newDatabase(t), logged: &lockedText{}}
	s.Store = s.backend("unruly")
	manual, err := os.ReadFile("../../docs/own-procedure.md")
	check(t, err)
	_, example, _ := strings.Cut(string(manual), "### "+server.heading)
	_, example, _ = strings.Cut(example, "```sql\n")
	example, _, _ = strings.Cut(example, "```")
	unruly, err := os.ReadFile("testdata/" + server.name + ".sql")
	check(t, err)
	for statement := range strings.SplitSeq(example+"\n"+string(unruly), "\n\n") {
		s.exec(statement)
	}
	s.exec("INSERT INTO shop_stock VALUES ('A', 10), ('B', 10), ('C', 10)")
	return s
}

// backend opens the shop's database as another instance would.
func (s *shop) backend(name string) *Store {
	return open(s, s.address, name, slog.New(slog.NewTextHandler(s.logged, nil)))
}

func (s *shop) exec(statement string) {
	s.Helper()
	_, err := s.db.ExecContext(s.Context(), statement)
	check(s, err)
}

func (s *shop) count(query string) (n int64) {
	s.Helper()
	check(s, s.db.QueryRowContext(s.Context(), query).Scan(&n))
	return n
}

func (s *shop) wantOutcomes(requests []cart.Request, want ...cart.Outcome) {
	s.Helper()
	got, err := s.Reserve(s.Context(), requests)
	check(s, err)
	if !slices.Equal(got, want) {
		s.Fatalf("got %+v, want %+v\n%s", got, want, s.logged)
	}
}

// wantHeld checks that exactly so many units left the stock and are in carts.
func (s *shop) wantHeld(sku string, want int64) {
	s.Helper()
	held := s.count("SELECT COALESCE(SUM(quantity), 0) FROM shop_cart WHERE sku = '" + sku + "'")
	if left := s.count("SELECT available FROM shop_stock WHERE sku = '" + sku + "'"); held != want || left != 10-want {
		s.Fatalf("%s has %d in carts and %d left, want %d and %d", sku, held, left, want, 10-want)
	}
}

func one(user, sku string, quantity int64) cart.Request {
	return carttest.Request(user, cart.Item{SKU: sku, Quantity: quantity})
}

func batch(requests ...cart.Request) []cart.Request { return requests }

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
