//go:build cassandra

package e2e

import (
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
)

func newKeyspace(t *testing.T) string {
	node := must(localstack.TestCassandra(t.Context()))(t)
	t.Cleanup(func() { check(t, node.Stop()) })
	return must(node.NewDatabase(t.Context()))(t)
}

func TestRealBasketsGetTheirExpectedResultsOnCassandra(t *testing.T) {
	samples := retailSamples(t)
	newShop(t, served("cassandra", startServe(t, "--database", newKeyspace(t)))).replay(samples, 30*time.Second)
}

func TestOneServeRunsOnCassandraAndASecondIsRefused(t *testing.T) {
	database := newKeyspace(t)
	server := startServe(t, "--database", database)
	s := newShop(t, served("cassandra", server))
	sku := s.product(1)
	won := must(s.api.Add(s.Context(), basket("ann", sku, 1), client.WithKey("click")))(s)
	s.want("the first request", won.Status, cart.Succeeded)
	wantRefused(t, []string{"serve", "--database", database}, "another `cartq serve`", "reserve twice")

	server.Kill()
	check(t, server.Start(t.Context()))
	s.want("its retry after a kill", must(s.api.Add(s.Context(), basket("ann", sku, 1), client.WithKey("click")))(s).ID, won.ID)
	s.wantStock(sku, client.Stock{OnHand: 1, Held: 1})
	s.wantCleanAudit()
}

func TestTheRolesSellEachUnitOnceOnCassandra(t *testing.T) {
	roles := must(localstack.StartRoles(t.Context(), localstack.RolesOptions{
		Endpoints: split.roles.Endpoints, Backends: 2, Env: patient,
		Database: strings.Replace(newKeyspace(t), "cassandra://", "scylla://", 1),
	}))(t)
	t.Cleanup(func() { check(t, roles.Stop()) })
	s := newShop(t, splitInto(roles))
	sku := s.product(150)
	verdicts := s.together(200, func(int) (string, error) { return verdict(s.api.Add(s.Context(), basket(unique("user"), sku, 1))) })
	s.want("the verdicts", verdicts, map[string]int{"succeeded": 150, "sold_out": 50})
	s.wantStock(sku, client.Stock{OnHand: 150, Held: 150})
	s.wantCleanAudit()
}

func TestSetupSaysWhatIsWrongWithCassandra(t *testing.T) {
	address := must(url.Parse(newKeyspace(t)))(t)
	setup := func(wanted string) {
		said, err := exec.CommandContext(t.Context(), must(localstack.Binary())(t), "setup", "--schema-only", "--database", address.String()).CombinedOutput()
		if password, _ := address.User.Password(); err == nil || !strings.Contains(string(said), wanted) || strings.Contains(string(said), password) {
			t.Errorf("setup ended with %v, and should say %q without the password:\n%s", err, wanted, said)
		}
	}
	address.Path = "/nowhere"
	setup("CREATE KEYSPACE nowhere")
	address.User = url.UserPassword(address.User.Username(), "not-the-right-one")
	setup("incorrect")
}
