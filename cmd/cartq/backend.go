package main

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"cartq/pkg/backend"
	"cartq/pkg/cart"
)

// backendClientFlags are those of the roles that call the backend.
type backendClientFlags struct {
	backendKey
	BackendURL string `default:"http://127.0.0.1:8081" help:"Where \"cartq storedproc\" answers."`
}

func (f *backendClientFlags) connect(statuses statusFlags, log *slog.Logger) (*checkedBackend, error) {
	if err := f.BackendKey.require(backendKeyName); err != nil {
		return nil, err
	}
	client, err := backend.New(f.BackendURL, f.BackendKey.first())
	return &checkedBackend{client, statuses.StatusRetention, log, rate.Sometimes{Interval: time.Minute}}, err
}

// checkedBackend treats a backend as down if it forgets outcomes while this role still
// keeps their statuses. A request claimed for such a backend might never end.
type checkedBackend struct {
	*backend.Client
	statusRetention time.Duration
	log             *slog.Logger
	complain        rate.Sometimes
}

func (b *checkedBackend) State(ctx context.Context, skus []string) (cart.BackendState, error) {
	state, err := b.Client.State(ctx, skus)
	if outcomes := time.Duration(state.OutcomeRetentionMillis) * time.Millisecond; outcomes != 0 && outcomes < b.statusRetention.Truncate(time.Millisecond) {
		err = fmt.Errorf("the backend's --outcome-retention of %v must outlast this role's --status-retention of %v", outcomes, b.statusRetention)
		b.complain.Do(func() { b.log.Error("not using the backend", "error", err) })
		return cart.BackendState{}, err
	}
	return state, err
}
