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
	// leaveCondition lets exactly one of the claim and the timeout win.
	leaveCondition = "#status = :queuing AND attribute_not_exists(timed_out_at) AND nonce = :nonce AND expires_at > :now"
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

// NewStatuses returns a store that forgets a request retention after it was accepted.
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
func (s *Statuses) UpdateIfQueuing(ctx context.Context, statusItems []cart.StatusItem) ([]cart.StatusItem, error) {
	return s.writeEach(ctx, statusItems, s.leave)
}

// Get implements cart.Statuses.
func (s *Statuses) Get(ctx context.Context, ids []string) ([]cart.StatusItem, error) {
	found, err := s.read(ctx, ids, time.Now())
	statusItems := make([]cart.StatusItem, len(ids))
	for i, id := range ids {
		statusItems[i] = found[id]
	}
	return statusItems, err
}

// Finish implements cart.Statuses.
func (s *Statuses) Finish(ctx context.Context, statusItems []cart.StatusItem) error {
	writes := make(map[string]types.WriteRequest, len(statusItems))
	for _, statusItem := range statusItems {
		if _, repeated := writes[statusItem.ID]; repeated {
			continue
		}
		item, err := s.encode(statusItem)
		if err != nil {
			return err
		}
		writes[statusItem.ID] = types.WriteRequest{PutRequest: &types.PutRequest{Item: item}}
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

// writeEach makes a conditional write per status item, and then reads in one batch
// what stood in the way of those that were refused.
func (s *Statuses) writeEach(
	ctx context.Context, statusItems []cart.StatusItem, write func(context.Context, cart.StatusItem, time.Time) error,
) ([]cart.StatusItem, error) {
	now := time.Now()
	stored, refused := make([]cart.StatusItem, len(statusItems)), make([]bool, len(statusItems))
	writeErr := inParallel(len(statusItems), func(i int) error {
		err := write(ctx, statusItems[i], now)
		if err == nil {
			stored[i] = statusItems[i]
		} else if refused[i] = awsconf.ConditionFailed(err); refused[i] {
			return nil
		}
		return err
	})
	var ids []string
	for i, statusItem := range statusItems {
		if refused[i] {
			ids = append(ids, statusItem.ID)
		}
	}
	found, readErr := s.read(ctx, ids, now)
	for i, statusItem := range statusItems {
		if refused[i] {
			stored[i] = found[statusItem.ID]
		}
	}
	return stored, errors.Join(writeErr, readErr)
}

func (s *Statuses) create(ctx context.Context, statusItem cart.StatusItem, now time.Time) error {
	item, err := s.encode(statusItem)
	if err != nil {
		return err
	}
	_, err = s.client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName:                 s.table,
		Item:                      item,
		ConditionExpression:       aws.String(createCondition),
		ExpressionAttributeValues: awsconf.Item{":now": awsconf.Number(now.Unix())},
	})
	return err
}

func (s *Statuses) leave(ctx context.Context, statusItem cart.StatusItem, now time.Time) error {
	update := "SET #status = :status"
	values := awsconf.Item{
		":status":  awsconf.String(string(statusItem.Status)),
		":queuing": awsconf.String(string(cart.IsQueuing)),
		":nonce":   awsconf.Number(statusItem.Nonce),
		":now":     awsconf.Number(now.Unix()),
	}
	if statusItem.Status == cart.TimedOut {
		update += ", timed_out_at = :at"
		values[":at"] = awsconf.Number(statusItem.TimedOutAt.UnixMilli())
	}
	if s.sample.admits(statusItem) {
		update += ", indexed_source = :source"
		values[":source"] = awsconf.String(statusItem.Source)
	}
	_, err := s.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                 s.table,
		Key:                       statusKey(statusItem.ID),
		UpdateExpression:          &update,
		ConditionExpression:       aws.String(leaveCondition),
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
	var mu sync.Mutex // guards items
	var items []awsconf.Item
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
			items, left = append(items, out.Responses[*s.table]...), out.UnprocessedKeys[*s.table].Keys
			return len(left), nil
		})
	})
	found := make(map[string]cart.StatusItem, len(items))
	for _, item := range items {
		statusItem, decodeErr := decode(item, now)
		if err = cmp.Or(err, decodeErr); statusItem.Exists() {
			found[statusItem.ID] = statusItem
		}
	}
	return found, err
}
