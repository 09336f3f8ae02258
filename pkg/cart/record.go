package cart

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
)

// The formats of a queued record. Adding a field that older workers can safely ignore
// makes no new one. EncodeRecord writes the oldest format that can hold a record.
const (
	FirstRecordVersion = 1
	// ReplacesRecordVersion keeps a request from a worker that would hold its items and
	// give up nothing.
	ReplacesRecordVersion = 2
	// PackedRecordVersion is one of the others, compressed.
	PackedRecordVersion = 3
	NewestRecordVersion = PackedRecordVersion
)

type record struct {
	Version  int       `json:"v"`
	Requests []Request `json:"requests"`
}

// EncodeRecord puts requests into one record for a queue or the backend.
func EncodeRecord(requests []Request) ([]byte, error) {
	rec := record{Version: FirstRecordVersion, Requests: requests}
	for i := range requests {
		if len(requests[i].Replaces) > 0 {
			rec.Version = ReplacesRecordVersion
		}
	}
	return json.Marshal(rec)
}

// DecodeRecord reads a record of any format, and refuses one that the API could not have
// written: nothing further on has to distrust a Request.
func DecodeRecord(data []byte) ([]Request, error) {
	var rec record
	plain, err := unpack(data)
	if err == nil {
		err = json.Unmarshal(plain, &rec)
	}
	if rec.Version > NewestRecordVersion {
		return nil, fmt.Errorf("record version %d is newer than this release's %d", rec.Version, NewestRecordVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("record is not readable: %w", err)
	}
	if rec.Version != FirstRecordVersion && rec.Version != ReplacesRecordVersion {
		return nil, fmt.Errorf("record has unknown version %d", rec.Version)
	}
	for i := range rec.Requests {
		if err := rec.Requests[i].check(); err != nil {
			return nil, fmt.Errorf("request %d of the record: %w", i, err)
		}
	}
	return rec.Requests, nil
}

// Check reports the first field that the API could not have written.
func (a Acceptance) Check() error {
	switch {
	case !IsRequestID(a.ID):
		return Invalid("id is not a request ID")
	case !slices.Contains(Lanes[:], a.Lane):
		return Invalid("lane must be hot or normal")
	case a.AcceptedAt.IsZero() || a.Deadline.IsZero():
		return Invalid("accepted_at and deadline are required")
	}
	return cmp.Or(CheckName("user_id", a.UserID), CheckName("source", a.Source))
}

func (r *Request) check() (err error) {
	if r.Items, err = SumItems(r.Items); err != nil {
		return err
	}
	if r.Replaces, err = SumReplaces(r.Replaces); err != nil {
		return err
	}
	if r.LineRevision != 0 && r.Size() != 1 {
		return Invalid("a raise must have one item, and replace none")
	}
	return r.Check()
}
