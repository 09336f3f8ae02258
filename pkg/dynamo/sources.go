package dynamo

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"cartq/pkg/awsconf"
	"cartq/pkg/cart"
)

// indexedPerSecond is how many of one source's requests a process puts in the
// index. A source is one partition of it, which takes 1,000 writes a second, and
// a throttled index would throttle the table for everyone.
const indexedPerSecond = 10

// sourceSample picks the requests that the source index lists.
type sourceSample struct {
	mu     sync.Mutex
	second int64
	counts map[string]int // of the current second only, so it stays small
}

// admits takes only final status items, so that a request costs one index write, not three.
func (s *sourceSample) admits(item cart.StatusItem) bool {
	if !item.Status.Final() {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if second := time.Now().Unix(); second != s.second {
		s.second, s.counts = second, map[string]int{}
	}
	s.counts[item.Source]++
	return s.counts[item.Source] <= indexedPerSecond
}

// BySource implements cart.Statuses. It lists a request once it is final.
func (s *Statuses) BySource(ctx context.Context, source string, limit int) ([]cart.StatusItem, error) {
	if source == "" || limit < 1 {
		return nil, nil
	}
	// One page holds over a thousand items, which is recent enough.
	out, err := s.client.Query(ctx, &dynamodb.QueryInput{
		TableName:                 s.table,
		IndexName:                 aws.String(sourceIndex),
		KeyConditionExpression:    aws.String("indexed_source = :source"),
		ExpressionAttributeValues: awsconf.Item{":source": awsconf.String(source)},
		ScanIndexForward:          aws.Bool(false),
		Limit:                     aws.Int32(int32(min(limit, math.MaxInt32))),
	})
	if err != nil {
		return nil, err
	}
	var items []cart.StatusItem
	for _, attributes := range out.Items {
		item, err := decode(attributes, time.Now())
		if err != nil {
			return nil, err
		}
		if item.Exists() {
			items = append(items, item)
		}
	}
	return items, nil
}
