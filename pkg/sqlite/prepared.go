package sqlite

import (
	"context"
	"database/sql"
	"sync"
)

// preparing is a pool that keeps each query prepared. Closing the pool closes them.
type preparing struct {
	*sql.DB
	statements sync.Map // *sql.Stmt by text
}

func (p *preparing) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, known := p.statements.Load(query)
	if !known {
		fresh, err := p.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		if statement, known = p.statements.LoadOrStore(query, fresh); known {
			_ = fresh.Close() // another call was quicker
		}
	}
	return statement.(*sql.Stmt).QueryContext(ctx, args...)
}
