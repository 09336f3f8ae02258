package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
)

// startTwo starts two instances on one database, and returns a shop that calls each.
func startTwo(t *testing.T, env ...string) (a, b *shop) {
	in := must(localstack.StartInstances(t.Context(), localstack.InstancesOptions{
		Database: must(postgres.NewDatabase(t.Context()))(t), NoProxy: true, Env: append(env, patient...),
	}))(t)
	t.Cleanup(func() { check(t, in.Stop()) })
	return newShop(t, deployment{url: in.Processes[0].URL, Keys: in.Keys}), newShop(t, deployment{url: in.Processes[1].URL, Keys: in.Keys})
}

// wantRefused runs a server that must end by itself, with an error that has each of the causes.
func wantRefused(t *testing.T, args []string, causes ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, must(localstack.Binary())(t), append(args, "--listen", "127.0.0.1:0")...)
	cmd.Env = []string{"CARTQ_DATA=" + t.TempDir(), "CARTQ_BACKEND_KEY=" + rand.Text(), "TMPDIR=" + os.TempDir()}
	said, err := cmd.CombinedOutput()
	for _, cause := range causes {
		if err == nil || ctx.Err() != nil || !strings.Contains(string(said), cause) {
			t.Fatalf("cartq %s ended with %v, and did not say %q:\n%s", args[0], err, cause, said)
		}
	}
}

func TestTwoInstancesActAsOne(t *testing.T) {
	t.Parallel()
	// One slot each, which the queue and the inventory have to share.
	a, b := startTwo(t, "CARTQ_MAX_TRANSACTIONS=2")
	both := []*shop{a, b}

	sku := a.product(150)
	verdicts := a.together(400, func(i int) (string, error) {
		result, err := both[i%2].api.Add(a.Context(), basket(fmt.Sprint("user-", i/2), sku, 1), client.WithKey("click"))
		return verdict(result, err)
	})
	a.want("the verdicts on each key, sent to both", verdicts, map[string]int{"succeeded": 300, "sold_out": 100})
	b.wantStock(sku, client.Stock{OnHand: 150, Held: 150})

	must(a.api.Block(a.Context(), "bot", time.Hour, ""))(t)
	carttest.Eventually(t, "the other instance has the block", func() bool {
		_, err := b.api.Add(b.Context(), basket("bot", sku, 1))
		return client.Code(err) == "blocked"
	})
	a.wantCleanAudit()
}

func TestAHotProductGoesToTheFirstComersOnAnyInstance(t *testing.T) {
	t.Parallel()
	a, b := startTwo(t)
	both, sku := []*shop{a, b}, a.product(5)
	for _, s := range both {
		must(s.api.MarkHot(s.Context(), sku))(t)
		s.pause(cart.Hot)
	}
	var ids []string
	for i := range 10 {
		ids = append(ids, must(both[i%2].api.Submit(t.Context(), basket(unique("user"), sku, 1), 0))(t).ID)
	}
	a.pause()
	for i, id := range ids {
		// Asked of the instance that did not accept it.
		result := must(both[(i+1)%2].api.Request(t.Context(), id, 30*time.Second))(t)
		a.want(fmt.Sprint("request ", i), result.Status, map[bool]cart.Status{true: cart.Succeeded, false: cart.Rejected}[i < 5])
	}
}

func TestAnInstanceWithOtherKeysIsRefused(t *testing.T) {
	t.Parallel()
	database := must(postgres.NewDatabase(t.Context()))(t)
	first := startServe(t, "--database", database)
	wantRefused(t, []string{"serve", "--database", database, "--admin-key", first.AdminKey}, "the keys differ", "CARTQ_STOREFRONT_KEY")
}

func TestAPoolerIsUsedOnlyInSessionMode(t *testing.T) {
	t.Parallel()
	through := func(mode string) string {
		pooler := must(localstack.StartPgBouncer(t.Context(), postgres, "pool_mode="+mode))(t)
		t.Cleanup(func() { check(t, pooler.Stop()) })
		return pooler.Through(must(postgres.NewDatabase(t.Context()))(t))
	}
	shared := through("transaction")
	for _, args := range [][]string{{"serve"}, {"storedproc"}, {"serve", "--procedure", "add_to_cart"}} {
		wantRefused(t, append(args, "--database", shared), "PgBouncer", "pool_mode=session")
	}
	s := newShop(t, served("pooled", startServe(t, "--database", through("session"))))
	s.move(s.order(s.product(1), 1), client.Paid)
}
