package peer

import (
	"context"
	_ "embed"
	"strconv"

	"github.com/valkey-io/valkey-go"

	"cartq/pkg/cart"
)

//go:embed script.lua
var scriptSource string

// script is peer B: one EVALSHA per request. Pipelined, requests that arrive
// together share a write to the server, and so an fsync.
type script struct {
	client valkey.Client
	lua    *valkey.Lua
}

func openScript(config Config) (*script, error) {
	client, err := valkey.NewClient(valkey.ClientOption{
		InitAddress:           []string{config.Store},
		ForceSingleClient:     true,
		DisableCache:          true,
		PipelineMultiplex:     -1, // one connection makes the largest batches
		DisableAutoPipelining: config.Kind == PooledScript,
	})
	return &script{client, valkey.NewLuaScript(scriptSource)}, err
}

func (s *script) stock(ctx context.Context, catalog Catalog) error {
	const fill = `for n = 0, ARGV[2] - 1 do redis.call('SET', 'stock:' .. ARGV[1] .. '-' .. n, ARGV[3]) end return 0`
	args := []string{catalog.Prefix, strconv.Itoa(catalog.Count), strconv.Itoa(catalog.Units)}
	return valkey.NewLuaScript(fill).Exec(ctx, s.client, nil, args).Error()
}

func (s *script) add(ctx context.Context, r *cart.Request) (string, error) {
	item := r.Items[0]
	keys := []string{"outcome:" + r.ID, "stock:" + item.SKU, "cart:" + r.UserID, "expiries"}
	args := []string{
		strconv.FormatInt(r.Fingerprint, 36),
		item.SKU,
		strconv.FormatInt(item.Quantity, 10),
		strconv.FormatInt(r.AcceptedAt.Add(cartHold).UnixMilli(), 10),
		strconv.Itoa(int(retention.Seconds())),
	}
	return s.lua.Exec(ctx, s.client, keys, args).ToString()
}
