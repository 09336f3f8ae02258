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
func (s *Statuses) Create(ctx context.Context, requests []cart.Request) ([]cart.Ticket, error) {
	queued := make([]cart.Ticket, len(requests))
	for i, request := range requests {
		queued[i] = request.Queued()
	}
	stored, err := s.writeEach(ctx, queued, s.create)
	if err == nil && slices.ContainsFunc(stored, func(t cart.Ticket) bool { return !t.Exists() }) {
		err = errors.New("a status item was deleted between its write and its read")
	}
	return stored, err
}

// Leave implements cart.Statuses.
func (s *Statuses) Leave(ctx context.Context, tickets []cart.Ticket) ([]cart.Ticket, error) {
	return s.writeEach(ctx, tickets, s.leave)
}

// Get implements cart.Statuses.
func (s *Statuses) Get(ctx context.Context, ids []string) ([]cart.Ticket, error) {
	found, err := s.read(ctx, ids, time.Now())
	tickets := make([]cart.Ticket, len(ids))
	for i, id := range ids {
		tickets[i] = found[id]
	}
	return tickets, err
}

// Finish implements cart.Statuses.
func (s *Statuses) Finish(ctx context.Context, tickets []cart.Ticket) error {
	writes := make(map[string]types.WriteRequest, len(tickets))
	for _, ticket := range tickets {
		if _, repeated := writes[ticket.ID]; repeated {
			continue
		}
		item, err := s.encode(ticket)
		if err != nil {
			return err
		}
		writes[ticket.ID] = types.WriteRequest{PutRequest: &types.PutRequest{Item: item}}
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

// writeEach makes a conditional write per ticket, and then reads in one batch
// what stood in the way of those that were refused.
func (s *Statuses) writeEach(
	ctx context.Context, tickets []cart.Ticket, write func(context.Context, cart.Ticket, time.Time) error,
) ([]cart.Ticket, error) {
	now := time.Now()
	stored, refused := make([]cart.Ticket, len(tickets)), make([]bool, len(tickets))
	writeErr := inParallel(len(tickets), func(i int) error {
		err := write(ctx, tickets[i], now)
		if err == nil {
			stored[i] = tickets[i]
		} else if refused[i] = awsconf.ConditionFailed(err); refused[i] {
			return nil
		}
		return err
	})
	var ids []string
	for i, ticket := range tickets {
		if refused[i] {
			ids = append(ids, ticket.ID)
		}
	}
	found, readErr := s.read(ctx, ids, now)
	for i, ticket := range tickets {
		if refused[i] {
			stored[i] = found[ticket.ID]
		}
	}
	return stored, errors.Join(writeErr, readErr)
}

func (s *Statuses) create(ctx context.Context, ticket cart.Ticket, now time.Time) error {
	item, err := s.encode(ticket)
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

func (s *Statuses) leave(ctx context.Context, ticket cart.Ticket, now time.Time) error {
	update := "SET #status = :status"
	values := awsconf.Item{
		":status":  awsconf.String(string(ticket.Status)),
		":queuing": awsconf.String(string(cart.IsQueuing)),
		":nonce":   awsconf.Number(ticket.Nonce),
		":now":     awsconf.Number(now.Unix()),
	}
	if ticket.Status == cart.TimedOut {
		update += ", timed_out_at = :at"
		values[":at"] = awsconf.Number(ticket.TimedOutAt.UnixMilli())
	}
	if s.sample.admits(ticket) {
		update += ", indexed_source = :source"
		values[":source"] = awsconf.String(ticket.Source)
	}
	_, err := s.client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:                 s.table,
		Key:                       statusKey(ticket.ID),
		UpdateExpression:          &update,
		ConditionExpression:       aws.String(leaveCondition),
		ExpressionAttributeNames:  map[string]string{"#status": "status"},
		ExpressionAttributeValues: values,
	})
	return err
}

// read is strongly consistent: a stale answer could take back what a client was
// told. With an error it still returns what it could read.
func (s *Statuses) read(ctx context.Context, ids []string, now time.Time) (map[string]cart.Ticket, error) {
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
	found := make(map[string]cart.Ticket, len(items))
	for _, item := range items {
		ticket, decodeErr := decode(item, now)
		if err = cmp.Or(err, decodeErr); ticket.Exists() {
			found[ticket.ID] = ticket
		}
	}
	return found, err
}
