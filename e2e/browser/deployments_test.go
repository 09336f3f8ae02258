package browser_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/jackc/pgx/v5"

	"cartq/localstack"
	"cartq/pkg/client"
)

// tour does a little of everything that a deployment could break: a search, a change, history and a download.
func tour(p *page, admin *client.Client) {
	stock(p.t, admin, "MUG,Enamel Mug,14,50\n")
	hold(p.t, admin, "ada", "MUG", 1)
	order := must(admin.CreateOrder(p.t.Context(), client.Checkout{UserID: "ada"}))
	p.lookUp("enamel", "MUG")
	p.press(".results a")
	p.doubleClick(labelled("Set count MUG"), doubleClickGaps[0])
	p.typeKeys("48")
	p.confirm("48 on hand")
	p.see(".results", "Count on hand from 50 to 48")
	p.goTo("orders")
	if file := p.download(labelled("Download CSV of the orders"), "orders.csv"); !strings.Contains(file, order.ID) {
		p.t.Errorf("the file is %q", file)
	}
	p.see("#status.good", "All is well")
}

// seesTheDatabaseDown checks that the console says so, and that it shows no figure that has frozen.
func seesTheDatabaseDown(p *page) {
	p.goTo("live")
	p.see("#status.bad", "The database is down")
	p.see(tile("Backend load"), "–\ndatabase down")
	p.lose(".instances", "backend")
	p.photograph("console-database-down")
}

func TestConsoleOnSplitRoles(t *testing.T) {
	t.Parallel()
	roles := must(localstack.StartRoles(t.Context(), localstack.RolesOptions{APIs: 2, APIFlags: lowThresholds}))
	t.Cleanup(func() { _ = roles.Stop() })
	p := signedIn(t, roles.APIs[0].URL, roles.AdminKey)

	// Cookies ignore ports, so this is the same session on another instance.
	p.visit(roles.APIs[1].URL + "/console/")
	p.see(".instances", "2 API · 1 worker · 1 backend")
	watchDrillAndBlockItsBot(p, roles.APIs[0].URL, roles.AdminKey)
	tour(p, must(client.New(client.Config{URL: roles.URL, Key: roles.AdminKey})))

	must(kinesis.NewFromConfig(roles.Endpoints.Config()).PutRecord(t.Context(), &kinesis.PutRecordInput{
		StreamName: new(roles.Prefix + "-normal"), PartitionKey: new("any"), Data: []byte(markup),
	}))
	p.goTo("operations")
	p.see("td", "Unreadable")
	p.press("[aria-label^=Inspect]")
	p.see("dialog pre", markup)
	p.confirm("Discarded")
	p.see("#view", "Nothing is parked")

	check(t, roles.Postgres.Crash())
	seesTheDatabaseDown(p)
	roles.Backends[0].Kill()
	p.see("#status.bad", "The backend is not answering")
	p.see(".instances", "backend not answering")
}

func postgresDatabase(t *testing.T) (_ *localstack.Postgres, url string) {
	postgres := must(localstack.StartPostgres(t.Context()))
	t.Cleanup(func() { _ = postgres.Stop() })
	return postgres, must(postgres.NewDatabase(t.Context()))
}

func TestConsoleOnSeveralServers(t *testing.T) {
	t.Parallel()
	postgres, url := postgresDatabase(t)
	servers := must(localstack.StartInstances(t.Context(), localstack.InstancesOptions{Database: url}))
	t.Cleanup(func() { _ = servers.Stop() })
	p := signedIn(t, servers.URL, servers.AdminKey)
	p.see(".instances", "2 API · 2 workers · 2 backends")
	tour(p, must(client.New(client.Config{URL: servers.URL, Key: servers.AdminKey})))

	p.visit(servers.Processes[0].URL + "/console/")
	servers.Processes[1].Kill()
	p.see(".instances", "1 API · 1 worker · 1 backend")
	check(t, postgres.Freeze(t.Context())) // its connections stay open, and calls hang
	defer func() { _ = postgres.Crash() }()
	seesTheDatabaseDown(p)
}

func TestConsoleWithAShopsOwnProcedure(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	postgres, url := postgresDatabase(t)
	db := must(pgx.Connect(ctx, url))
	must(db.Exec(ctx, `CREATE PROCEDURE add_to_cart(u text, s text, q integer, INOUT result integer) LANGUAGE sql AS 'SELECT 0'`))
	check(t, db.Close(ctx))
	p, admin := console(t, "", "--database", url, "--procedure", "add_to_cart")
	request := hold(t, admin, "ada", "BOOT", 1)

	calmly := func(selector, text string) {
		t.Helper()
		p.see(selector, text)
		if trouble := p.text(".notice.bad"); trouble != "" {
			t.Errorf("the page reports: %s", trouble)
		}
	}
	p.press(".card > header .tools button")
	p.typeKeys("BOOT")
	p.confirm("BOOT is hot") // cartq cannot know the shop's SKUs
	calmly(`tr[data-key="BOOT"]`, "Not known")
	for _, name := range []string{"products", "orders"} {
		p.goTo(name)
		calmly("#view", "own procedure")
	}
	p.lookUp(request.ID, "Succeeded")
	calmly(".results", "ada")
	p.lookUp("BOOT", "own procedure")
	check(t, postgres.Crash())
	seesTheDatabaseDown(p)
}

func TestConsoleOverHTTPS(t *testing.T) {
	t.Parallel()
	// httptest has a certificate for loopback, and a client that trusts it.
	issuer := httptest.NewTLSServer(http.NotFoundHandler())
	defer issuer.Close()
	dir, pair := t.TempDir(), issuer.TLS.Certificates[0]
	both := filepath.Join(dir, "tls.pem")
	check(t, os.WriteFile(both, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})...), 0o600))

	const key = "the-admin-key-of-a-test"
	server := must(localstack.NewProcess("serve", dir, func(host, port string) *exec.Cmd {
		return exec.Command(must(localstack.Binary()), "serve", "--data", filepath.Join(dir, "data"), "--listen", host+":"+port,
			"--admin-key", key, "--tls-cert", both, "--tls-key", both)
	}))
	check(t, server.Launch())
	defer func() { _ = server.Stop() }()
	url := strings.Replace(server.URL, "http://", "https://", 1)
	admin := must(client.New(client.Config{URL: url, Key: key, Transport: issuer.Client().Transport}))
	for deadline := time.Now().Add(*patience); admin.Ready(t.Context()) != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("not ready over HTTPS:\n%s", server.LogTail())
		}
	}
	tour(signedIn(t, url, key), admin)
}
