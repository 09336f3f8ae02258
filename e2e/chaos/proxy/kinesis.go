package proxy

import (
	"crypto/md5"
	"math/big"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"cartq/pkg/cart"
)

type putRecords struct {
	StreamName string
	Records    []record
}

type record struct {
	PartitionKey string
	Data         []byte
}

// PartialPuts refuses every other record of a PutRecords call, starting with the
// first, inside a successful answer.
func PartialPuts(call Call, next Next) Reply {
	return refuseRecords(call, next, func(_ string, i int, _ record) bool { return i%2 == 0 })
}

// ExpireIterators answers a read as if its iterator were five minutes old.
func ExpireIterators(call Call, next Next) Reply {
	if call.Op != "GetRecords" {
		return next(call)
	}
	return awsError(http.StatusBadRequest, "ExpiredIteratorException")
}

// FarBehind says of a read that it is hours short of the shard's tip.
func FarBehind(call Call, next Next) Reply {
	reply := next(call)
	if reply.Status == http.StatusOK {
		reply.Body = with(reply.Body, "MillisBehindLatest", (5 * time.Hour).Milliseconds())
	}
	return reply
}

// Duplicate puts every record on its stream twice.
func Duplicate(call Call, next Next) Reply {
	if call.Op == "PutRecords" {
		next(call)
	}
	return next(call)
}

// Skew shifts the deadlines in published requests, so that workers and the API
// disagree on when they pass, as they would with clocks so far apart.
func Skew(by time.Duration) Rule {
	return On(func(call Call, next Next) Reply {
		put := decode[putRecords](call.Body)
		for i := range put.Records {
			requests, err := cart.DecodeRecord(put.Records[i].Data)
			if err != nil {
				continue
			}
			for j := range requests {
				requests[j].Deadline = requests[j].Deadline.Add(by)
			}
			put.Records[i].Data, _ = cart.EncodeRecord(requests) // what was decoded can be encoded
		}
		call.Body = encode(put)
		return next(call)
	}, "PutRecords")
}

// ShardLimits throttles what a real shard would and kinesalite does not. It
// learns the shards and iterators from the calls that pass, so it has to be in
// force from the start.
func ShardLimits() Rule {
	l := &limits{shards: map[string][]shard{}, iterators: map[string]string{}}
	return l.apply
}

// What one shard takes in a second.
const (
	writeRecords, writeBytes = 1000, 1 << 20
	readCalls, readBytes     = 5, 2 << 20
)

type shard struct {
	ID                  string `json:"ShardId"`
	HashKeyRange        struct{ StartingHashKey, EndingHashKey string }
	SequenceNumberRange struct{ EndingSequenceNumber string }
}

type usage struct{ writeRecords, writeBytes, readCalls, readBytes int }

type limits struct {
	mu        sync.Mutex
	shards    map[string][]shard // by stream
	iterators map[string]string  // to stream/shard
	second    int64
	used      map[string]*usage // in this second, by stream/shard
}

func (l *limits) apply(call Call, next Next) Reply {
	switch call.Op {
	case "PutRecords":
		return refuseRecords(call, next, l.overWriteLimit)
	case "GetRecords", "GetShardIterator", "ListShards":
	default:
		return next(call)
	}
	asked := decode[struct {
		StreamName, ShardIterator string
		ShardID                   string `json:"ShardId"`
	}](call.Body)
	if call.Op == "GetRecords" && l.overReadLimit(asked.ShardIterator) {
		return Throttle(call, next)
	}
	reply := next(call)
	if reply.Status != http.StatusOK {
		return reply
	}
	answer := decode[struct {
		Shards                           []shard
		Records                          []record
		ShardIterator, NextShardIterator string
	}](reply.Body)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch call.Op {
	case "ListShards":
		l.shards[asked.StreamName] = answer.Shards
	case "GetShardIterator":
		l.iterators[answer.ShardIterator] = asked.StreamName + "/" + asked.ShardID
	case "GetRecords":
		name := l.iterators[asked.ShardIterator]
		l.iterators[answer.NextShardIterator] = name
		for _, read := range answer.Records {
			l.usage(name).readBytes += len(read.Data)
		}
	}
	return reply
}

func (l *limits) overReadLimit(iterator string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	used := l.usage(l.iterators[iterator])
	used.readCalls++
	return used.readCalls > readCalls || used.readBytes > readBytes
}

func (l *limits) overWriteLimit(stream string, _ int, put record) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.IndexFunc(l.shards[stream], func(s shard) bool { return s.takes(put.PartitionKey) })
	if at < 0 { // nobody has listed the shards yet
		return false
	}
	used := l.usage(stream + "/" + l.shards[stream][at].ID)
	if used.writeRecords == writeRecords || used.writeBytes+len(put.Data) > writeBytes {
		return true
	}
	used.writeRecords++
	used.writeBytes += len(put.Data)
	return false
}

func (l *limits) usage(name string) *usage {
	if second := time.Now().Unix(); second != l.second {
		l.second, l.used = second, map[string]*usage{}
	}
	if l.used[name] == nil {
		l.used[name] = &usage{}
	}
	return l.used[name]
}

func (s shard) takes(partitionKey string) bool {
	sum := md5.Sum([]byte(partitionKey))
	hash := new(big.Int).SetBytes(sum[:])
	first, _ := new(big.Int).SetString(s.HashKeyRange.StartingHashKey, 10)
	last, _ := new(big.Int).SetString(s.HashKeyRange.EndingHashKey, 10)
	return s.SequenceNumberRange.EndingSequenceNumber == "" && first.Cmp(hash) <= 0 && hash.Cmp(last) <= 0
}

// refuseRecords leaves the refused records out of a PutRecords call, and puts
// their failures into its answer.
func refuseRecords(call Call, next Next, refuses func(stream string, i int, put record) bool) Reply {
	if call.Op != "PutRecords" {
		return next(call)
	}
	put := decode[putRecords](call.Body)
	var kept []record
	var refused []int
	for i, each := range put.Records {
		if refuses(put.StreamName, i, each) {
			refused = append(refused, i)
		} else {
			kept = append(kept, each)
		}
	}
	if len(refused) == 0 {
		return next(call)
	}
	reply := Reply{Status: http.StatusOK}
	if len(kept) > 0 {
		call.Body = encode(putRecords{put.StreamName, kept})
		if reply = next(call); reply.Status != http.StatusOK {
			return reply
		}
	}
	answer := decode[struct {
		FailedRecordCount int
		Records           []jsontext.Value
	}](reply.Body)
	for _, i := range refused {
		answer.Records = slices.Insert(answer.Records, i, encode(map[string]string{"ErrorCode": throttled, "ErrorMessage": "injected by the proxy"}))
		answer.FailedRecordCount++
	}
	reply.Body = encode(answer)
	return reply
}
