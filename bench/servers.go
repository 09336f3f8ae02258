package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"cartq/bench/peer"
	"cartq/localstack"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// server is a deployment of cartq, or a peer.
type server struct {
	name, note string
	url, key   string
	sender     *drill.Sender
	// connections is how many its closed loop uses.
	connections int
	// visit, if set, is what a shopper does in place of one call by sender.
	visit func(ctx context.Context, sku string) drill.Outcome

	// The rest is cartq's only.
	api       *client.Client
	processes []*localstack.Process // the one that answers first
	second    *drill.Sender         // to a second instance, if there is one
	backend   *server               // of the split roles only
	database  string                // empty on SQLite
}

// senderOf deals requests out over the instances.
func (s *server) senderOf(request int) *drill.Sender {
	if s.second != nil && request%2 == 1 {
		return s.second
	}
	return s.sender
}

// deployment is one way to run cartq. Its settings are variables, as each role
// then takes the ones that it knows.
type deployment struct {
	name  string
	start func(r *run, settings ...string) *server
}

var (
	serveSQLite = deployment{"`serve`", func(r *run, settings ...string) *server {
		return r.serve(localstack.ServeOptions{Env: settings})
	}}
	servePostgres = deployment{"`serve` on PostgreSQL", func(r *run, settings ...string) *server {
		database := r.postgres()
		s := r.serve(localstack.ServeOptions{Env: append(settings, "CARTQ_DATABASE="+database)})
		s.database = database
		return s
	}}
	splitRoles = deployment{"Split roles", func(r *run, settings ...string) *server {
		return r.split(localstack.RolesOptions{Env: settings})
	}}
)

func (r *run) serve(options localstack.ServeOptions) *server {
	serve := must(localstack.StartServe(r.ctx, options))
	r.atEnd(serve.Stop)
	return r.cartq(serve.AdminKey, serve.Process)
}

func (r *run) split(options localstack.RolesOptions) *server {
	options.Database = r.postgres()
	roles := must(localstack.StartRoles(r.ctx, options))
	r.atEnd(roles.Stop)
	s := r.cartq(roles.AdminKey, roles.Processes()...)
	s.backend = r.connect("the backend", roles.Backends[0].URL, roles.BackendKey)
	s.database, s.connections = roles.Database, splitConnections
	return s
}

// postgres starts a server, and returns the URL of an empty database. Its memory
// and log are sized so that a run neither evicts pages nor forces a checkpoint.
func (r *run) postgres(settings ...string) string {
	postgres := must(localstack.StartPostgres(r.ctx, append(settings, "shared_buffers=1GB", "min_wal_size=1GB", "max_wal_size=8GB")...))
	r.atEnd(postgres.Stop)
	return must(postgres.NewDatabase(r.ctx))
}

// agedPostgres is postgres as it is after some use: its buffers have been touched,
// and its log recycles files where a new one would fill each with zeros first.
func (r *run) agedPostgres() string {
	url := r.postgres()
	conn := must(pgx.Connect(r.ctx, url))
	defer conn.Close(r.ctx)
	for _, statement := range []string{
		fmt.Sprintf("CREATE TABLE filler AS SELECT repeat('x', 1000) LIMIT 0; INSERT INTO filler SELECT repeat('x', 1000) FROM generate_series(1, %d)", r.size(500_000)),
		"DROP TABLE filler", "CHECKPOINT",
	} {
		must(conn.Exec(r.ctx, statement))
	}
	return url
}

func (r *run) cartq(key string, processes ...*localstack.Process) *server {
	s := r.connect("cartq", processes[0].URL, key)
	s.processes = processes
	s.api = must(client.New(client.Config{URL: s.url, Key: key, Attempts: 1}))
	r.atEnd(func() error { s.api.Close(); return nil })
	return s
}

func (r *run) connect(name, url, key string) *server {
	s := &server{name: name, url: url, key: key, connections: connections, sender: must(drill.NewSender(url, key, nil))}
	r.atEnd(func() error { s.sender.Close(); return nil })
	return s
}

// stock puts a catalogue on sale on each server.
func (r *run) stock(catalog peer.Catalog, servers ...*server) {
	for _, s := range servers {
		if s.api == nil {
			r.call(s, http.MethodPut, "/catalog", string(must(json.Marshal(catalog))))
		} else {
			must(s.api.Import(r.ctx, bytes.NewReader(catalogCSV(catalog)), client.ImportOptions{}))
		}
	}
}

func catalogCSV(catalog peer.Catalog) []byte {
	csv := []byte("sku,name,unit_price,on_hand\n")
	for n := range catalog.Count {
		csv = fmt.Appendf(csv, "%s,Organic cotton crew neck T-shirt %d,19.90,%d\n", catalog.SKU(n), n, catalog.Units)
	}
	return csv
}

// audit aborts unless cartq's stock adds up.
func (r *run) audit(s *server) {
	if s.api != nil {
		report := must(s.api.Audit(r.ctx))
		require(report.OK, "the audit is not clean: %q", report.Problems)
	}
}

func (r *run) held(s *server, sku string) int {
	return int(must(s.api.Product(r.ctx, sku)).Stock.Held)
}

// call makes a call that the Go client does not have, and aborts unless it succeeds.
func (r *run) call(s *server, method, path, body string) {
	r.fetch(plainClient, method, s.url+path, body, http.Header{"Authorization": {"Bearer " + s.key}})
}

var plainClient = &http.Client{Timeout: 5 * time.Minute}

func (r *run) fetch(via *http.Client, method, url, body string, header http.Header) []byte {
	request := must(http.NewRequestWithContext(r.ctx, method, url, strings.NewReader(body)))
	request.Header = header
	response, err := via.Do(request)
	check(err)
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))
	require(response.StatusCode < http.StatusMultipleChoices, "%s %s: %s: %.300s", method, url, response.Status, answer)
	return answer
}
