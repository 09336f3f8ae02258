package kinesis

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"cartq/pkg/awsconf"
	"cartq/pkg/cart"
)

const (
	// maxRecordBytes lets a record be parked whole in the shared documents. Only a lone
	// request, whose SKUs are nothing but quotes, can pass it, and by little.
	maxRecordBytes = 256 << 10
	// One PutRecords call, with room for a last record and the partition keys
	// under the 5 MiB that is safe in every region.
	maxCallRecords, maxCallBytes = 500, 4 << 20
)

// Publisher is cart.Publisher. It puts many requests into a record, so that a
// hot product is bound by its shard's 1 MB a second, not by its 1,000 records.
type Publisher struct {
	// WorkersRead, if set, returns the newest format of record that every worker reads.
	// Records are compressed only while that allows it.
	WorkersRead func(now time.Time) int

	client *kinesis.Client
	prefix string
}

// NewPublisher returns the API's end of the queue.
func NewPublisher(cfg aws.Config, prefix string) *Publisher {
	return &Publisher{client: kinesis.NewFromConfig(cfg), prefix: prefix}
}

// Publish implements cart.Publisher. A hot product's requests keep their order.
func (p *Publisher) Publish(ctx context.Context, lane cart.Lane, requests []cart.Request) error {
	waiting := map[string][][]byte{} // the records of each partition key, in order
	packed := p.WorkersRead != nil && p.WorkersRead(time.Now()) >= cart.PackedRecordVersion
	for key, group := range partitions(lane, requests) {
		records, err := encode(group, packed)
		if err != nil {
			return err
		}
		waiting[key] = records
	}
	stream := StreamName(p.prefix, lane)
	for len(waiting) > 0 {
		if err := p.put(ctx, stream, nextCall(waiting)); err != nil {
			return fmt.Errorf("publish to %s: %w", stream, err)
		}
	}
	return nil
}

// Ready reports whether both streams can be reached.
func (p *Publisher) Ready(ctx context.Context) error {
	for _, lane := range cart.Lanes {
		// Not DescribeStreamSummary: a whole account gets only 20 of those a second.
		_, err := p.client.ListShards(ctx, &kinesis.ListShardsInput{StreamName: aws.String(StreamName(p.prefix, lane)), MaxResults: aws.Int32(1)})
		if err != nil {
			return err
		}
	}
	return nil
}

// put sends records again until none is refused inside a successful answer.
func (p *Publisher) put(ctx context.Context, stream string, left []types.PutRecordsRequestEntry) error {
	var refusal string
	err := awsconf.Drain(ctx, func() (int, error) {
		out, err := p.client.PutRecords(ctx, &kinesis.PutRecordsInput{StreamName: &stream, Records: left})
		if err != nil {
			return 0, err
		}
		if len(out.Records) != len(left) {
			return 0, fmt.Errorf("%d records got %d results", len(left), len(out.Records))
		}
		var refused []types.PutRecordsRequestEntry
		for i, result := range out.Records {
			if result.ErrorCode != nil {
				refused, refusal = append(refused, left[i]), *result.ErrorCode
			}
		}
		left = refused
		return len(left), nil
	})
	if err != nil && refusal != "" {
		return fmt.Errorf("%s: %w", refusal, err)
	}
	return err
}

func partitions(lane cart.Lane, requests []cart.Request) map[string][]cart.Request {
	groups := map[string][]cart.Request{}
	if lane == cart.Hot {
		for _, request := range requests {
			groups[request.HotSKU] = append(groups[request.HotSKU], request)
		}
		return groups
	}
	for group := range slices.Chunk(requests, cart.NormalRun) {
		groups[rand.Text()] = group
	}
	return groups
}

// encode makes records of requests, halving them until each is small enough.
func encode(requests []cart.Request, packed bool) ([][]byte, error) {
	record, err := cart.EncodeRecord(requests)
	if err != nil || len(record) <= maxRecordBytes || len(requests) == 1 {
		if packed {
			record = cart.PackRecord(record)
		}
		return [][]byte{record}, err
	}
	first, err := encode(requests[:len(requests)/2], packed)
	if err != nil {
		return nil, err
	}
	second, err := encode(requests[len(requests)/2:], packed)
	return append(first, second...), err
}

// nextCall takes at most one record of each key out of waiting, as PutRecords
// promises no order within a call.
func nextCall(waiting map[string][][]byte) (call []types.PutRecordsRequestEntry) {
	size := 0
	for key, records := range waiting {
		if len(call) == maxCallRecords || size >= maxCallBytes {
			break
		}
		call = append(call, types.PutRecordsRequestEntry{PartitionKey: &key, Data: records[0]})
		size += len(records[0])
		waiting[key] = records[1:]
		if len(records) == 1 {
			delete(waiting, key)
		}
	}
	return call
}
