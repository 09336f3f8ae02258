package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart"
)

// memoryDocuments stands in for a store, so that minutes can pass on a fake clock.
type memoryDocuments struct {
	mu   sync.Mutex
	docs map[[2]string]cart.Document
	down bool
}

func newDocuments() *memoryDocuments { return &memoryDocuments{docs: map[[2]string]cart.Document{}} }

func (b *memoryDocuments) locked(do func()) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.down {
		return errors.New("the documents are out of reach")
	}
	do()
	return nil
}

func (b *memoryDocuments) Put(_ context.Context, doc cart.Document) error {
	if len(doc.Body) > cart.MaxDocumentBytes {
		return fmt.Errorf("a document of %d bytes", len(doc.Body))
	}
	return b.locked(func() { b.docs[[2]string{doc.Kind, doc.Key}] = doc })
}

func (b *memoryDocuments) Delete(_ context.Context, kind, key string) error {
	return b.locked(func() { delete(b.docs, [2]string{kind, key}) })
}

func (b *memoryDocuments) List(_ context.Context, kind string) (docs []cart.Document, err error) {
	err = b.locked(func() {
		for _, doc := range b.docs {
			if doc.Kind == kind && (doc.ExpiresAt.IsZero() || time.Now().Before(doc.ExpiresAt)) {
				docs = append(docs, doc)
			}
		}
	})
	return docs, err
}

const timeout = 10 * time.Second

func run(t *testing.T, cfg Config, join func(*Hub)) (hub *Hub, stop func()) {
	cfg.HotThreshold, cfg.BotThreshold, cfg.Log = 100, 200, slog.New(slog.DiscardHandler)
	hub = New(cfg)
	join(hub)
	ctx, stop := context.WithCancel(t.Context())
	go func() { _ = hub.Run(ctx) }()
	synctest.Wait()
	return hub, stop
}

func runAPI(t *testing.T, cfg Config) *Hub {
	hub, _ := run(t, cfg, func(h *Hub) { h.JoinAsAPI(timeout) })
	return hub
}

func twoAPIs(t *testing.T) (a, b *Hub) {
	documents := newDocuments()
	a = runAPI(t, Config{Documents: documents})
	time.Sleep(syncInterval / 3) // out of step, as real instances are
	b = runAPI(t, Config{Documents: documents})
	time.Sleep(2 * time.Second)
	return a, b
}

// offer sends requests to each hub at a steady rate.
func offer(perSecond int, lasting time.Duration, source, sku string, hubs ...*Hub) {
	for end := time.Now().Add(lasting); time.Now().Before(end); time.Sleep(time.Second / time.Duration(perSecond)) {
		for _, hub := range hubs {
			hub.Seen(time.Now(), source, []cart.Item{{SKU: sku, Quantity: 1}})
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func isHot(hub *Hub, sku string) bool { return hub.Marks().IsHot(time.Now(), sku) }

func isBlocked(hub *Hub, source string) bool {
	_, blocked := hub.Marks().Block(time.Now(), source)
	return blocked
}

func TestSummedRateMakesHotAndCools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoAPIs(t)
		_, err := a.MarkHot(t.Context(), "pinned")
		must(t, err)
		offer(40, 5*time.Second, "s", "shoe", a, b)
		if isHot(a, "shoe") {
			t.Fatal("hot at 80 a second, under the threshold")
		}
		offer(70, 3*time.Second, "s", "shoe", a, b)
		if !isHot(a, "shoe") || !isHot(b, "shoe") {
			t.Fatal("not hot on both after 3 s at 140 a second")
		}
		offer(40, 2*hotFor, "s", "shoe", a, b)
		if !isHot(b, "shoe") {
			t.Fatal("cooled while above half of the threshold")
		}
		time.Sleep(hotFor + 2*time.Second)
		if isHot(a, "shoe") || isHot(b, "shoe") || !isHot(b, "pinned") {
			t.Errorf("after a quiet spell the marks are %v, want only the operator's", b.Marks().HotProducts(time.Now()))
		}
	})
}

func TestHotAtOnceEvenWithTheStoreDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoAPIs(t)
		documents := a.cfg.Documents.(*memoryDocuments)
		must(t, documents.locked(func() { documents.down = true }))
		for range 101 {
			a.Seen(time.Now(), "s", []cart.Item{{SKU: "shoe"}})
		}
		if !isHot(a, "shoe") {
			t.Fatal("not hot at once")
		}
		time.Sleep(3 * time.Second)
		documents.mu.Lock()
		documents.down = false
		documents.mu.Unlock()
		time.Sleep(2 * time.Second)
		if !isHot(a, "shoe") || !isHot(b, "shoe") {
			t.Error("the mark was not shared once the store was back")
		}
	})
}

func TestBlocksSpreadAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoAPIs(t)
		for source, lasts := range map[string]time.Duration{"brief": 5 * time.Second, "lasting": 0} {
			_, err := a.Block(t.Context(), source, lasts, "")
			must(t, err)
			if !isBlocked(a, source) {
				t.Fatalf("%s is not blocked at once", source)
			}
		}
		time.Sleep(time.Second)
		if !isBlocked(b, "brief") {
			t.Fatal("the block did not reach the other instance")
		}
		time.Sleep(4 * time.Second)
		restarted := runAPI(t, Config{Documents: a.cfg.Documents})
		if isBlocked(b, "brief") || !isBlocked(restarted, "lasting") {
			t.Errorf("blocks are %v, want only the lasting one", restarted.Marks().Blocks(time.Now()))
		}
	})
}

func TestBotSpreadOverInstances(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoAPIs(t)
		offer(1, 10*time.Second, "shopper", "tee", a)
		offer(3, 40*time.Second, "bot", "tee", a, b) // 120 each
		time.Sleep(time.Second)
		got := a.Sources(time.Now())
		if len(got) != 2 || got[0].Source != "bot" || !got[0].SuspectedBot || got[0].Blocked || got[1].SuspectedBot {
			t.Fatalf("sources = %+v, want the bot flagged and nobody blocked", got)
		}

		must(t, b.SetAutoBlock(t.Context(), time.Minute))
		time.Sleep(2 * time.Second)
		if !isBlocked(a, "bot") || isBlocked(a, "shopper") {
			t.Fatalf("blocks are %v, want the bot", a.Marks().Blocks(time.Now()))
		}
		must(t, a.Unblock(t.Context(), "bot"))
		offer(10, 30*time.Second, "bot", "tee", a, b)
		if isBlocked(a, "bot") {
			t.Error("automatic blocking overruled the operator")
		}
		time.Sleep(2 * time.Minute)
		if got := b.Sources(time.Now()); len(got) != 1 || !got[0].SuspectedBot || got[0].RequestsPerMinute != 0 {
			t.Errorf("sources = %+v, want the bot still flagged though quiet", got)
		}
	})
}

func TestUserLimitIsTightenedByReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoAPIs(t)
		charge := func(hub *Hub, times int) (charged int) {
			for range times {
				if hub.ChargeUser(time.Now(), "u", 120) {
					charged++
				}
			}
			return charged
		}
		charge(a, 101)
		a.RefundUser("u")
		time.Sleep(2 * time.Second)
		if got := charge(b, 100); got != 20 {
			t.Errorf("the second instance allowed %d after 100 elsewhere, want 20", got)
		}
		time.Sleep(time.Minute)
		if got := charge(b, 200); got != 120 {
			t.Errorf("allowed %d a minute later, want 120", got)
		}
	})
}

func TestLargestReportFitsADocument(t *testing.T) {
	hub := New(Config{Documents: newDocuments(), HotThreshold: negligibleShare, BotThreshold: 1})
	hub.JoinAsAPI(timeout)
	for i := range 2 * reportedSources {
		name := fmt.Sprintf("%04d%s", i, strings.Repeat(`"`, cart.MaxNameBytes-4))
		for range reportedUserFloor {
			hub.Seen(time.Now(), name, []cart.Item{{SKU: name}})
			hub.ChargeUser(time.Now(), name, 120)
		}
	}
	must(t, hub.publishReport(t.Context()))
}

func TestParkingIsBounded(t *testing.T) {
	hub := New(Config{Documents: newDocuments()})
	huge := Parked{ParkedInfo: ParkedInfo{Kind: Unreadable, Sequence: "1"}, Data: make([]byte, 1<<20)}
	must(t, hub.Park(t.Context(), huge))
	must(t, hub.Park(t.Context(), huge))
	records, err := hub.ParkedRecords(t.Context())
	must(t, err)
	if len(records) != 1 || len(records[0].Data) != MaxParkedBytes || records[0].SizeBytes != 1<<20 {
		t.Fatalf("a redelivered record of 1 MiB is parked as %d records", len(records))
	}
	for range maxParked {
		err = hub.Park(t.Context(), Parked{})
	}
	if !errors.Is(err, ErrParkingFull) {
		t.Errorf("parking past the bound: %v", err)
	}
}
