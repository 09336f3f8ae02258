package postgres

import (
	"context"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"cartq/pkg/cart"
)

// laneShards names the shards. Their number and hotShard are part of the stored
// format, as every instance must put a product in the same one.
var laneShards = map[cart.Lane][]string{
	cart.Hot:    {"hot-0", "hot-1", "hot-2", "hot-3"},
	cart.Normal: {"normal-0", "normal-1"},
}

func hotShard(sku string) string {
	names := laneShards[cart.Hot]
	return names[crc32.ChecksumIEEE([]byte(sku))%uint32(len(names))]
}

// shard is this instance's end of one.
type shard struct {
	name    string
	lane    cart.Lane
	reading atomic.Bool   // this instance has a reader on it
	arrived chan struct{} // holds a token while there may be records
}

func newShards() map[string]*shard {
	shards := map[string]*shard{}
	for lane, names := range laneShards {
		for _, name := range names {
			shards[name] = &shard{name: name, lane: lane, arrived: make(chan struct{}, 1)}
		}
	}
	return shards
}

func (sh *shard) wake() {
	select {
	case sh.arrived <- struct{}{}:
	default:
	}
}

// Publish implements cart.Publisher, with one statement.
func (s *Store) Publish(ctx context.Context, _ cart.Lane, requests []cart.Request) error {
	shards, records, err := recordsOf(requests)
	if err == nil {
		_, err = s.exec(ctx, "INSERT INTO cartq_queue (shard, record, part) SELECT * FROM unnest($1::text[], $2::bytea[]) WITH ORDINALITY", shards, records)
	}
	if err == nil {
		s.wakeReaders(shards)
	}
	return err
}

func (s *Store) wakeReaders(shards []string) {
	for _, name := range slices.Compact(shards) {
		if sh := s.shards[name]; sh.reading.Load() {
			sh.wake()
		} else {
			s.announce([]announcement{{Shard: name}})
		}
	}
}

// recordsOf returns the records that hold some requests, and the shard of each.
func recordsOf(requests []cart.Request) (shards []string, records [][]byte, err error) {
	byShard, normal := map[string][]cart.Request{}, laneShards[cart.Normal]
	first := rand.N(len(normal))
	for i, request := range requests {
		name := normal[(first+i/cart.NormalRun)%len(normal)]
		if request.Lane == cart.Hot {
			name = hotShard(request.HotSKU)
		}
		byShard[name] = append(byShard[name], request)
	}
	for name, requests := range byShard {
		for len(requests) > 0 {
			n := fitInRecord(requests)
			record, err := cart.EncodeRecord(requests[:n])
			if err != nil {
				return nil, nil, err
			}
			shards, records, requests = append(shards, name), append(records, record), requests[n:]
		}
	}
	return shards, records, nil
}

// fitInRecord returns how many requests from the front go into one record, which
// keeps it to about a megabyte.
func fitInRecord(requests []cart.Request) (n int) {
	for items := 0; n < min(len(requests), cart.MaxBatchRequests) && items < cart.MaxBatchItems; n++ {
		items += requests[n].Size()
	}
	return n
}
