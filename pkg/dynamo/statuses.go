package dynamo

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cartq/pkg/awsconf"
	"cartq/pkg/cart"
)

// DynamoDB's limits on one batch call, which also must not repeat a key.
const (
	maxBatchGet   = 100
	maxBatchWrite = 25
)

const (
	createCondition = "attribute_not_exists(id) OR expires_at <= :now"
	// stillQueuing lets exactly one of the claim and the timeout win.
	stillQueuing = "#status = :queuing AND attribute_not_exists(timed_out_at) AND nonce = :nonce AND expires_at > :now"
)

// Statuses is cart.Statuses on the table PREFIX-requests. A request costs one
// PutItem and one UpdateItem, as only single writes take a condition. Reads and
// results go in batches.
type Statuses struct {
	client    *dynamodb.Client
	table     *string
	retention time.Duration
	sample    sourceSample
}

// NewStatuses returns a store that keeps each request for retention after it was accepted.
func NewStatuses(cfg aws.Config, prefix string, retention time.Duration) *Statuses {
	return &Statuses{client: dynamodb.NewFromConfig(cfg), table: requestsTable(prefix), retention: retention}
}

// Create implements cart.Statuses.
func (s *Statuses) Create(ctx context.Context, requests []cart.Request) ([]cart.StatusItem, error) {
	queued := make([]cart.StatusItem, len(requests))
	for i, request := range requests {
		queued[i] = request.Queued()
	}
	stored, err := s.writeEach(ctx, queued, s.create)
	if err == nil && slices.ContainsFunc(stored, func(t cart.StatusItem) bool { return !t.Exists() }) {
		err = errors.New("a status item was deleted between its write and its read")
	}
	return stored, err
}

// UpdateIfQueuing implements cart.Statuses.
func (s *Statuses) UpdateIfQueuing(ctx context.Context, items []cart.StatusItem) ([]cart.StatusItem, error) {
	return s.writeEach(ctx, items, s.updateIfQueuing)
}

// Get implements cart.Statuses.
func (s *Statuses) Get(ctx context.Context, ids []string) ([]cart.StatusItem, error) {
	found, err := s.read(ctx, ids, time.Now())
	items := make([]cart.StatusItem, len(ids))
	for i, id := range ids {
		items[i] = found[id]
	}
	return items, err
}

// Finish implements cart.Statuses.
func (s *Statuses) Finish(ctx context.Context, items []cart.StatusItem) error {
	writes := make(map[string]types.WriteRequest, len(items))
	for _, item := range items {
		if _, repeated := writes[item.ID]; repeated {
			continue
		}
		attributes, err := s.encode(item)
		if err != nil {
			return err
		}
		writes[item.ID] = types.WriteRequest{PutRequest: &types.PutRequest{Item: attributes}}
	}
	return inChunks(slices.Collect(maps.Values(writes)), maxBatchWrite, func(left []types.WriteRequest) error {
		return awsconf.Drain(ctx, func() (int, error) {
			out, err := s.client.BatchWriteItem(ctx, &dynamodb.BatchWriteItemInput{
				RequestItems: map[string][]types.WriteRequest{*s.table: left},
			})
			if err != nil {
				return 0, err
			}
			left = out.UnprocessedItems[*s.table]
			return len(left), nil
		})
	})
}

// writeEach makes a conditional write per status item. Where the condition failed it
// then reads the stored items, in one batch.
func (s *Statuses) writeEach(
	ctx context.Context, items []cart.StatusItem, write func(context.Context, cart.StatusItem, time.Time) error,
) ([]cart.StatusItem, error) {
	now := time.Now()
	stored, refused := make([]cart.StatusItem, len(items)), make([]bool, len(items))
	writeErr := inParallel(len(items), func(i int) error {
		err := write(ctx, items[i], now)
		if err == nil {
			stored[i] = items[i]
			stored[i].JustTimedOut = items[i].Status == cart.TimedOut
		} else if refused[i] = awsconf.ConditionFailed(err); refused[i] {
			return nil
		}
		return err
	})
	var ids []string
	for i, item := range items {
		if refused[i] {
			ids = append(ids, item.ID)
		}
	}
	found, readErr := s.read(ctx, ids, now)
	for i, item := range items {
		if refused[i] {
			stored[i] = found[item.ID]
		}
	}
	return stored, errors.Join(writeErr, readErr)
}

func (s *Statuses) create(ctx context.Context, item cart.StatusItem, now time.Time) error {
	attributes, err := s.encode(item)
	if err != nil {
		return err
	}
	_, err = s.client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName:                 s.table,
		Item:                      attributes,
		ConditionExpression:       aws.String(createCondition),
		ExpressionAttributeValues: awsconf.Item{":now": awsconf.Number(now.Unix())},
	})
	return err
}

func (s *Statuses) updateIfQueuing(ctx context.Context, item cart.StatusItem, now time.Time) error {
	update := "SET #status = :status"
	values := awsconf.Item{
		":status":  awsconf.String(string(item.Status)),
		":queuing": awsconf.String(string(cart.IsQueuing)),
		":nonce":   awsconf.Number(item.Nonce),
		":now":     awsconf.Number(now.Unix()),
	}
	if item.Status == cart.TimedOut {
		update += ", timed_out_at = :at"
		values[":at"] = awsconf.Number(item.TimedOutAt.UnixMilli())
	}
	if s.sample.admits(item) {
		update += ", indexed_source = :source"
		values[":source"] = awsconf.String(item.Source)
	}
	_, err := s.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                 s.table,
		Key:                       statusKey(item.ID),
		UpdateExpression:          &update,
		ConditionExpression:       aws.String(stillQueuing),
		ExpressionAttributeNames:  map[string]string{"#status": "status"},
		ExpressionAttributeValues: values,
	})
	return err
}

// read is strongly consistent: a stale answer could take back what a client was
// told. With an error it still returns what it could read.
func (s *Statuses) read(ctx context.Context, ids []string, now time.Time) (map[string]cart.StatusItem, error) {
	var keys []awsconf.Item
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		keys = append(keys, statusKey(id))
	}
	var mu sync.Mutex // guards answers
	var answers []awsconf.Item
	err := inChunks(keys, maxBatchGet, func(left []awsconf.Item) error {
		return awsconf.Drain(ctx, func() (int, error) {
			out, err := s.client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
				RequestItems: map[string]types.KeysAndAttributes{*s.table: {Keys: left, ConsistentRead: aws.Bool(true)}},
			})
			if err != nil {
				return 0, err
			}
			mu.Lock()
			defer mu.Unlock()
			answers, left = append(answers, out.Responses[*s.table]...), out.UnprocessedKeys[*s.table].Keys
			return len(left), nil
		})
	})
	found := make(map[string]cart.StatusItem, len(answers))
	for _, attributes := range answers {
		item, decodeErr := decode(attributes, now)
		if err = cmp.Or(err, decodeErr); item.Exists() {
			found[item.ID] = item
		}
	}
	return found, err
}
