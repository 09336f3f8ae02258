package kinesis

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cartq/pkg/awsconf"
)

const leaseVersion = 1

// lease is one item of a lease table. It holds no time: a lease has lapsed when
// another worker has seen the same Token and Beat for leaseDuration.
type lease struct {
	ShardID string
	Version int
	// AssignedTo is the worker that reads the shard, if any.
	AssignedTo string
	// Token is new each time the lease is taken, and Beat rises with each of the
	// holder's writes. Together they fence off a former holder, and the present
	// one's own delayed writes.
	Token string
	Beat  int64
	// Checkpoint is the last sequence number whose requests are all final.
	Checkpoint string
	// QuietAt, in Unix milliseconds, is a time after the checkpoint's record and
	// before the next one. It is zero unless the shard has long been idle.
	QuietAt int64
	// WantedBy is a worker that asks the holder to hand the shard over.
	WantedBy string `dynamodbav:"ClaimRequest"`
}

// leaseTable is the table STREAM-leases. A write that is refused fails with an
// error for which awsconf.ConditionFailed is true.
type leaseTable struct {
	client *dynamodb.Client
	name   *string
}

func newLeaseTable(cfg aws.Config, stream string) leaseTable {
	return leaseTable{client: dynamodb.NewFromConfig(cfg), name: aws.String(stream + "-leases")}
}

func (t leaseTable) ensure(ctx context.Context, log *slog.Logger) error {
	return awsconf.EnsureTable(ctx, t.client, &dynamodb.CreateTableInput{
		TableName:            t.name,
		KeySchema:            awsconf.Key("ShardID"),
		AttributeDefinitions: []types.AttributeDefinition{awsconf.Attribute("ShardID", types.ScalarAttributeTypeS)},
	}, log)
}

func (t leaseTable) scan(ctx context.Context) ([]lease, error) {
	var leases []lease
	for pages := dynamodb.NewScanPaginator(t.client, &dynamodb.ScanInput{TableName: t.name, ConsistentRead: aws.Bool(true)}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			var found lease
			err := attributevalue.UnmarshalMap(item, &found)
			if err := cmp.Or(awsconf.CheckVersion(found.Version, leaseVersion), err); err != nil {
				return nil, fmt.Errorf("the lease of %s in %s: %w", found.ShardID, *t.name, err)
			}
			leases = append(leases, found)
		}
	}
	return leases, nil
}

// take replaces a lease with taken, unless it has been written since it was seen.
func (t leaseTable) take(ctx context.Context, seen, taken lease) error {
	values := awsconf.Item{
		":version": awsconf.Number(leaseVersion),
		":worker":  awsconf.String(taken.AssignedTo),
		":token":   awsconf.String(taken.Token),
		":beat":    awsconf.Number(taken.Beat),
	}
	unchanged := "attribute_not_exists(ShardID)"
	if seen.Token != "" {
		unchanged = "#token = :seenToken AND Beat = :seenBeat"
		values[":seenToken"], values[":seenBeat"] = awsconf.String(seen.Token), awsconf.Number(seen.Beat)
	}
	// The second half lets the SDK retry an attempt whose answer was lost.
	return t.update(ctx, taken.ShardID, "SET Version = :version, AssignedTo = :worker, #token = :token, Beat = :beat REMOVE ClaimRequest",
		unchanged+" OR #token = :token AND Beat = :beat", values)
}

// save writes the holder's beat and checkpoint. With no AssignedTo it also
// releases the lease.
func (t leaseTable) save(ctx context.Context, held lease) error {
	update := "SET Beat = :beat, QuietAt = :quiet"
	values := awsconf.Item{":token": awsconf.String(held.Token), ":beat": awsconf.Number(held.Beat), ":quiet": awsconf.Number(held.QuietAt)}
	if held.Checkpoint != "" {
		update += ", Checkpoint = :checkpoint"
		values[":checkpoint"] = awsconf.String(held.Checkpoint)
	}
	if held.AssignedTo == "" {
		update += " REMOVE AssignedTo"
	}
	return t.update(ctx, held.ShardID, update, "#token = :token AND Beat <= :beat", values)
}

// askFor asks a lease's holder for it, unless someone else has asked.
func (t leaseTable) askFor(ctx context.Context, seen lease, worker string) error {
	return t.update(ctx, seen.ShardID, "SET ClaimRequest = :worker", "#token = :token AND attribute_not_exists(ClaimRequest)",
		awsconf.Item{":token": awsconf.String(seen.Token), ":worker": awsconf.String(worker)})
}

func (t leaseTable) delete(ctx context.Context, shard string) error {
	_, err := t.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: t.name, Key: leaseKey(shard)})
	return err
}

func (t leaseTable) clear(ctx context.Context) error {
	leases, err := t.scan(ctx)
	for _, stale := range leases {
		err = cmp.Or(err, t.delete(ctx, stale.ShardID))
	}
	return err
}

func (t leaseTable) update(ctx context.Context, shard, update, condition string, values awsconf.Item) error {
	_, err := t.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                 t.name,
		Key:                       leaseKey(shard),
		UpdateExpression:          &update,
		ConditionExpression:       &condition,
		ExpressionAttributeNames:  map[string]string{"#token": "Token"}, // a reserved word
		ExpressionAttributeValues: values,
	})
	return err
}

func leaseKey(shard string) awsconf.Item { return awsconf.Item{"ShardID": awsconf.String(shard)} }
