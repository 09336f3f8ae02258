package cluster

import (
	"bytes"
	"context"
	"time"
)

// Heartbeat is one document that an instance keeps rewriting, and its view of those
// of the other instances. An instance is alive while its document keeps changing,
// so no two clocks are compared. It is not safe for concurrent use.
type Heartbeat[T any] struct {
	Kind     Kind[T]
	Instance string
	// Timeout is how long a document may stay the same before its writer counts as gone.
	Timeout time.Duration
	// Retention only tidies the store. It should outlast any difference between clocks.
	Retention time.Duration

	peers  map[string]Peer[T]
	failed bool // a call has failed since the peers were last read
}

// Peer is another instance's latest heartbeat.
type Peer[T any] struct {
	Stored[T]
	// Gone says that the document has stayed the same for the timeout.
	Gone bool
	// Changed says that it was seen to change. Until then it may be a dead instance's.
	Changed bool
	since   time.Time
}

// Beat writes this instance's document. The value must differ from the last one.
func (h *Heartbeat[T]) Beat(ctx context.Context, value T) error {
	err := h.Kind.Put(ctx, h.Instance, value, time.Now().Add(h.Retention))
	h.failed = h.failed || err != nil
	return err
}

// Peers reads the other instances' documents, by instance.
func (h *Heartbeat[T]) Peers(ctx context.Context) (map[string]Peer[T], error) {
	docs, err := h.Kind.List(ctx)
	if err != nil {
		h.failed = true
		return nil, err
	}
	now, peers := time.Now(), map[string]Peer[T]{}
	for _, doc := range docs {
		peer, known := h.peers[doc.Key]
		if !known || !bytes.Equal(peer.body, doc.body) {
			peer = Peer[T]{Stored: doc, Changed: known, since: now}
		} else if h.failed && !peer.Gone {
			peer.since = now // if the store was down, the peer could not write either
		}
		peer.Gone = now.Sub(peer.since) >= h.Timeout
		peers[doc.Key] = peer
	}
	delete(peers, h.Instance)
	h.peers, h.failed = peers, false
	return peers, nil
}
