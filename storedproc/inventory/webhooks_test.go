package inventory_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
	"cartq/pkg/wire"
)

func failedTwice(w client.Webhook) bool { return w.State == wire.WebhookFailing && w.Failures > 1 }
func caughtUp(w client.Webhook) bool    { return w.State == wire.WebhookOK && w.LagSeconds == 0 }

func onBothDatabasesWithAReceiver(t *testing.T, test func(*inventory, *receiver)) {
	t.Parallel()
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("tee", 5, client.ProductUpdate{})
		test(v, v.newReceiver())
	})
}

func TestAWebhookThatFailsLosesNothingAndHoldsUpNoOther(t *testing.T) {
	onBothDatabasesWithAReceiver(t, func(v *inventory, down *receiver) {
		up, elsewhere := v.newReceiver(), v.newReceiver()
		down.answer.Store(new(func(w http.ResponseWriter, _ *http.Request, _ post) int {
			w.Header().Set("Location", elsewhere.URL)
			return http.StatusTemporaryRedirect
		}))
		s := v.startSender("a", 0, down.URL, up.URL)
		v.adjust("1")
		v.want("the last error", s.await("it has failed twice", failedTwice).LastError, "the receiver answered 307, and redirects are not followed")
		v.holdOne("tee", "ann")
		v.adjust("2", "3")
		v.wantReasons(up, "1", "2", "3")
		v.want("the lag", s.status().LagSeconds, 180.0)
		carttest.Eventually(v, "the metric has the lag", func() bool { return s.gauge("cartq_webhook_lag_seconds") == 180 })

		down.answerWith(http.StatusOK)
		v.wantReasons(down, "1", "2", "3")
		s.await("it has caught up", caughtUp)
		posts := down.all()
		v.want("the ID of the retry, and the redirects followed", []any{posts[1].id, len(elsewhere.all())}, []any{posts[0].id, 0})
	})
}

func TestBatchesAreBoundedAndShrinkUntilTheReceiverTakesThem(t *testing.T) {
	onBothDatabasesWithAReceiver(t, func(v *inventory, r *receiver) {
		r.answer.Store(new(func(_ http.ResponseWriter, request *http.Request, p post) int {
			switch {
			case p.bytes > 96_000:
				v.Errorf("a post of %d bytes", p.bytes)
			case len(r.events()) > 0:
			case p.bytes > 60_000:
				return http.StatusRequestEntityTooLarge
			case p.bytes > 30_000:
				<-request.Context().Done()
				return http.StatusTeapot
			}
			return http.StatusOK
		}))
		v.startSender("a", time.Second, r.URL).stop()
		counts := client.StockCounts{Reason: strings.Repeat("x", 1000)}
		for i := range 700 {
			counts.Counts = append(counts.Counts, client.ProductCount{SKU: fmt.Sprint("p", i%7), Location: fmt.Sprint(i), OnHand: 1})
			if i < 7 {
				must(v.api().PutProduct(v.Context(), fmt.Sprint("p", i), client.ProductUpdate{Name: "P", UnitPrice: "1"}))(v)
			}
		}
		must(v.api().SetStocks(v.Context(), counts))(v)
		v.startSender("a", time.Second, r.URL).await("it has caught up", func(w client.Webhook) bool {
			events := r.events()
			return len(events) >= 700 && w.After == strconv.FormatInt(events[len(events)-1].ID, 10)
		})
		want := must(client.Collect(v.api().Events(v.Context(), client.EventFilter{Type: "stock_counted"})))(v)[1:]
		v.want("the events", firstArrivals(r.events()), want)
	})
}

func firstArrivals(events []client.Event) []client.Event {
	seen := map[int64]bool{}
	return slices.DeleteFunc(events, func(e client.Event) (repeat bool) {
		repeat, seen[e.ID] = seen[e.ID], true
		return repeat
	})
}

func TestAFrozenSenderLetsGoAndAnotherTakesOver(t *testing.T) {
	onBothDatabasesWithAReceiver(t, func(v *inventory, r *receiver) {
		a := v.startSender("a", time.Hour, r.URL)
		a.await("a sends", func(w client.Webhook) bool { return w.Sender == "a" })
		hanging := make(chan *http.Request, 1)
		r.answer.Store(new(func(_ http.ResponseWriter, request *http.Request, _ post) int {
			r.answerWith(http.StatusOK)
			hanging <- request
			<-request.Context().Done()
			return http.StatusTeapot
		}))
		v.adjust("1")
		first := <-hanging
		a.frozen.Lock()
		thaw := sync.OnceFunc(a.frozen.Unlock)
		defer thaw()
		b := v.startSender("b", 0, r.URL)
		v.adjust("2")
		v.wantReasons(r, "1", "2")
		carttest.Eventually(v, "a has given up its post", func() bool { return first.Context().Err() != nil })
		v.want("the sender", b.await("it has caught up", caughtUp).Sender, "b")

		thaw()
		v.adjust("3")
		v.wantReasons(r, "1", "2", "3")
		b.await("it has caught up", caughtUp)
		b.stop()
		v.adjust("4")
		v.wantReasons(r, "1", "2", "3", "4")
	})
}

func TestAWebhookIsRewoundByTimeOrCursor(t *testing.T) {
	onBothDatabasesWithAReceiver(t, func(v *inventory, r *receiver) {
		v.adjust("1", "2")
		since := v.now()
		v.adjust("3")
		v, _ = v.watched() // a restart, which leaves a gap in SQLite's IDs
		v.advance(time.Hour)
		s := v.startSender("a", 0, r.URL)
		v.adjust("4")
		v.wantReasons(r, "4")
		id := s.await("it has caught up", caughtUp).ID

		must(s.Rewind(v.Context(), id, client.WebhookRewind{Since: since}))(v)
		v.wantReasons(r, "4", "3", "4")
		s.await("it has caught up", caughtUp)
		must(s.Rewind(v.Context(), id, client.WebhookRewind{After: strconv.FormatInt(r.events()[1].ID, 10)}))(v)
		v.wantReasons(r, "4", "3", "4", "4")

		for code, to := range map[string]client.WebhookRewind{"invalid_request": {}, "cursor_expired": {After: "9000000000000000"}} {
			_, err := s.Rewind(v.Context(), id, to)
			v.want("the refusal", client.Code(err), code)
		}
	})
}

func TestAWebhookThatHasMissedEventsStopsAndSaysSo(t *testing.T) {
	onBothDatabasesWithAReceiver(t, func(v *inventory, r *receiver) {
		v.startSender("a", 0, r.URL).stop()
		v.adjust("lost")
		v.advance(2 * retention)
		v.adjust("kept")
		check(v, v.instances[0].Trim(v.Context()))

		s := v.startSender("a", 0, r.URL)
		status := s.await("it has tried", func(w client.Webhook) bool { return w.Failures > 0 })
		v.want("its state, and the posts", []any{status.State, len(r.all())}, []any{wire.WebhookStopped, 0})
		carttest.Eventually(v, "the metric says so", func() bool { return s.gauge("cartq_webhook_stopped") == 1 })

		must(s.Rewind(v.Context(), status.ID, client.WebhookRewind{Since: time.Unix(1, 0)}))(v)
		v.wantReasons(r, "kept")
		carttest.Eventually(v, "the metric is back", func() bool { return s.gauge("cartq_webhook_stopped") == 0 })
	})
}

func TestAWebhookKeepsItsPlaceThroughARestoreAndANewToken(t *testing.T) {
	onBothDatabasesWithAReceiver(t, func(v *inventory, r *receiver) {
		v.startSender("a", 0, r.URL+"/hook?token=old").stop()
		v.adjust("in the backup")
		original, backup := v.backUp()

		v = original()
		v.adjust("undone")
		v.startSender("a", 0, r.URL+"/hook?token=old")
		v.wantReasons(r, "in the backup", "undone")
		v.stop()

		v = backup()
		v.adjust("after the restore")
		v.startSender("a", 0, r.URL+"/hook?token=new")
		v.wantReasons(r, "in the backup", "undone", "in the backup", "after the restore")
	})
}
