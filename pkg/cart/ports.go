package cart

import (
	"context"
	"time"
)

// Statuses keeps one status item per request ID, for a retention set on the adapter.
//
// Calls answer one status item per input, in order; an input may repeat. With an
// error the answer may still be partly filled: an item that Exists is as stored,
// and for the others the write may or may not have happened.
type Statuses interface {
	// Create stores each request as IsQueuing unless its ID has a status item, and
	// returns what is stored. The request is new if the nonces match. It may queue them too: see JustQueued.
	Create(ctx context.Context, requests []Request) ([]StatusItem, error)
	// Get reads the latest status items, never volatile ones. An unknown ID gives
	// the zero StatusItem.
	Get(ctx context.Context, ids []string) ([]StatusItem, error)
	// UpdateIfQueuing writes each item (Claimed or Expired) if the stored one has
	// the same nonce and is still IsQueuing. It returns what is stored afterwards.
	UpdateIfQueuing(ctx context.Context, items []StatusItem) ([]StatusItem, error)
	// Finish writes Decided status items without a condition.
	Finish(ctx context.Context, items []StatusItem) error
	// BySource lists some of a source's recent requests, newest first. It may
	// lag, and may thin out a very busy source.
	BySource(ctx context.Context, source string, limit int) ([]StatusItem, error)
}

// NormalRun is how many consecutive requests of one Publish to the normal lane go to
// the same shard. It spreads a large batch over them.
const NormalRun = 64

// Publisher is the API's end of the queue.
type Publisher interface {
	// Publish queues requests of one lane. After an error some may be queued.
	Publish(ctx context.Context, lane Lane, requests []Request) error
}

// Consumer is the worker's end of the queue.
type Consumer interface {
	// Consume hands over deliveries until ctx ends, one at a time per shard and
	// at least once. The queue moves past a delivery only when handle returns
	// nil; handle retries by itself, and fails only when its context ends.
	// It must not keep the delivery's Requests.
	Consume(ctx context.Context, handle func(context.Context, Delivery) error) error
}

// Delivery is the next stretch of one shard, in order.
type Delivery struct {
	Lane     Lane
	Shard    string
	Requests []Request
	// Unreadable holds the records that DecodeRecord refused.
	Unreadable []Unreadable
}

// Unreadable is a record that this release cannot process.
type Unreadable struct {
	Sequence string
	Data     []byte
	Cause    string
}

// Documents holds the small documents that instances share.
type Documents interface {
	// Put stores a document, replacing the one with its kind and key.
	Put(ctx context.Context, doc Document) error
	// Delete removes a document, if it is there.
	Delete(ctx context.Context, kind, key string) error
	// List returns a kind's unexpired documents, in no given order.
	List(ctx context.Context, kind string) ([]Document, error)
}

// ReportKind is the one kind that List may give as it was a moment ago. Each API reads
// every report twice a second, and on DynamoDB such a read costs half.
const ReportKind = "report"

// MaxDocumentBytes keeps a document's body inside one DynamoDB item.
const MaxDocumentBytes = 380 << 10

// Document is one entry in Documents.
type Document struct {
	Kind, Key string
	Body      []byte
	// ExpiresAt is zero for a document that stays until it is deleted.
	ExpiresAt time.Time
}
