package admission

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

type countedMarkReads struct {
	carttest.MemoryDocuments
	reads atomic.Int32
}

func (d *countedMarkReads) List(ctx context.Context, kind string) ([]cart.Document, error) {
	if kind == "mark" {
		d.reads.Add(1)
	}
	return d.MemoryDocuments.List(ctx, kind)
}

func blockUnannounced(t *testing.T, p *Policy, source string) {
	mark := newMark(markID{blockMark, byOperator, source}, time.Now(), 0)
	must(t, p.marks.stored.Put(t.Context(), mark.key(), mark, time.Time{}))
}

func TestMarksAreReadOnlyAfterAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		documents := &countedMarkReads{}
		a, b := runAPI(t, documents), runAPI(t, documents)
		_, err := a.Sources.Block(t.Context(), "bot", 0, "")
		must(t, err)
		time.Sleep(10 * time.Second)
		if reads := documents.reads.Load(); reads != 4 || !isBlocked(b, "bot") {
			t.Errorf("%d reads, want one at each start and one each for the block; blocked: %t", reads, isBlocked(b, "bot"))
		}
		blockUnannounced(t, a, "its maker died")
		time.Sleep(rereadMarksAfter)
		if !isBlocked(b, "its maker died") {
			t.Error("an unannounced block never arrived")
		}
	})
}

func TestAnEarlierReleasesBlockArrivesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := twoAPIs(t)
		report := cart.Document{Kind: cart.ReportKind, Key: "earlier", Body: []byte(`{"v":1,"body":{"sequence":1,"api":{}}}`)}
		must(t, a.cfg.Cluster.Documents.Put(t.Context(), report))
		time.Sleep(time.Second)
		blockUnannounced(t, a, "bot")
		time.Sleep(time.Second)
		if !isBlocked(b, "bot") {
			t.Error("the block has not arrived")
		}
	})
}

func TestTheReportsOfTwentyAPIsFitOnePartition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const apis, unitsPerSecond = 20, 3000
		documents := &carttest.MemoryDocuments{}
		var all []*Policy
		for range apis {
			all = append(all, runAPI(t, documents))
		}
		time.Sleep(2 * time.Second)
		for _, p := range all {
			for i := range reportedSources * 10 {
				name := fmt.Sprint(strings.Repeat("x", 120), i%reportedSources)
				arrive(p, name, "shoe")
				p.Users.requests.note(time.Now(), name)
			}
		}
		time.Sleep(time.Second)
		reports, err := documents.List(t.Context(), cart.ReportKind)
		must(t, err)
		bytes := 0
		for _, report := range reports {
			bytes += len(report.Body)
		}
		// Each API reads them twice a second, at half a unit for 4 KB.
		if units := apis * bytes / 4096; len(reports) != apis || units > unitsPerSecond/2 {
			t.Errorf("%d reports take %d read units a second", len(reports), units)
		}
	})
}
