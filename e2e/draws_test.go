package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
	"cartq/pkg/drill"
	"cartq/pkg/wire"
)

// draw makes a draw that is open now.
func (s *shop) draw(drawnIn time.Duration, skus ...string) string {
	s.Helper()
	id, now := unique("draw"), time.Now()
	must(s.api.PutDraw(s.Context(), id, client.DrawSettings{SKUs: skus, OpensAt: now, DrawsAt: now.Add(drawnIn)}))(s)
	return id
}

func (s *shop) enter(id, user string, skus ...string) {
	s.Helper()
	must(s.api.EnterDraw(s.Context(), id, client.NewEntry{UserID: user, SKUs: skus}))(s)
}

func (s *shop) awaitWin(id, user string) {
	s.Helper()
	carttest.Eventually(s, user+" has won", func() bool { return must(s.api.Entry(s.Context(), id, user))(s).Status == wire.Won })
}

func TestADrawKeepsItsProductsUntilNobodyWaits(t *testing.T) {
	everywhere(t, func(s *shop) {
		ctx, sku := s.Context(), s.product(2)
		id := s.draw(time.Hour, sku)
		stored := s.wantRejected(basket(unique("user"), sku, 1), cart.DrawOnly)
		s.want("the draw of a refusal", stored.DrawID, id)
		s.want("and when it is read again", must(s.api.Request(ctx, stored.ID, 0))(s).DrawID, id)
		settings := must(s.api.Draw(ctx, id))(s).DrawSettings
		settings.DrawsAt = time.Now().Add(500 * time.Millisecond)
		must(s.api.PutDraw(ctx, id, settings))(s)
		for range 4 {
			s.enter(id, unique("user"), sku)
		}
		carttest.Eventually(s, "a refusal is early", func() bool {
			refusal := s.wantRejected(basket(unique("user"), sku, 1), cart.DrawOnly)
			return refusal.ID == "" && refusal.DrawID == id
		})

		must(drill.AwaitDraw(ctx, s.api, id))(s)
		all := must(client.Collect(s.api.DrawEntries(ctx, id, "")))(s)
		s.awaitWin(id, all[1].UserID)
		s.wantCart(all[0].UserID, map[string]int64{sku: 1})
		must(s.api.Disqualify(ctx, id, client.Disqualification{UserID: all[0].UserID, Reason: "a reseller"}))(s)
		s.awaitWin(id, all[2].UserID)
		s.want("the last position", must(s.api.Entry(ctx, id, all[3].UserID))(s).Position, int64(1))
		s.want("the winners", must(s.api.DrawSummary(ctx, id))(s).SKUs[0].Won, int64(2))

		s.wantOutput("none of its 3 winners went round the line", "draw", "verify", id)
		if output, err := s.cartq("draw", "verify", id, "--seed-hash", "00"); err == nil || !strings.Contains(output, "does not match") {
			s.Fatalf("with another hash: %v\n%s", err, output)
		}

		s.want("a withdrawal", must(s.api.WithdrawEntry(ctx, id, all[3].UserID))(s).Status, wire.Withdrawn)
		s.count(sku, 3)
		s.hold(unique("user"), sku, 1)
		s.want("the end", must(s.api.EndDraw(ctx, id))(s).State, wire.DrawEnded)
		s.want("whether draws are listed", len(must(client.Collect(s.api.Draws(ctx)))(s)) > 0, true)
	})
}

func TestScriptsGetNoUnitThatComesBack(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku := s.product(1)
		id, users := s.draw(0, sku), make([]string, 12)
		for i := range users {
			users[i] = unique("user")
			s.enter(id, users[i], sku)
		}
		asking, stop := context.WithCancel(s.Context())
		var scripts errgroup.Group
		for range 3 {
			scripts.Go(func() error {
				for asking.Err() == nil {
					if got, err := verdict(s.api.Add(s.Context(), basket(unique("script"), sku, 1))); err != nil || got != string(cart.DrawOnly) {
						return fmt.Errorf("a script got %s, %w", got, err)
					}
					time.Sleep(5 * time.Millisecond)
				}
				return nil
			})
		}
		for i, user := range users[:len(users)-2] {
			s.awaitWin(id, user)
			if i%2 == 0 {
				must(s.api.EmptyCart(s.Context(), user))(s)
			} else {
				s.move(s.checkOut(user), client.Cancelled)
			}
		}
		stop()
		check(s, scripts.Wait())
	})
}

func TestEntriesAreCheckedAndLimited(t *testing.T) {
	onOwnServers(t, []string{"--user-rate-limit", "2"}, func(s *shop, _ *localstack.Serve) {
		ctx, sku := s.Context(), s.product(1)
		id, soon := s.draw(time.Hour, sku), time.Now().Add(time.Hour)
		enter := func(id string, entry client.NewEntry) error {
			_, err := s.api.EnterDraw(ctx, id, entry)
			return err
		}
		must(s.api.Block(ctx, "farm", time.Hour, ""))(s)
		s.wantProblem(enter(id, client.NewEntry{UserID: "bot", Source: "farm", SKUs: []string{sku}}), http.StatusForbidden, "blocked")
		s.enter(id, "ann", sku)
		s.enter(id, "ann", sku)
		s.wantProblem(enter(id, client.NewEntry{UserID: "ann", SKUs: []string{sku}}), http.StatusTooManyRequests, "rate_limited")
		s.wantProblem(enter(id, client.NewEntry{UserID: "bob", SKUs: []string{"another"}}), http.StatusBadRequest, "invalid_request")
		s.wantProblem(enter("nothing", client.NewEntry{UserID: "bob", SKUs: []string{sku}}), http.StatusNotFound, "not_found")
		s.want("the entries", must(s.api.Draw(ctx, id))(s).Entries, int64(1))

		later := []string{s.product(1)}
		s.want("the state", must(s.api.PutDraw(ctx, "later", client.DrawSettings{SKUs: later, OpensAt: soon, DrawsAt: soon}))(s).State, wire.DrawScheduled)
		s.wantProblem(enter("later", client.NewEntry{UserID: "cy", SKUs: later}), http.StatusConflict, "draw_not_open")
	})
}
