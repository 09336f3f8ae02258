package cart

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
)

// The formats of a queued record. Adding a field that older workers can safely ignore
// makes no new one. A record is written in the oldest format that can hold it.
const (
	firstRecordVersion = 1
	// replacesRecordVersion keeps a request from a worker that would hold its items and
	// give up nothing.
	replacesRecordVersion = 2
	newestRecordVersion   = replacesRecordVersion
)

type record struct {
	Version  int       `json:"v"`
	Requests []Request `json:"requests"`
}

// EncodeRecord packs requests into one record for a queue or the backend.
func EncodeRecord(requests []Request) ([]byte, error) {
	rec := record{Version: firstRecordVersion, Requests: requests}
	for i := range requests {
		if len(requests[i].Replaces) > 0 {
			rec.Version = replacesRecordVersion
		}
	}
	return json.Marshal(rec)
}

// DecodeRecord unpacks a record, and refuses one that the API could not have
// written: nothing further on has to distrust a Request.
func DecodeRecord(data []byte) ([]Request, error) {
	var rec record
	err := json.Unmarshal(data, &rec)
	if rec.Version > newestRecordVersion {
		return nil, fmt.Errorf("record version %d is newer than this release's %d", rec.Version, newestRecordVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("record is not readable: %w", err)
	}
	if rec.Version < firstRecordVersion {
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
