package primary

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"cartq/pkg/schema"
)

// poolerRounds makes it unlikely that a pool's other clients hide the sharing by chance.
const poolerRounds = 8

var errSharedSessions = fmt.Errorf("%w: its URL leads to a pooler, such as PgBouncer, in transaction or statement mode. "+
	"cartq keeps settings, locks and prepared statements in its sessions, which the pool's other clients would get. "+
	"Connect directly, or set pool_mode=session for this database", schema.ErrRefused)

// checkPooler fails if a pooler lends one server session to several clients. It
// asks on two connections which process serves them, and changes nothing there.
// A pooler that reuses the latest session gives both the same, and one that
// rotates sessions gives a connection several.
func (c *Connector) checkPooler(ctx context.Context, conn *pgx.Conn) error {
	address := conn.PgConn().Conn().RemoteAddr().String()
	if _, checked := c.poolers.Load(address); checked {
		return nil
	}
	other, err := pgx.ConnectConfig(ctx, conn.Config())
	if err != nil {
		return err
	}
	defer other.Close(ctx)
	clientOf := map[uint32]*pgx.Conn{}
	for range poolerRounds {
		for _, client := range []*pgx.Conn{conn, conn, other} {
			var pid uint32
			if err := client.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid); err != nil {
				return err
			}
			earlier := clientOf[pid]
			if clientOf[pid] = client; earlier != nil && earlier != client || len(clientOf) > 2 {
				return errSharedSessions
			}
		}
	}
	c.poolers.Store(address, true)
	return nil
}
