package peer

import (
	"context"
	_ "embed"

	"github.com/jackc/pgx/v5/pgxpool"

	"cartq/pkg/cart"
)

//go:embed procedure.sql
var schema string

// procedure is peer A: one prepared statement and one round trip per request.
type procedure struct{ pool *pgxpool.Pool }

func openProcedure(ctx context.Context, config Config) (*procedure, error) {
	poolConfig, err := pgxpool.ParseConfig(config.Store)
	if err != nil {
		return nil, err
	}
	poolConfig.MinConns, poolConfig.MaxConns = int32(config.PoolSize), int32(config.PoolSize)
	pool, err := pgxpool.NewWithConfig(ctx, poolConfig)
	if err != nil {
		return nil, err
	}
	_, err = pool.Exec(ctx, schema)
	return &procedure{pool}, err
}

func (p *procedure) stock(ctx context.Context, catalog Catalog) error {
	_, err := p.pool.Exec(ctx, `INSERT INTO products SELECT $1 || '-' || n, 19.90, $2 FROM generate_series(0, $3 - 1) n`,
		catalog.Prefix, catalog.Units, catalog.Count)
	if err != nil {
		return err
	}
	// The load's after-effects must not fall into a timed run.
	if _, err = p.pool.Exec(ctx, `VACUUM products`); err != nil {
		return err
	}
	_, err = p.pool.Exec(ctx, `CHECKPOINT`)
	return err
}

func (p *procedure) add(ctx context.Context, r *cart.Request) (outcome string, err error) {
	err = p.pool.QueryRow(ctx, `SELECT add_to_cart($1, $2, $3, $4, $5, $6)`,
		r.ID, r.Fingerprint, r.UserID, r.Items[0].SKU, r.Items[0].Quantity, cartHold).Scan(&outcome)
	return outcome, err
}
