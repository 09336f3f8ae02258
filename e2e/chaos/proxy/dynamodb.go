package proxy

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// Unprocessed hands back the second half of a batch's items, as a busy table does.
func Unprocessed(call Call, next Next) Reply {
	if call.Op != "BatchWriteItem" && call.Op != "BatchGetItem" {
		return next(call)
	}
	member, left := "UnprocessedItems", object{}
	tables := decode[object](decode[object](call.Body)["RequestItems"])
	for table, wanted := range tables {
		if call.Op == "BatchWriteItem" {
			if first, second := halves(wanted); len(second) > 0 {
				tables[table], left[table] = encode(first), encode(second)
			}
		} else if first, second := halves(decode[object](wanted)["Keys"]); len(second) > 0 {
			member, tables[table], left[table] = "UnprocessedKeys", with(wanted, "Keys", first), with(wanted, "Keys", second)
		}
	}
	call.Body = with(call.Body, "RequestItems", tables)
	reply := next(call)
	if reply.Status == http.StatusOK && len(left) > 0 {
		reply.Body = with(reply.Body, member, left)
	}
	return reply
}

// StaleReads answers any read that did not ask to be consistent from a replica
// that has seen no write.
func StaleReads(call Call, next Next) Reply {
	type read struct {
		ConsistentRead bool
		RequestItems   object
	}
	switch call.Op {
	case "GetItem", "Query", "Scan":
		if !decode[read](call.Body).ConsistentRead {
			return Reply{Status: http.StatusOK, Body: []byte("{}")}
		}
	case "BatchGetItem":
		for _, table := range decode[read](call.Body).RequestItems {
			if !decode[read](table).ConsistentRead {
				return Reply{Status: http.StatusOK, Body: []byte("{}")}
			}
		}
	}
	return next(call)
}

func halves(array jsontext.Value) (first, second []jsontext.Value) {
	all := decode[[]jsontext.Value](array)
	middle := (len(all) + 1) / 2
	return all[:middle], all[middle:]
}
