package web

import (
	"net"
	"net/http"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/time/rate"

	"cartq/pkg/cart"
)

// An address may try wrongKeyBurst wrong keys at once, and then one each wrongKeyInterval.
const (
	wrongKeyBurst    = 10
	wrongKeyInterval = 6 * time.Second
)

// throttle counts by address in fixed memory. Addresses that share a slot share
// its allowance, which only changes how their wrong keys are refused.
type throttle [1024]*rate.Limiter

func newThrottle() (t throttle) {
	for slot := range t {
		t[slot] = rate.NewLimiter(rate.Every(wrongKeyInterval), wrongKeyBurst)
	}
	return t
}

func (t *throttle) allow(address net.IP) bool {
	return t[xxhash.Sum64(address)%uint64(len(t))].Allow()
}

// WrongKey refuses a call whose key has been checked and is not valid: with a 401
// that has the detail, or a 429 once its address has tried too many. As the key is
// checked first, a right one always gets in.
func WrongKey(r *http.Request, key, detail string) *cart.Problem {
	if c := connectionOf(r); c != nil && key != "" && !c.listener.wrongKeys.allow(c.RemoteAddr().(*net.TCPAddr).IP) {
		return &cart.Problem{
			Status: http.StatusTooManyRequests, Code: "rate_limited", RetryAfter: wrongKeyInterval,
			Detail: "the key is wrong, and this address has tried too many wrong keys",
		}
	}
	return cart.Refuse(http.StatusUnauthorized, "unauthorized", "%s", detail)
}
