package kinesis

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"cartq/pkg/pause"
)

// surveyInterval is most of the gap when a shard changes hands. Each survey is
// one ListShards and one Scan, however many shards there are.
const surveyInterval = 500 * time.Millisecond

// surveyor keeps a worker's survey of one stream up to date.
type surveyor struct {
	client         *kinesis.Client
	table          leaseTable
	stream, worker string
	log            *slog.Logger

	mu     sync.Mutex // guards the fields below
	survey *survey
	// surveyErr is nil if the latest survey worked.
	surveyErr error
	// readErr is the latest failure to read a shard, unless a read has worked since.
	readErr    error
	readFailed time.Time
}

func newSurveyor(cfg aws.Config, stream, worker string, log *slog.Logger) *surveyor {
	return &surveyor{
		client: kinesis.NewFromConfig(cfg), table: newLeaseTable(cfg, stream), stream: stream, worker: worker, log: log,
		survey: &survey{}, surveyErr: errNotStarted,
	}
}

var errNotStarted = errors.New("not consuming yet")

// run surveys, and claims a share of the shards, until ctx ends. It waits out
// any failure, a stream or table that is not there yet included.
func (s *surveyor) run(ctx context.Context) {
	for {
		next, err := s.look(ctx)
		if ctx.Err() != nil {
			return
		}
		s.report(next, err)
		if err == nil {
			s.claim(ctx, next)
		}
		if pause.For(ctx, surveyInterval*3/4+rand.N(surveyInterval/2)) != nil {
			return
		}
	}
}

func (s *surveyor) look(ctx context.Context) (*survey, error) {
	ctx, cancel := context.WithTimeout(ctx, leaseDuration)
	defer cancel()
	var shards []types.Shard
	// A later page is asked for by its token alone.
	for input := (&kinesis.ListShardsInput{StreamName: &s.stream}); input != nil; {
		page, err := s.client.ListShards(ctx, input)
		if err != nil {
			return nil, err
		}
		if shards, input = append(shards, page.Shards...), nil; page.NextToken != nil {
			input = &kinesis.ListShardsInput{NextToken: page.NextToken}
		}
	}
	began := time.Now()
	leases, err := s.table.scan(ctx)
	if err != nil {
		return nil, err
	}
	return s.latest().next(shards, leases, began, time.Now()), nil
}

func (s *surveyor) claim(ctx context.Context, view *survey) {
	wanted, found := view.toClaim(s.worker)
	if !found {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, leaseCallTimeout)
	defer cancel()
	// After a failure the next survey decides afresh.
	if s.table.claim(ctx, wanted, s.worker) == nil {
		s.log.Info("asked for a shard", "shard", wanted.ShardID, "from", wanted.AssignedTo)
	}
}

// report logs only changes, as a failure repeats twice a second.
func (s *surveyor) report(next *survey, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch failing := s.surveyErr != nil && !errors.Is(s.surveyErr, errNotStarted); {
	case err != nil && !failing:
		s.log.Warn("cannot read the stream or its lease table, and will keep trying; has `cartq setup` been run?", "error", err)
	case err == nil && failing:
		s.log.Info("can read the stream and its lease table again")
	}
	if s.surveyErr = err; err == nil {
		s.survey = next
	}
}

// reportRead notes how one of KCL's reads went.
func (s *surveyor) reportRead(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.readErr = err; err != nil {
		s.log.Warn("could not read a shard", "error", err)
		s.readFailed = time.Now()
	}
}

func (s *surveyor) latest() *survey {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.survey
}

func (s *surveyor) ready() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.surveyErr
	// An old failure says nothing: the shard has gone to another worker.
	if err == nil && time.Since(s.readFailed) < leaseDuration {
		err = s.readErr
	}
	if err != nil {
		return fmt.Errorf("stream %s: %w", s.stream, err)
	}
	return nil
}
