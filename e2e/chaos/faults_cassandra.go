package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"syscall"
	"time"

	"cartq/e2e/chaos/proxy"
)

// A commit writes an entry to the log, moves the head to it, writes the tables, and
// marks in the log that it has.
const (
	logOp     = "INSERT cartq_log"
	commitOp  = "UPDATE cartq_head"
	cartOp    = "INSERT cartq_carts"
	recordOp  = "INSERT cartq_records"
	outcomeOp = "INSERT cartq_outcomes"
)

// commitFaults befall the backends' statements. They go in one track, so that no two
// reach for the same backend.
var commitFaults = []fault{
	killAt("kill -9 a backend between its reads and the entry", step{role: "storedproc", op: logOp, mention: "last_event", before: true}),
	killAt("kill -9 a backend between the entry and the commit", step{role: "storedproc", op: commitOp, before: true}),
	killAt("kill -9 a backend between the commit and the tables", step{role: "storedproc", op: commitOp}),
	killAt("kill -9 a backend with a cart left to write", step{role: "storedproc", op: cartOp, before: true}),
	killAt("kill -9 a backend with an outcome left to write", step{role: "storedproc", op: outcomeOp, before: true}),
	killAt("kill -9 a backend between the tables and its mark", step{role: "storedproc", op: logOp, mention: "applied", before: true}),
	{"kill -9 both backends between commit and answer", killBackendsAfterCommit},
	freezeAt("freeze a backend as it is about to commit", step{role: "storedproc", op: commitOp, before: true}, 3*time.Second, 6*time.Second),
	freezeAt("freeze a backend with a record left to write", step{role: "storedproc", op: recordOp, before: true}, 3*time.Second, 6*time.Second),
	spell("time out commits that were applied", 0.5, proxy.TimeOutAfterApplying, commitOp),
	spell("time out commits, and apply them later", 0.5, proxy.TimeOutAndApplyLate(300*time.Millisecond), commitOp),
	spell("time out commits that never arrive", 0.5, proxy.TimeOut, commitOp),
	spell("close the connection after a commit", 0.5, proxy.LoseReply, commitOp),
	spell("time out other writes, and apply them later", 0.2, proxy.TimeOutAndApplyLate(2*time.Second), logOp, cartOp, recordOp, outcomeOp),
}

// nodeFaults take one node of the three away. Each fails unless the shop sells without it.
var nodeFaults = []fault{
	{"kill -9 a node", func(ctx context.Context, d *deployment, random *rand.Rand) error {
		node := d.nodes[random.IntN(len(d.nodes))]
		if !node.Running() {
			return fmt.Errorf("%s had died by itself; its log ends:\n%s", node.Name, node.LogTail())
		}
		node.Kill()
		return errors.Join(d.awaitSales(ctx), node.Start(ctx))
	}},
	{"freeze a node", func(ctx context.Context, d *deployment, random *rand.Rand) error {
		node := d.nodes[random.IntN(len(d.nodes))]
		if err := node.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		return errors.Join(d.awaitSales(ctx), node.Signal(syscall.SIGCONT), node.WaitReady(ctx))
	}},
}

// awaitSales waits until a hot product has sold more, three times over.
func (d *deployment) awaitSales(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c := newClient(d)
	defer c.http.CloseIdleConnections()
	for least, falls := int64(plenty+1), -1; falls < 3; backOff(ctx) {
		stock, err := c.stock(ctx, hotSKU(0))
		if err != nil {
			return fmt.Errorf("nothing is sold with a node away: %w", err)
		}
		if stock.Available < least {
			least, falls = stock.Available, falls+1
		}
	}
	return nil
}
