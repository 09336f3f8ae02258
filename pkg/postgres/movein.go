package postgres

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"cartq/pkg/cart"
)

// moveRows is how many status items move in one statement.
const moveRows = 2000

// Folder is the data folder of a `serve --database` that kept its statuses there.
type Folder interface {
	// EachStatusItem hands over the status items that were accepted since a time,
	// newest first. One that is not final comes with its whole request.
	EachStatusItem(ctx context.Context, since time.Time, use func(cart.StatusItem, cart.Request) error) error
}

// Moved counts a folder's status items.
type Moved struct {
	StatusItems, Undecided int
	// Clashes are those whose key has another request here already, which stays.
	Clashes int
}

// uncapped is the Slots of start-up, when the instance has no share yet.
type uncapped struct{}

func (uncapped) HasShare() bool { return true }

func (uncapped) Do(ctx context.Context, work func(context.Context) error) error { return work(ctx) }

// MoveIn copies a folder's status items and the given documents, and queues its
// undecided requests. It replaces nothing, so it may be cut short and repeated,
// and several instances may each move a folder in at once.
func MoveIn(ctx context.Context, db *DB, folder Folder, docs []cart.Document, retention time.Duration) (moved Moved, err error) {
	s := NewStore(db, Config{Slots: uncapped{}})
	var items []cart.StatusItem
	var undecided []cart.Request
	err = folder.EachStatusItem(ctx, time.Now().Add(-retention), func(item cart.StatusItem, request cart.Request) error {
		if !item.Status.Final() {
			undecided = append(undecided, request)
		}
		if items = append(items, item); len(items) < moveRows {
			return nil
		}
		defer func() { items = items[:0] }()
		return s.moveStatusItems(ctx, items, &moved)
	})
	if err == nil {
		err = s.moveStatusItems(ctx, items, &moved)
	}
	if err == nil {
		moved.Undecided, err = len(undecided), s.moveRequests(ctx, undecided)
	}
	for i := 0; i < len(docs) && err == nil; i++ {
		err = s.moveDocument(ctx, docs[i])
	}
	return moved, err
}

func (s *Store) moveStatusItems(ctx context.Context, items []cart.StatusItem, moved *Moved) error {
	inserted, err := s.insert(ctx, items, nil, nil)
	if err != nil {
		return err
	}
	stored, err := s.storedAfter(ctx, items, inserted)
	for i := range stored {
		if moved.StatusItems++; stored[i].Exists() && stored[i].Nonce != items[i].Nonce {
			moved.Clashes++
		}
	}
	return err
}

func (s *Store) moveRequests(ctx context.Context, undecided []cart.Request) error {
	slices.Reverse(undecided) // so that those of one millisecond keep their order
	slices.SortStableFunc(undecided, func(a, b cart.Request) int { return a.AcceptedAt.Compare(b.AcceptedAt) })
	for _, lane := range cart.Lanes {
		inLane := slices.DeleteFunc(slices.Clone(undecided), func(r cart.Request) bool { return r.Lane != lane })
		for requests := range slices.Chunk(inLane, cart.MaxBatchRequests) {
			if err := s.Publish(ctx, lane, requests); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) moveDocument(ctx context.Context, doc cart.Document) error {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", doc.Kind, doc.Key, doc.Body))
	_, err := s.exec(ctx, `WITH first_time AS (INSERT INTO cartq_moved_documents VALUES ($1) ON CONFLICT DO NOTHING RETURNING 1)
		INSERT INTO cartq_board SELECT $2, $3, $4, $5 FROM first_time ON CONFLICT DO NOTHING`,
		digest[:], doc.Kind, doc.Key, doc.Body, millis(doc.ExpiresAt))
	return err
}
