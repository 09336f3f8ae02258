package procedure

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/schema"
)

func TestBoard(t *testing.T) {
	for _, server := range servers {
		t.Run(server.name, func(t *testing.T) {
			s := newShop(t, server)
			carttest.Board(t, func(*testing.T) cart.Board {
				s.exec("DELETE FROM cartq_board")
				return s.Board()
			})
			check(t, s.Board().Put(t.Context(), cart.Document{Kind: "old", Key: "k", ExpiresAt: time.Now().Add(-time.Second)}))
			_, err := s.Board().List(t.Context(), "old")
			check(t, err)
			if s.count("SELECT count(*) FROM cartq_board WHERE kind = 'old'") != 0 {
				t.Error("an expired document is still stored")
			}
		})
	}
}

func TestMigrate(t *testing.T) {
	for _, server := range servers {
		t.Run(server.name, func(t *testing.T) {
			s := newUnmigratedShop(t, server)
			var instances errgroup.Group
			for range 6 {
				instance := s.backend("unruly")
				instances.Go(func() error { return instance.Migrate(t.Context()) })
			}
			check(t, instances.Wait())
			s.wantOutcomes(batch(one("u", "A", 1)), succeeded)

			for _, name := range []string{"missing", "elsewhere.unruly"} {
				if err := s.backend(name).Migrate(t.Context()); err == nil || !strings.Contains(err.Error(), "no procedure "+name) {
					t.Errorf("%s: got %v", name, err)
				}
			}
			s.exec("UPDATE cartq_procedure_version SET version_id = 999 WHERE version_id = 1")
			if err := s.Migrate(t.Context()); !errors.Is(err, schema.ErrNewer) {
				t.Errorf("a newer schema: got %v", err)
			}
		})
	}
}

func TestOpenRefusesBadSettingsWithoutShowingThePassword(t *testing.T) {
	for address, name := range map[string]string{
		"postgres://u:secret@127.0.0.1/shop":             "p(); DROP TABLE t",
		"oracle://u:secret@127.0.0.1/shop":               "p",
		"mysql://u:secret%zz@127.0.0.1/shop":             "p",
		"mysql://u:secret@127.0.0.1/":                    "p",
		"postgres://u:secret@127.0.0.1/shop?sslmode=odd": "p",
		"sqlserver://u:secret@127.0.0.1?encrypt=odd":     "p",
	} {
		if _, err := Open(t.Context(), address, name, slog.Default()); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestTrimForgetsOldOutcomesInBoundedSteps(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		recent := one("u", "A", 1)
		s.wantOutcomes(batch(recent), succeeded)
		for part := range 3 {
			rows := make([]string, trimRows/2)
			for i := range rows {
				rows[i] = fmt.Sprintf("('%d', %d, 1, 'failed')", part, i)
			}
			s.exec("INSERT INTO cartq_procedure_outcomes (id, nonce, accepted_at, reason) VALUES " + strings.Join(rows, ","))
		}
		for _, want := range []bool{true, false} {
			if more, err := s.TrimOutcomes(s.Context(), recent.AcceptedAt); err != nil || more != want {
				s.Fatalf("more is %v, want %v; error: %v", more, want, err)
			}
		}
		if left := s.count("SELECT count(*) FROM cartq_procedure_outcomes"); left != 1 {
			s.Errorf("%d outcomes are left, want the recent one", left)
		}
	})
}

func TestOnlyRefusalsThatHoldForEveryoneAreListed(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		before := time.Now()
		_, err := s.Reserve(s.Context(), batch(
			one("u", "A", 12), one("u", "B", 11), one("u", "B", 1), one("code 4", "C", 1), one("code 3", "D", 1), one("u", "E", 1)))
		check(s, err)
		listed := s.refusals.list([]string{"A", "B", "C", "D", "E", "F"}, before)
		if len(listed) != 2 || listed[0] != (cart.Availability{SKU: "A", Available: 11}) || listed[1].SKU != "C" || listed[1].OnSale(time.Now()) {
			s.Errorf("got %+v", listed)
		}
	})
}

func TestRefusalsLapseAndAreBounded(t *testing.T) {
	var memory refusals
	var answers []answer
	for i := range 2 * maxRefusals {
		answers = append(answers, answer{cart.Item{SKU: fmt.Sprint(i), Quantity: 1}, results["2"]})
	}
	start := time.Now()
	memory.note(answers, start)
	want := []cart.Availability{{SKU: "0", MayReturn: true}}
	if got := memory.list([]string{"0"}, start.Add(refusalLife/2)); !slices.Equal(got, want) || len(memory.bySKU) != maxRefusals {
		t.Errorf("got %+v among %d", got, len(memory.bySKU))
	}
	if got := memory.list([]string{"0"}, start.Add(time.Second)); len(got) != 0 {
		t.Errorf("a second later: %+v", got)
	}
	if memory.note(nil, start.Add(time.Second)); len(memory.bySKU) != 0 {
		t.Errorf("%d lapsed refusals are kept", len(memory.bySKU))
	}
}
