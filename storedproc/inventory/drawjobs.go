package inventory

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

// servingWait is how long a call waits for the line to get the units that it freed or joined.
const servingWait = 250 * time.Millisecond

// draws is what a backend keeps in memory for its draws.
type draws struct {
	entering, reading *batch.Batcher[crowdCall, crowdAnswer]
	// These bound the entries that are in memory at once.
	orderingRoom, summaryRoom *semaphore.Weighted

	mu sync.Mutex // guards the fields below
	// ctx is Run's, and is nil until that has started.
	ctx     context.Context
	running map[string]*drawJob // by a draw's ID, or the subject of a task to disqualify entries
	jobs    sync.WaitGroup
}

// drawJob is a goroutine at work on one draw, so that a large draw holds up no other.
type drawJob struct {
	again bool
	err   error
	done  chan struct{}
}

func (b *Backend) newDraws() *draws {
	return &draws{
		entering: batch.New(crowdLimits, b.byDraw(b.storeEntries)), reading: batch.New(crowdLimits, b.byDraw(b.readEntries)),
		orderingRoom: semaphore.NewWeighted(rules.MaxEntries), summaryRoom: semaphore.NewWeighted(rules.MaxEntries),
		running: map[string]*drawJob{},
	}
}

// runDraws starts what falls due until ctx ends, and then waits for it.
func (b *Backend) runDraws(ctx context.Context) {
	b.draws.mu.Lock()
	b.draws.ctx = ctx
	b.draws.mu.Unlock()
	b.repeat(ctx, "looking for draws", lapseInterval, func(ctx context.Context) error {
		_, err := b.startDueDraws(ctx)
		return err
	})
	b.draws.mu.Lock()
	b.draws.ctx = nil
	b.draws.mu.Unlock()
	b.draws.jobs.Wait()
}

// AdvanceDraws does all the work on draws that is due now. Run does that by itself.
func (b *Backend) AdvanceDraws(ctx context.Context) error {
	jobs, err := b.startDueDraws(ctx)
	for _, job := range jobs {
		<-job.done
		err = errors.Join(err, job.err)
	}
	return err
}

func (b *Backend) startDueDraws(ctx context.Context) (jobs []*drawJob, err error) {
	for _, kind := range []rules.TaskKind{rules.ServeLine, rules.AdvanceDraw, rules.DisqualifyEntries} {
		tasks, err := query(ctx, b, capacity.Upkeep, func(ctx context.Context) ([]rules.Task, error) {
			return b.inventory.DueTasks(ctx, kind, b.config.Now().Add(clockSlack[kind]))
		})
		if err != nil {
			return jobs, err
		}
		for _, task := range tasks {
			if job := b.startDrawTask(task); job != nil {
				jobs = append(jobs, job)
			}
		}
	}
	return jobs, nil
}

// clockSlack has a line served at once, even if the unit came back by a clock that is ahead.
var clockSlack = map[rules.TaskKind]time.Duration{rules.ServeLine: 24 * time.Hour}

// serveSoon starts on the lines that a commit has left units for, without waiting for the next look.
func (b *Backend) serveSoon(changes *rules.Changes) {
	for _, task := range changes.Tasks {
		if task.Kind == rules.ServeLine && !task.Done() {
			b.startDrawTask(task)
		}
	}
}

// awaitServing waits a little for the work that is under way on a draw.
func (b *Backend) awaitServing(ctx context.Context, id string) {
	b.draws.mu.Lock()
	job := b.draws.running[id]
	b.draws.mu.Unlock()
	if job != nil {
		select {
		case <-job.done:
		case <-time.After(servingWait):
		case <-ctx.Done():
		}
	}
}

// startDrawTask returns the job that will do a task. With both lanes paused, as they are
// after a restore, there is none: no unit is given out until the stock is known.
func (b *Backend) startDrawTask(task rules.Task) *drawJob {
	d, key := b.draws, task.Subject
	if task.Kind == rules.ServeLine {
		key = task.Detail
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx == nil || len(b.capacity.Status().PausedLanes) == len(cart.Lanes) {
		return nil
	}
	if job := d.running[key]; job != nil {
		job.again = task.Kind != rules.DisqualifyEntries
		return job
	}
	ctx, job := d.ctx, &drawJob{done: make(chan struct{})}
	d.running[key] = job
	d.jobs.Go(func() {
		defer close(job.done)
		for again := true; again; {
			if task.Kind == rules.DisqualifyEntries {
				_, job.err = b.disqualifyEntries(ctx, capacity.Upkeep, task)
			} else {
				job.err = b.advanceDraw(ctx, key)
			}
			d.mu.Lock()
			if again, job.again = job.again && job.err == nil, false; !again {
				delete(d.running, key)
			}
			d.mu.Unlock()
		}
		if job.err != nil && ctx.Err() == nil {
			b.config.Log.Warn("work on a draw failed, and will be tried again", "draw", key, "error", job.err)
		}
	})
	return job
}
