package kinesis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"
	"github.com/aws/smithy-go/middleware"
	"github.com/sirupsen/logrus"
	"github.com/vmware/vmware-go-kcl-v2/clientlibrary/config"
	"github.com/vmware/vmware-go-kcl-v2/clientlibrary/worker"
	"github.com/vmware/vmware-go-kcl-v2/logger"
)

const (
	// KCL takes one shard a round, and stops a consumer only when a renewal fails. So
	// rounds and renewals are frequent. The checkpointer answers most from memory.
	roundMillis, renewalMillis = 50, 100
	// maxReadRecords is twice what a shard can be sent in a second.
	maxReadRecords = 2000
	// wrapper goes before each record on its way through KCL, which would unpack
	// one that looks like the Kinesis Producer Library's. Given a malformed one it
	// drops the whole read, or panics.
	wrapper = "\x00"
)

// newKCL returns a KCL worker for the stream of the given processor.
func newKCL(cfg aws.Config, processor processor) *worker.Worker {
	// KCL writes some lines past its logger, straight to logrus. This package logs the same events.
	logrus.SetOutput(io.Discard)

	s := processor.leases.watcher
	settings := config.NewKinesisClientLibConfig(s.stream, s.stream, cfg.Region, s.worker).
		// The default, LATEST, would lose records at the first start and at each reshard.
		WithInitialPositionInStream(config.TRIM_HORIZON).
		WithLogger(kclLogger{s.log})
	settings.ShardSyncIntervalMillis, settings.LeaseRefreshWaitTime = roundMillis, renewalMillis
	settings.MaxRecords = maxReadRecords
	// The processor paces every read, empty ones too.
	settings.CallProcessRecordsEvenForEmptyRecordList, settings.IdleTimeBetweenReadsInMillis = true, 0

	client := kinesis.NewFromConfig(cfg, func(o *kinesis.Options) {
		o.Retryer = exceptThrottles{o.Retryer}
		o.APIOptions = append(slices.Clip(o.APIOptions), func(stack *middleware.Stack) error {
			return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("cartq.kcl", processor.leases.intercept), middleware.Before)
		})
	})
	return worker.NewWorker(processor, settings).WithKinesis(client).WithCheckpointer(processor.leases)
}

// intercept stands between KCL and Kinesis, as KCL takes only the SDK's own client.
// It ends the calls when the worker is told to stop.
func (c *checkpointer) intercept(
	ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
) (middleware.InitializeOutput, middleware.Metadata, error) {
	if _, listing := in.Parameters.(*kinesis.ListShardsInput); listing {
		return middleware.InitializeOutput{Result: c.watcher.latest().listShards()}, middleware.Metadata{}, nil
	}
	if start, starting := in.Parameters.(*kinesis.GetShardIteratorInput); starting {
		if held := c.heldLease(aws.ToString(start.ShardId)); held != nil && held.current().QuietAt != 0 {
			start.ShardIteratorType, start.StartingSequenceNumber = types.ShardIteratorTypeAtTimestamp, nil
			start.Timestamp = aws.Time(time.UnixMilli(held.current().QuietAt))
		}
	}
	// KCL passes a context that never ends.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.running, cancel)()
	out, metadata, err := next.HandleInitialize(ctx, in)
	if c.running.Err() == nil {
		c.watcher.reportRead(err)
	}
	if read, isRead := out.Result.(*kinesis.GetRecordsOutput); isRead && err == nil {
		for i := range read.Records {
			read.Records[i].Data = append([]byte(wrapper), read.Records[i].Data...)
		}
	}
	return out, metadata, err
}

// listShards gives KCL the shards without their parents. KCL waits for only one
// of two parents, and only if it has a checkpoint, so snapshot.readable waits instead.
func (s *snapshot) listShards() *kinesis.ListShardsOutput {
	out := &kinesis.ListShardsOutput{}
	for _, shard := range s.shards {
		out.Shards = append(out.Shards, types.Shard{ShardId: shard.ShardId, SequenceNumberRange: &types.SequenceNumberRange{}})
	}
	return out
}

// exceptThrottles leaves throttled reads to KCL, which waits out the second.
type exceptThrottles struct{ aws.Retryer }

func (r exceptThrottles) IsErrorRetryable(err error) bool {
	return !throttled(err) && r.Retryer.IsErrorRetryable(err)
}

func throttled(err error) bool {
	_, is := errors.AsType[*types.ProvisionedThroughputExceededException](err)
	return is
}

// kclLogger keeps KCL's warnings for the debug level: it calls every handover an
// error, and real failures are logged where they happen.
type kclLogger struct{ log *slog.Logger }

func (kclLogger) Debugf(string, ...any) {}
func (kclLogger) Infof(string, ...any)  {}
func (l kclLogger) Warnf(format string, args ...any) {
	l.log.Debug("KCL", "says", fmt.Sprintf(format, args...))
}
func (l kclLogger) Errorf(format string, args ...any)      { l.Warnf(format, args...) }
func (l kclLogger) Fatalf(format string, args ...any)      { l.Panicf(format, args...) }
func (kclLogger) Panicf(format string, args ...any)        { panic(fmt.Sprintf(format, args...)) }
func (l kclLogger) WithFields(logger.Fields) logger.Logger { return l }
