package peer

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"cartq/pkg/cart"
)

// recipe is peer E: a lightweight transaction on the stock's row per request, and then
// the cart's row. Unlike the others it keeps no outcome, so a retry would take a second unit.
type recipe struct{ session *gocql.Session }

func openRecipe(ctx context.Context, config Config) (*recipe, error) {
	address, err := url.Parse(config.Store)
	if err != nil {
		return nil, err
	}
	password, _ := address.User.Password()
	cluster := gocql.NewCluster(address.Host)
	cluster.Authenticator = gocql.PasswordAuthenticator{Username: address.User.Username(), Password: password}
	cluster.Keyspace, cluster.ProtoVersion = strings.TrimPrefix(address.Path, "/"), 4
	cluster.Consistency, cluster.SerialConsistency = gocql.LocalQuorum, gocql.LocalSerial
	// Waiting to send statements together would only slow a chain of single ones.
	cluster.WriteCoalesceWaitTime = 0
	session, err := cluster.CreateSession()
	if err != nil {
		return nil, err
	}
	return &recipe{session}, errors.Join(
		session.Query(`CREATE TABLE stock (sku text PRIMARY KEY, available bigint, version bigint)`).ExecContext(ctx),
		session.Query(`CREATE TABLE carts (user_id text, request_id text, sku text, quantity bigint, expires_at timestamp,
			PRIMARY KEY (user_id, request_id))`).ExecContext(ctx))
}

func (p *recipe) stock(ctx context.Context, catalog Catalog) (err error) {
	for n := 0; n < catalog.Count && err == nil; n++ {
		err = p.session.Query(`INSERT INTO stock (sku, available, version) VALUES (?, ?, 0) IF NOT EXISTS`, catalog.SKU(n), catalog.Units).ExecContext(ctx)
	}
	return err
}

func (p *recipe) add(ctx context.Context, r *cart.Request) (string, error) {
	item := r.Items[0]
	for applied := false; !applied; {
		var available, version int64
		err := p.session.Query(`SELECT available, version FROM stock WHERE sku = ?`, item.SKU).ScanContext(ctx, &available, &version)
		if err == nil && available < item.Quantity {
			return string(cart.SoldOut), nil
		}
		if err == nil {
			applied, err = p.session.Query(`UPDATE stock SET available = ?, version = ? WHERE sku = ? IF version = ?`,
				available-item.Quantity, version+1, item.SKU, version).ScanCASContext(ctx, &version)
		}
		if err != nil {
			return "", err
		}
	}
	return succeeded, p.session.Query(`INSERT INTO carts (user_id, request_id, sku, quantity, expires_at) VALUES (?, ?, ?, ?, ?)`,
		r.UserID, r.ID, item.SKU, item.Quantity, time.Now().Add(cartHold)).ExecContext(ctx)
}
