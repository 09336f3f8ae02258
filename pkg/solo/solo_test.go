package solo

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/pkg/sqlite"
)

// run claims and keeps in the background, and sends how that ended.
func run(ctx context.Context, g *Guard, claimed bool) <-chan error {
	ended := make(chan error, 1)
	go func() {
		var err error
		if !claimed {
			err = g.Claim(ctx)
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
	claim := func(t *testing.T, g *Guard) *Guard {
		if err := g.Claim(t.Context()); err != nil {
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
			first := run(ctx, claim(t, New(docs, "first")), true)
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
			frozen := claim(t, New(docs, "frozen"))
			second := run(ctx, claim(t, New(docs, "second")), true)
			woken := run(ctx, frozen, true)
			wantRefused(t, <-second, "(frozen)")
			return woken
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				db, err := sqlite.Open(t.Context(), t.TempDir())
				if err != nil {
					t.Fatal(err)
				}
				defer db.Close()
				ctx, stop := context.WithTimeout(t.Context(), 10*silence)
				defer stop()
				if err := <-test(t, ctx, sqlite.NewDocuments(db)); err != nil {
					t.Errorf("the other ended too: %v", err)
				}
			})
		})
	}
}
