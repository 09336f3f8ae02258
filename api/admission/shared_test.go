package admission

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/cluster"
)

func newPolicy(shared cluster.Config, backend cart.Backend, settings Settings) *Policy {
	const timeout = 10 * time.Second
	shared.Log = slog.New(slog.DiscardHandler)
	instance := cluster.New(shared)
	return New(Config{Settings: settings, RequestTimeout: timeout, Backend: backend, Cluster: instance, Backlog: cluster.NewBacklog(instance, timeout)})
}

func runAPI(t *testing.T, documents cart.Documents) *Policy {
	p := newPolicy(cluster.Config{Documents: documents}, nil, Settings{UserRateLimit: 120, HotThreshold: 100, BotThreshold: 200})
	go func() { _ = p.cfg.Cluster.Run(t.Context()) }()
	synctest.Wait()
	return p
}

func twoAPIs(t *testing.T) (a, b *Policy) {
	documents := &carttest.MemoryDocuments{}
	a = runAPI(t, documents)
	time.Sleep(cluster.SyncInterval / 3) // out of step, as real instances are
	b = runAPI(t, documents)
	time.Sleep(2 * time.Second)
	return a, b
}

func arrive(p *Policy, source, sku string) {
	p.Count(time.Now(), Arrival{Source: source, Items: []cart.Item{{SKU: sku, Quantity: 1}}})
}

// offer sends requests to each instance at a steady rate.
func offer(perSecond int, lasting time.Duration, source, sku string, instances ...*Policy) {
	for end := time.Now().Add(lasting); time.Now().Before(end); time.Sleep(time.Second / time.Duration(perSecond)) {
		for _, p := range instances {
			arrive(p, source, sku)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func isHot(p *Policy, sku string) bool { return p.Products.IsHot(time.Now(), sku) }

func isBlocked(p *Policy, source string) bool { return p.Sources.isBlocked(time.Now(), source) }

func TestSummedRateMakesHotAndCools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoAPIs(t)
		_, err := a.Products.MarkHot(t.Context(), "pinned")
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
			t.Errorf("after a quiet spell the marks are %v, want only the operator's", b.Products.Hot(time.Now()))
		}
	})
}

func TestHotAtOnceEvenWithTheStoreDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoAPIs(t)
		documents := a.cfg.Cluster.Documents.(*carttest.MemoryDocuments)
		documents.Down.Store(true)
		for range 101 {
			arrive(a, "s", "shoe")
		}
		if !isHot(a, "shoe") {
			t.Fatal("not hot at once")
		}
		time.Sleep(3 * time.Second)
		documents.Down.Store(false)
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
			_, err := a.Sources.Block(t.Context(), source, lasts, "")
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
		restarted := runAPI(t, a.cfg.Cluster.Documents)
		if isBlocked(b, "brief") || !isBlocked(restarted, "lasting") {
			t.Errorf("blocks are %v, want only the lasting one", restarted.Sources.Blocks(time.Now()))
		}
	})
}

func TestBotSpreadOverInstances(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoAPIs(t)
		offer(1, 10*time.Second, "shopper", "tee", a)
		offer(3, 40*time.Second, "bot", "tee", a, b) // 120 each
		time.Sleep(time.Second)
		got := a.Sources.Top(time.Now())
		if len(got) != 2 || got[0].Source != "bot" || !got[0].SuspectedBot || got[0].Blocked || got[1].SuspectedBot {
			t.Fatalf("sources = %+v, want the bot flagged and nobody blocked", got)
		}

		must(t, b.Sources.SetAutoBlock(t.Context(), time.Minute))
		time.Sleep(2 * time.Second)
		if !isBlocked(a, "bot") || isBlocked(a, "shopper") {
			t.Fatalf("blocks are %v, want the bot", a.Sources.Blocks(time.Now()))
		}
		must(t, a.Sources.Unblock(t.Context(), "bot"))
		offer(10, 30*time.Second, "bot", "tee", a, b)
		if isBlocked(a, "bot") {
			t.Error("automatic blocking overruled the operator")
		}
		time.Sleep(2 * time.Minute)
		if got := b.Sources.Top(time.Now()); len(got) != 1 || !got[0].SuspectedBot || got[0].RequestsPerMinute != 0 {
			t.Errorf("sources = %+v, want the bot still flagged though quiet", got)
		}
	})
}

func TestUserLimitIsTightenedByReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoAPIs(t)
		charge := func(p *Policy, times int) (charged int) {
			for range times {
				if p.Users.Charge(time.Now(), "u") {
					charged++
				}
			}
			return charged
		}
		charge(a, 101)
		a.Users.Refund("u")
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
	synctest.Test(t, func(t *testing.T) {
		documents := &carttest.MemoryDocuments{}
		p := newPolicy(cluster.Config{Documents: documents}, nil, Settings{UserRateLimit: 120, HotThreshold: negligibleShare, BotThreshold: 1})
		for i := range 2 * reportedSources {
			name := fmt.Sprintf("%04d%s", i, strings.Repeat(`"`, cart.MaxNameBytes-4))
			for range reportedUserFloor {
				arrive(p, name, name)
				p.Users.Charge(time.Now(), name)
			}
		}
		go func() { _ = p.cfg.Cluster.Run(t.Context()) }()
		synctest.Wait()
		if reports, _ := documents.List(t.Context(), "report"); len(reports) != 1 {
			t.Error("the report was not stored")
		}
	})
}

func TestMarksOfTheFirstReleaseStayInForce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		documents := &carttest.MemoryDocuments{}
		for key, body := range map[string]string{ // as its binary wrote them
			"block/operator/bot ":  `{"v":1,"body":{"type":"block","by":"operator","name":"bot ","since":"2027-01-02T12:04:44.843Z","reason":"scalper"}}`,
			"hot/operator/shoe":    `{"v":1,"body":{"type":"hot","by":"operator","name":"shoe","since":"2027-01-02T12:04:44.867Z"}}`,
			"auto-block/operator/": `{"v":1,"body":{"type":"auto-block","by":"operator","name":"","since":"2027-01-02T12:04:44.886Z","block_seconds":90}}`,
		} {
			must(t, documents.Put(t.Context(), cart.Document{Kind: "mark", Key: key, Body: []byte(body)}))
		}
		p := runAPI(t, documents)
		if !isBlocked(p, "bot ") || !isHot(p, "shoe") || p.Sources.AutoBlock() != 90*time.Second {
			t.Fatalf("marks: %v", p.marks.current.Load().byID)
		}
		must(t, p.Sources.Unblock(t.Context(), "bot "))
		if time.Sleep(time.Second); isBlocked(p, "bot ") {
			t.Error("a block on a name with a space cannot be removed")
		}
	})
}
