package localstack

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"cartq/pkg/awsconf"
)

// Split halves the stream's widest open shard, and waits until that is done.
func (e Endpoints) Split(ctx context.Context, stream string) error {
	return e.reshard(ctx, stream, func(client *kinesis.Client, open []types.Shard) error {
		widest := slices.MaxFunc(open, func(a, b types.Shard) int { return width(a).Cmp(width(b)) })
		middle := new(big.Int).Rsh(width(widest), 1)
		_, err := client.SplitShard(ctx, &kinesis.SplitShardInput{
			StreamName: &stream, ShardToSplit: widest.ShardId, NewStartingHashKey: aws.String(middle.Add(middle, firstKey(widest)).String()),
		})
		return err
	})
}

// Merge joins the stream's first two open shards, and waits until that is done.
func (e Endpoints) Merge(ctx context.Context, stream string) error {
	return e.reshard(ctx, stream, func(client *kinesis.Client, open []types.Shard) error {
		if len(open) < 2 {
			return errors.New(stream + " has only one open shard")
		}
		_, err := client.MergeShards(ctx, &kinesis.MergeShardsInput{
			StreamName: &stream, ShardToMerge: open[0].ShardId, AdjacentShardToMerge: open[1].ShardId,
		})
		return err
	})
}

// reshard gives change the open shards in the order of their hash keys.
func (e Endpoints) reshard(ctx context.Context, stream string, change func(*kinesis.Client, []types.Shard) error) error {
	client, list := kinesis.NewFromConfig(e.Config()), &kinesis.ListShardsInput{StreamName: &stream}
	before, err := client.ListShards(ctx, list)
	if err != nil {
		return err
	}
	open := slices.DeleteFunc(slices.Clone(before.Shards), func(s types.Shard) bool { return s.SequenceNumberRange.EndingSequenceNumber != nil })
	slices.SortFunc(open, func(a, b types.Shard) int { return firstKey(a).Cmp(firstKey(b)) })
	if err := change(client, open); err != nil {
		return err
	}
	return awsconf.Await(ctx, func(ctx context.Context) (bool, error) {
		after, err := client.ListShards(ctx, list)
		return err == nil && len(after.Shards) > len(before.Shards), err
	})
}

func firstKey(shard types.Shard) *big.Int {
	key, _ := new(big.Int).SetString(*shard.HashKeyRange.StartingHashKey, 10)
	return key
}

func width(shard types.Shard) *big.Int {
	last, _ := new(big.Int).SetString(*shard.HashKeyRange.EndingHashKey, 10)
	return last.Sub(last, firstKey(shard))
}
