package procedure

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/schema"
)

func TestDocuments(t *testing.T) {
	for _, server := range servers {
		t.Run(server.name, func(t *testing.T) {
			s := newShop(t, server)
			carttest.Documents(t, func(*testing.T) cart.Documents {
				s.exec("DELETE FROM cartq_board")
				return s.Documents()
			})
			check(t, s.Documents().Put(t.Context(), cart.Document{Kind: "old", Key: "k", ExpiresAt: time.Now().Add(-time.Second)}))
			_, err := s.Documents().List(t.Context(), "old")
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

func TestRefusalsThatHoldForEveryoneAreListedOnEveryBackend(t *testing.T) {
	onEveryServer(t, func(s *shop) {
		other, later := s.backend(s.name), time.Now().Add(time.Hour)
		list := func() []cart.Availability {
			listed, err := other.Availability(s.Context(), []string{"A", "B", "C", "D", "E", "F"})
			check(s, err)
			return slices.SortedFunc(slices.Values(listed), func(a, b cart.Availability) int { return strings.Compare(a.SKU, b.SKU) })
		}
		var answers []answer
		for _, request := range batch(one("u", "A", 12), one("u", "B", 11), one("u", "B", 1), one("code 4", "C", 1), one("code 3", "D", 1)) {
			_, err := s.transact(s.Context(), batch(request), &answers)
			check(s, err)
		}
		// Noted as of later, so that they do not lapse under a slow test.
		check(s, s.noteRefusals(s.Context(), answers, later))
		if listed := list(); len(listed) != 2 || listed[0] != (cart.Availability{SKU: "A", Available: 11}) || listed[1].SKU != "C" || listed[1].OnSale(later) {
			s.Errorf("got %+v", listed)
		}
		s.wantOutcomes(batch(one("u", "A", 1)), cart.Outcome{})
		check(s, s.noteRefusals(s.Context(), answers[3:], time.Now().Add(-time.Second)))
		if listed := list(); len(listed) != 0 {
			s.Errorf("after a success and a lapse: %+v", listed)
		}

		answers = nil
		for i := range 2 * maxRefusals {
			answers = append(answers, answer{cart.Item{SKU: fmt.Sprint(i), Quantity: 1}, results["2"]})
		}
		check(s, s.noteRefusals(s.Context(), answers, later))
		if kept := s.count("SELECT count(*) FROM cartq_board"); kept != maxRefusals {
			s.Errorf("%d refusals are kept", kept)
		}
	})
}

func TestAStatementsOwnLimitsAreItsRequestsFault(t *testing.T) {
	for code, want := range map[string]trouble{"57014": fault, "53400": fault, "XX000": fault, "57P01": outage, "53100": outage, "40P01": contention} {
		if got := classifyPostgres(&pgconn.PgError{Code: code}); got != want {
			t.Errorf("%s is %v, want %v", code, got, want)
		}
	}
}
