package kinesis

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"
	kcl "github.com/vmware/vmware-go-kcl-v2/clientlibrary/interfaces"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
)

const (
	// readInterval spaces a shard's five reads a second evenly. Left alone, KCL
	// makes them at once and then stalls for the rest of the second.
	readInterval = 203 * time.Millisecond
	// A throttle also stalls it, so for a while after one the reads keep a wider margin.
	throttledReadInterval, throttledFor = 250 * time.Millisecond, time.Minute
)

// processor turns the records read under one lease into deliveries. KCL moves on whatever a
// processor does, so once a delivery is skipped or fails the lease has ended,
// and the checkpoint stays where it is.
type processor struct {
	lane   cart.Lane
	handle func(context.Context, cart.Delivery) error
	leases *checkpointer

	shard string
	lease *heldLease
}

// CreateProcessor makes a processor the factory of its own copies.
func (p processor) CreateProcessor() kcl.IRecordProcessor { return &p }

func (p *processor) Initialize(input *kcl.InitializationInput) {
	p.shard, p.lease = input.ShardId, p.leases.heldLease(input.ShardId)
}

func (p *processor) ProcessRecords(input *kcl.ProcessRecordsInput) {
	if err := context.Cause(p.leases.running); err != nil {
		p.lease.end(err)
	}
	// Reads that bring records count too, as a busy shard may never be read to its very tip.
	if len(input.Records) > 0 || input.MillisBehindLatest < time.Second.Milliseconds() {
		p.leases.watcher.reportReached(p.shard)
	}
	if len(input.Records) > 0 && p.lease.live() {
		if err := p.deliver(input.Records); err != nil {
			p.lease.end(err)
		} else {
			// This only notes the number, so it cannot fail.
			_ = input.Checkpointer.Checkpoint(input.Records[len(input.Records)-1].SequenceNumber)
		}
	}
	if len(input.Records) == 0 && input.MillisBehindLatest == 0 && p.lease.live() {
		p.lease.caughtUp(*input.CacheEntryTime)
	}
	// Between deliveries is the one place where a shard can change hands cleanly.
	if seen := p.leases.watcher.latest().leases[p.shard]; seen.WantedBy != "" && seen.Token == p.lease.current().Token {
		p.lease.end(errAskedFor)
	}
	_ = pause.For(p.leases.running, p.leases.watcher.readInterval()-time.Since(*input.CacheEntryTime)) // a stop cuts the pause short
}

func (p *processor) Shutdown(input *kcl.ShutdownInput) {
	// A nil checkpoint says that the shard is finished, and lets its children start.
	if input.ShutdownReason == kcl.TERMINATE && p.lease.live() {
		_ = input.Checkpointer.Checkpoint(nil)
	}
}

func (p *processor) deliver(records []types.Record) error {
	delivery := cart.Delivery{Lane: p.lane, Shard: p.shard}
	for _, record := range records {
		data := record.Data[len(wrapper):]
		requests, err := cart.DecodeRecord(data)
		if err != nil {
			delivery.Unreadable = append(delivery.Unreadable,
				cart.Unreadable{Sequence: aws.ToString(record.SequenceNumber), Data: data, Cause: err.Error()})
		}
		delivery.Requests = append(delivery.Requests, requests...)
	}
	ctx, cancel := context.WithCancel(p.lease.ctx)
	defer cancel()
	defer context.AfterFunc(p.leases.running, cancel)()
	return p.handle(ctx, delivery)
}
