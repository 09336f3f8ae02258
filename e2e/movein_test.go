package e2e

import (
	"compress/gzip"
	"crypto/rand"
	"database/sql"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// The first release's `serve --database` wrote this data folder and this database,
// and was then killed. Each of its users sent one request with the key "k", and is
// named for how far that came. The hot lane was left paused.
const releasedServe = "testdata/serve-database-ba08921"

func releasedFolder(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"cartq.db", "cartq.db-wal"} {
		packed := must(os.Open(filepath.Join(releasedServe, name+".gz")))(t)
		defer packed.Close()
		check(t, os.WriteFile(filepath.Join(dir, name), must(io.ReadAll(must(gzip.NewReader(packed))(t)))(t), 0o600))
	}
	return dir
}

func TestAReleasedServeMovesItsFolderIntoPostgreSQL(t *testing.T) {
	t.Parallel()
	ctx, database := t.Context(), must(postgres.NewDatabase(t.Context()))(t)
	db := must(sql.Open("pgx", database))(t)
	must(db.ExecContext(ctx, string(must(os.ReadFile(filepath.Join(releasedServe, "database.sql")))(t))))(t)
	check(t, db.Close())

	const forever, key = "800000h", "the-key-of-every-instance" // as the data gets older
	flags := []string{"--database", database, "--admin-key", key, "--storefront-key", rand.Text(), "--status-retention", forever, "--outcome-retention", forever}
	start := func(data string) (*shop, error) {
		server, err := localstack.StartServe(ctx, localstack.ServeOptions{Data: data, Flags: flags, Env: patient})
		if err != nil {
			return nil, err
		}
		t.Cleanup(func() { check(t, server.Stop()) })
		return newShop(t, deployment{url: server.URL, Keys: localstack.Keys{AdminKey: key}}), nil
	}
	var starts errgroup.Group
	for range 2 {
		data := releasedFolder(t)
		starts.Go(func() error { _, err := start(data); return err })
	}
	check(t, starts.Wait())

	s := must(start(t.TempDir()))(t)
	s.pause()
	retry := func(user, sku string, quantity int64) client.Result {
		result := must(s.api.Add(ctx, basket(user, sku, quantity), client.Resume("k")))(t)
		if !result.AcceptedAt.Before(time.Date(2027, 1, 2, 12, 1, 26, 0, time.UTC)) || result.AcceptedAt.Year() != 2027 {
			t.Errorf("the request of %s was accepted anew: %+v", user, result)
		}
		return result
	}
	s.want("the one that succeeded", retry("succeeded", "TEE", 1).Status, cart.Succeeded)
	s.want("the one that was rejected", retry("rejected", "NOPE", 1).Reason, cart.UnknownSKU)
	s.want("the one that timed out", retry("timed-out", "CAP", 1).Status, cart.TimedOut)
	s.want("the one that was claimed", retry("claimed", "TEE", 2).Status, cart.Succeeded)
	s.wantCart("claimed", map[string]int64{"TEE": 2})
	// It has timed out, unless the clock is within its deadline.
	s.want("the one that was queued is final", retry("queued", "CAP", 1).Status.Final(), true)
	s.want("the hot product", must(client.Collect(s.api.HotProducts(ctx)))(t)[0].SKU, "CAP")
	s.want("the block's reason", must(client.Collect(s.api.Blocks(ctx)))(t)[0].Reason, "scripted")

	check(t, s.api.Unblock(ctx, "bot"))
	late := must(start(releasedFolder(t)))(t)
	s.want("blocks after another copy of the folder came", len(must(client.Collect(late.api.Blocks(ctx)))(t)), 0)
	s.wantCleanAudit()
}
