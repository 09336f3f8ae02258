package inventory

import (
	"context"
	"time"

	"cartq/storedproc/capacity"
)

// queueTimeout bounds one use of a slot by the queue.
const queueTimeout = 10 * time.Second

// QueueSlots lets a queue that is in the backend's database share its cap.
type QueueSlots struct{ capacity *capacity.Controller }

// QueueSlots returns the backend's. It has none until Run has reached the database.
func (b *Backend) QueueSlots() QueueSlots { return QueueSlots{b.capacity} }

// Do waits for a slot until ctx ends, and then runs work with a context of its own.
func (s QueueSlots) Do(ctx context.Context, work func(context.Context) error) error {
	return s.capacity.Do(ctx, capacity.Queue, queueTimeout, work)
}

// HasShare reports whether this instance has any slot.
func (s QueueSlots) HasShare() bool { return s.capacity.HasShare() }
