package e2e

import (
	"testing"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
)

// e2e/chaos does this to `serve --database`.
func TestTheBackendAndAShopsProcedureFollowAFailover(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	pair := must(localstack.StartPostgresPair(ctx))(t)
	t.Cleanup(func() { check(t, pair.Stop()) })

	roles := must(localstack.StartRoles(ctx, localstack.RolesOptions{Database: must(pair.NewDatabase(ctx))(t), Endpoints: split.roles.Endpoints, Env: patient}))(t)
	t.Cleanup(func() { check(t, roles.Stop()) })
	inventory := newShop(t, splitInto(roles))
	sku := inventory.product(1)
	shopsOwn := must(pair.NewDatabase(ctx))(t)
	installProcedure(t, shopsOwn+"&target_session_attrs=read-write")
	procedure := newShop(t, served("procedure", startServe(t, "--database", shopsOwn, "--procedure", "add_to_cart")))

	// The old primary stays up and keeps its connections, as after a planned switch.
	check(t, pair.Primary.Set(ctx, "default_transaction_read_only", "on"))
	check(t, pair.Promote(ctx))
	for s, sku := range map[*shop]string{inventory: sku, procedure: "TEE"} {
		var result client.Result
		user := unique("user")
		carttest.Eventually(t, "a request is decided", func() bool {
			result, _ = s.api.Add(ctx, basket(user, sku, 1), client.Resume("k"))
			return result.Status.Final()
		})
		s.want("the request to "+s.name, result.Status, cart.Succeeded)
	}
}
