package cart

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
)

// RecordVersion is the format of a queued record. Adding a field that older
// workers can safely ignore does not change it.
const RecordVersion = 1

type record struct {
	Version  int       `json:"v"`
	Requests []Request `json:"requests"`
}

// EncodeRecord packs requests into one record for a queue or the backend.
func EncodeRecord(requests []Request) ([]byte, error) {
	return json.Marshal(record{Version: RecordVersion, Requests: requests})
}

// DecodeRecord unpacks a record, and refuses one that the API could not have
// written: nothing further on has to distrust a Request.
func DecodeRecord(data []byte) ([]Request, error) {
	var rec record
	err := json.Unmarshal(data, &rec)
	if rec.Version > RecordVersion {
		return nil, fmt.Errorf("record version %d is newer than this release's %d", rec.Version, RecordVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("record is not readable: %w", err)
	}
	if rec.Version != RecordVersion {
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
	if r.LineRevision != 0 && len(r.Items) != 1 {
		return Invalid("a raise must have one item")
	}
	return r.Check()
}
