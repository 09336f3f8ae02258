package procedure

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"cartq/pkg/cart"
)

const (
	// callTimeout is longer than two waits for a lock, which one contended row
	// can take, and short enough to leave the request's neighbours time.
	callTimeout = 3 * time.Second
	// maxGroupTime keeps a slow procedure from holding a whole group's locks.
	maxGroupTime = 100 * time.Millisecond
)

// results maps the procedure's result codes to outcomes.
var results = map[string]cart.Outcome{
	"0": {},
	"1": {Reason: cart.SoldOut},
	"2": {Reason: cart.SoldOut, MayReturn: true},
	"3": {Reason: cart.LimitExceeded},
	"4": {Reason: cart.NotOnSale},
	"5": {Reason: cart.UnknownSKU},
	"6": {Reason: cart.CartFull},
}

var (
	errSlowCall           = fmt.Errorf("it ran for over %s", callTimeout)
	errWrongResult        = errors.New("its result is not a known code")
	errTransactionControl = errors.New("it must not commit or roll back, or swallow a deadlock")
)

// culpritError says that one request brought down its whole transaction.
type culpritError struct {
	request *cart.Request
	cause   error
}

func (e *culpritError) Error() string { return e.cause.Error() }

// transaction is begun and ended by statements, as database/sql has no XA.
type transaction struct {
	*Store
	conn *sql.Conn
	// answers are shared with the API once they are committed.
	answers []answer
	// spoiled says that a call failed, and may have left the session changed.
	spoiled bool
}

// transact decides and commits the first requests of group, at least one. It
// then adds what the procedure said to committed.
func (s *Store) transact(ctx context.Context, group []cart.Request, committed *[]answer) (outcomes []cart.Outcome, err error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			hangUp(conn)
		}
		_ = conn.Close()
	}()
	tx := transaction{Store: s, conn: conn}
	begin, commit := s.dialect.transaction()
	if err := tx.exec(ctx, begin); err != nil {
		return nil, err
	}
	started := time.Now()
	for i := range group {
		outcome, err := tx.decide(ctx, &group[i])
		if err != nil {
			return nil, err
		}
		if outcomes = append(outcomes, outcome); tx.spoiled || time.Since(started) > maxGroupTime {
			break
		}
	}
	if err := tx.exec(ctx, commit); err != nil {
		if len(outcomes) == 1 && len(tx.answers) > 0 && s.dialect.classify(err) == fault {
			return nil, &culpritError{&group[0], err} // a deferred constraint or trigger
		}
		return nil, err
	}
	*committed = append(*committed, tx.answers...)
	return outcomes, nil
}

// decide stores Failed before it calls the procedure. That row makes a duplicate
// on another backend wait, and should a procedure contrive to commit, it is what
// gets committed: the request is then neither run again nor told that it succeeded.
func (tx *transaction) decide(ctx context.Context, request *cart.Request) (outcome cart.Outcome, err error) {
	inserted, err := rowsAffected(tx.conn.ExecContext(ctx, tx.dialect.insert,
		request.ID, request.Nonce, request.AcceptedAt.UnixMilli(), string(cart.Failed)))
	if err != nil {
		return outcome, err
	}
	if inserted == 0 {
		stored := tx.conn.QueryRowContext(ctx, tx.dialect.read, request.ID, request.Nonce)
		err = stored.Scan(&outcome.Reason, &outcome.SKU, &outcome.MayReturn)
		return outcome, err
	}
	// A raise's quantity is a new total, which the procedure would add in full.
	// Nor can the procedure give up what a request replaces.
	if len(request.Items) == 0 || request.LineRevision != 0 || len(request.Replaces) > 0 {
		return cart.Outcome{Reason: cart.Failed}, nil
	}
	if outcome, err = tx.reserve(ctx, request); err != nil {
		return outcome, err
	}
	return outcome, tx.exec(ctx, tx.dialect.record, string(outcome.Reason), outcome.SKU, outcome.MayReturn, request.ID, request.Nonce)
}

// reserve calls the procedure for each item, and undoes them all at the first refusal.
func (tx *transaction) reserve(ctx context.Context, request *cart.Request) (cart.Outcome, error) {
	if err := tx.exec(ctx, tx.dialect.savepoint); err != nil {
		return cart.Outcome{}, err
	}
	for _, item := range request.Items {
		outcome, err := tx.call(ctx, request.UserID, item)
		if err != nil {
			return cart.Outcome{Reason: cart.Failed, SKU: item.SKU}, tx.contain(ctx, request, fmt.Errorf("sku %q: %w", item.SKU, err))
		}
		tx.answers = append(tx.answers, answer{item, outcome})
		if outcome.Reason != "" {
			outcome.SKU = item.SKU
			return outcome, tx.exec(ctx, tx.dialect.undo)
		}
	}
	return cart.Outcome{}, nil
}

func (tx *transaction) call(ctx context.Context, userID string, item cart.Item) (cart.Outcome, error) {
	if err := tx.checkArguments(userID, item.SKU); err != nil {
		return cart.Outcome{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, errSlowCall)
	defer cancel()
	result, err := tx.dialect.call(ctx, tx.conn, tx.name, userID, item)
	if ctx.Err() != nil {
		return cart.Outcome{}, context.Cause(ctx)
	}
	outcome, known := results[result]
	if err == nil && !known {
		err = fmt.Errorf("%w: %.20q", errWrongResult, result)
	}
	return outcome, err
}

// contain undoes a request whose call failed. It returns nil if the failure is
// the request's own and the transaction has survived it.
func (tx *transaction) contain(ctx context.Context, request *cart.Request, cause error) error {
	if errors.Is(cause, errSlowCall) {
		return &culpritError{request, cause}
	}
	if !errors.Is(cause, errWrongResult) && !errors.Is(cause, errWouldBeCut) && tx.dialect.classify(cause) != fault {
		return cause
	}
	if err := tx.exec(ctx, tx.dialect.undo); err != nil {
		if tx.dialect.classify(err) == outage {
			return err
		}
		return &culpritError{request, fmt.Errorf("%w: %w", errTransactionControl, cause)}
	}
	tx.logFailure(request, cause)
	tx.spoiled = true
	return nil
}

func (tx *transaction) exec(ctx context.Context, statement string, args ...any) error {
	_, err := tx.conn.ExecContext(ctx, statement, args...)
	return err
}
