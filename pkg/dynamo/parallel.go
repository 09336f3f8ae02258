package dynamo

import (
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// parallelCalls bounds the calls that one batch has in flight. At 5 ms a call
// that is four round trips for a full batch of conditional writes.
const parallelCalls = 128

// inParallel runs call(0) to call(n-1). After an error it starts no more, so
// that a table in trouble is not sent the rest of the batch.
func inParallel(n int, call func(i int) error) error {
	if n == 1 {
		return call(0)
	}
	var next atomic.Int64
	var group errgroup.Group
	// Few goroutines take many calls each: a new one would first have to grow
	// its stack to the depth of the SDK's middleware.
	for range min(n, parallelCalls) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := call(i); err != nil {
					next.Store(int64(n))
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// inChunks is inParallel over the chunks of a slice.
func inChunks[T any](all []T, size int, call func(chunk []T) error) error {
	return inParallel((len(all)+size-1)/size, func(i int) error { return call(all[i*size : min((i+1)*size, len(all))]) })
}
