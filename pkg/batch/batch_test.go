package batch_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/batch"
)

func TestBatchesWhatArrivesMeanwhileInOrderAndRefusesWhenFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batches [][]int
		b := batch.New(batch.Limits{Size: 3, Waiting: 5, InFlight: 1, Timeout: time.Minute}, func(_ context.Context, in []int) (out []int, _ error) {
			batches = append(batches, in)
			time.Sleep(time.Second)
			for _, n := range in {
				out = append(out, n*10)
			}
			return out, nil
		})
		var calls sync.WaitGroup
		for n := range 6 {
			calls.Go(func() {
				if got, err := b.Do(t.Context(), n); got != n*10 || err != nil {
					t.Errorf("Do(%d) = %d, %v", n, got, err)
				}
			})
			synctest.Wait()
		}
		if _, err := b.Do(t.Context(), 6); !errors.Is(err, batch.ErrFull) {
			t.Errorf("a call past the bound: %v, want ErrFull", err)
		}
		calls.Wait()
		if want := [][]int{{0}, {1, 2, 3}, {4, 5}}; !slices.EqualFunc(batches, want, slices.Equal) {
			t.Errorf("batches = %v, want %v", batches, want)
		}
	})
}

func TestOnlyTheTimeoutEndsABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan error)
		b := batch.New(batch.Limits{Size: 1, Waiting: 1, InFlight: 1, Timeout: time.Minute}, func(ctx context.Context, _ []int) ([]int, error) {
			<-ctx.Done()
			ended <- ctx.Err()
			return nil, ctx.Err()
		})
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := b.Do(ctx, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("the caller got %v, want its own cancellation", err)
		}
		if err := <-ended; !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the batch ended with %v, want its timeout", err)
		}
	})
}

func TestSpacingHoldsBackOnlyWhatFollowsClosely(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ms = time.Millisecond
		began := time.Now()
		b := batch.New(batch.Limits{Size: 8, Waiting: 100, InFlight: 4, Timeout: time.Second, Spacing: 10 * ms},
			func(_ context.Context, inputs []int) ([]time.Duration, error) {
				return slices.Repeat([]time.Duration{time.Since(began)}, len(inputs)), nil
			})
		var calls []batch.Call[int, time.Duration]
		for _, at := range []time.Duration{0, 3 * ms, 9 * ms, 11 * ms, 50 * ms} {
			time.Sleep(at - time.Since(began))
			calls = append(calls, b.Start(0))
		}
		var ranAt []time.Duration
		for _, call := range calls {
			at, _ := call.Wait(t.Context())
			ranAt = append(ranAt, at)
		}
		if want := []time.Duration{0, 10 * ms, 10 * ms, 20 * ms, 50 * ms}; !slices.Equal(ranAt, want) {
			t.Errorf("ran at %v, want %v", ranAt, want)
		}
	})
}
