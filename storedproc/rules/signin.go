package rules

import (
	"slices"
	"time"

	"cartq/pkg/cart"
)

// maxSignIns is far more than a guest makes while one request waits.
const maxSignIns = 8

// SignIn records that a cart was merged into a member's, so that requests which
// were waiting then can follow it.
type SignIn struct {
	Member string    `json:"member"`
	At     time.Time `json:"at"`
	// Raises has, by SKU, the lines for which a raise may have been waiting.
	Raises map[string]MovedLine `json:"raises,omitzero"`
}

// MovedLine turns a raise of a guest's line into one of the member's.
type MovedLine struct {
	GuestRevision  int64 `json:"guest_rev"`
	MemberRevision int64 `json:"member_rev"`
	// MemberUnits were the member's own. They come on top of the raise's total.
	MemberUnits int64 `json:"member_units,omitzero"`
}

func (c *Cart) signedIn(signIn SignIn) {
	c.SignIns = append(c.SignIns[max(0, len(c.SignIns)+1-maxSignIns):], signIn)
}

// followSignIns returns a request as the user who now has its cart would have
// made it. It returns nil if that user is not locked yet.
func (s *State) followSignIns(request *cart.Request) *cart.Request {
	// AcceptedAt is cut to the millisecond. A request from the same millisecond as a
	// merge came after it, or else beside it, and stays with the guest.
	since := request.AcceptedAt.Add(time.Millisecond - time.Microsecond)
	for {
		signIns := s.cart(request.UserID).SignIns
		next := slices.IndexFunc(signIns, func(signIn SignIn) bool { return signIn.At.After(since) })
		if next < 0 || len(request.Items) == 0 {
			return request
		}
		if s.Needs([]string{signIns[next].Member}, nil) {
			return nil
		}
		request, since = signIns[next].move(*request), signIns[next].At
	}
}

func (signIn SignIn) move(request cart.Request) *cart.Request {
	request.UserID = signIn.Member
	if request.LineRevision == 0 {
		return &request
	}
	total := request.Items[0]
	if line, moved := signIn.Raises[total.SKU]; moved && line.GuestRevision == request.LineRevision {
		request.LineRevision = line.MemberRevision
		request.Items = []cart.Item{{SKU: total.SKU, Quantity: total.Quantity + line.MemberUnits}}
	} else {
		request.LineRevision = noRevision
	}
	return &request
}
