// Package kinesis is the queue on Kinesis Data Streams: a stream per lane, read
// by the Kinesis Client Library (KCL), with a lease table per stream in DynamoDB.
//
// KCL runs the shard consumers. Its own lease handling trusts clocks and lets a
// stale worker rewind a checkpoint, so it is given ours (see checkpointer).
package kinesis

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"
	"golang.org/x/sync/errgroup"

	"cartq/pkg/awsconf"
	"cartq/pkg/cart"
)

// StreamName names a lane's stream.
func StreamName(prefix string, lane cart.Lane) string { return prefix + "-" + string(lane) }

// Setup creates whichever stream or lease table is missing, and waits until all
// are usable. A lane with no shard count gets an on-demand stream. A stream that
// exists is left as it is.
func Setup(ctx context.Context, cfg aws.Config, prefix string, shards map[cart.Lane]int, log *slog.Logger) error {
	client := kinesis.NewFromConfig(cfg)
	var lanes errgroup.Group
	for _, lane := range cart.Lanes {
		lanes.Go(func() error {
			name := StreamName(prefix, lane)
			leases := newLeaseTable(cfg, name)
			if err := leases.ensure(ctx, log); err != nil {
				return err
			}
			if err := ensureStream(ctx, client, name, shards[lane], leases, log); err != nil {
				return fmt.Errorf("set up stream %s: %w", name, err)
			}
			return nil
		})
	}
	return lanes.Wait()
}

func ensureStream(ctx context.Context, client *kinesis.Client, name string, shards int, leases leaseTable, log *slog.Logger) error {
	create := &kinesis.CreateStreamInput{StreamName: &name}
	switch {
	case shards < 0 || shards > math.MaxInt32:
		return fmt.Errorf("a stream cannot have %d shards", shards)
	case shards == 0:
		create.StreamModeDetails = &types.StreamModeDetails{StreamMode: types.StreamModeOnDemand}
	default:
		create.ShardCount = aws.Int32(int32(shards))
	}
	return awsconf.Await(ctx, func(ctx context.Context) (bool, error) {
		found, err := client.DescribeStreamSummary(ctx, &kinesis.DescribeStreamSummaryInput{StreamName: &name})
		if err == nil {
			status := found.StreamDescriptionSummary.StreamStatus
			return status == types.StreamStatusActive || status == types.StreamStatusUpdating, nil
		}
		if _, missing := errors.AsType[*types.ResourceNotFoundException](err); !missing {
			return false, err
		}
		// A new stream reuses shard IDs, so a deleted one's checkpoints must go.
		if err := leases.clear(ctx); err != nil {
			return false, err
		}
		_, err = client.CreateStream(ctx, create)
		if _, exists := errors.AsType[*types.ResourceInUseException](err); exists { // another setup was quicker
			return false, nil
		}
		if err == nil {
			log.Info("created stream", "name", name, "shards", shards)
		}
		return false, err
	})
}
