package solo

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/schema"
)

// run acquires and keeps in the background, and sends how that ended.
func run(ctx context.Context, g *Guard, acquired bool) <-chan error {
	ended := make(chan error, 1)
	go func() {
		var err error
		if !acquired {
			err = g.Acquire(ctx)
		}
		if err == nil {
			err = g.Keep(ctx, func(ctx context.Context, work func(context.Context) error) error { return work(ctx) })
		}
		g.Release(context.WithoutCancel(ctx))
		ended <- err
	}()
	return ended
}

func TestOnlyOneProcessStays(t *testing.T) {
	acquire := func(t *testing.T, g *Guard) *Guard {
		if err := g.Acquire(t.Context()); err != nil {
			t.Fatal(err)
		}
		return g
	}
	wantRefused := func(t *testing.T, err error, naming string) {
		if !errors.Is(err, schema.ErrRefused) || !strings.Contains(err.Error(), naming) {
			t.Errorf("got %v", err)
		}
	}
	for name, test := range map[string]func(*testing.T, context.Context, cart.Documents) (stays <-chan error){
		"a second is refused": func(t *testing.T, ctx context.Context, docs cart.Documents) <-chan error {
			first := run(ctx, acquire(t, New(docs, "first")), true)
			wantRefused(t, <-run(ctx, New(docs, "second"), false), "(first)")
			return first
		},
		"of two that start together": func(t *testing.T, ctx context.Context, docs cart.Documents) <-chan error {
			a, b := run(ctx, New(docs, "a"), false), run(ctx, New(docs, "b"), false)
			select {
			case err := <-a:
				wantRefused(t, err, "(b)")
				return b
			case err := <-b:
				wantRefused(t, err, "(a)")
				return a
			}
		},
		"one takes a silent one's place, until that wakes": func(t *testing.T, ctx context.Context, docs cart.Documents) <-chan error {
			frozen := acquire(t, New(docs, "frozen"))
			second := run(ctx, acquire(t, New(docs, "second")), true)
			woken := run(ctx, frozen, true)
			wantRefused(t, <-second, "(frozen)")
			return woken
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, stop := context.WithTimeout(t.Context(), 10*silence)
				defer stop()
				if err := <-test(t, ctx, &carttest.MemoryDocuments{}); err != nil {
					t.Errorf("the other ended too: %v", err)
				}
			})
		})
	}
}
