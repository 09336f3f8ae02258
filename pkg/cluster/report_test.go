package cluster

import (
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

func TestWorkersReadOnlyWhatTheOldestOfThemDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cfg := t.Context(), Config{Documents: &carttest.MemoryDocuments{}}
		api, worker := New(cfg), New(cfg)
		NewBacklog(api, time.Minute)
		NewProgress(worker)
		after := func(d time.Duration, what string, want int) {
			t.Helper()
			time.Sleep(d)
			if got := api.WorkersRead(time.Now()); got != want {
				t.Errorf("%s: format %d, want %d", what, got, want)
			}
		}
		go func() { _ = api.Run(ctx) }()
		after(time.Second, "with no worker", 0)
		go func() { _ = worker.Run(ctx) }()
		after(time.Second, "with a new worker", cart.NewestRecordVersion)
		err := cfg.Documents.Put(ctx, cart.Document{Kind: "report", Key: "old", Body: []byte(carttest.ReleasedWorkerReport), ExpiresAt: time.Now().Add(time.Minute)})
		if err != nil {
			t.Fatal(err)
		}
		after(time.Second, "at a released worker's first report", cart.FirstRecordVersion)
		after(50*time.Second, "while it is silent", cart.FirstRecordVersion)
		after(10*time.Second, "a minute later", cart.NewestRecordVersion)
	})
}
