package results

import (
	"context"
	"time"

	"cartq/pkg/cart"
)

// Source is how results reach this instance. With any Source, whoever knows a
// result may also pass it to Results.Tell.
type Source interface {
	// Run passes the final status items of watched requests to tell until ctx ends.
	Run(ctx context.Context, tell func([]cart.StatusItem))
	// Watch says that a call waits for a stored request until stop is called. The
	// backlog ahead of the request should have drained by turnAt.
	Watch(request *cart.Acceptance, turnAt time.Time) (stop func())
	// Grace is how long every call waits for its result, even if it asked not to.
	Grace() time.Duration
	// MayExist says, without reading the store, whether it could have a request.
	MayExist(id string) bool
}

// InProcess is the Source for a worker in this process that calls Tell. mayExist
// is nil if the store cannot answer that from memory.
func InProcess(mayExist func(id string) bool) Source { return inProcess{mayExist} }

type inProcess struct{ mayExist func(id string) bool }

func (inProcess) Run(context.Context, func([]cart.StatusItem)) {}

func (inProcess) Watch(*cart.Acceptance, time.Time) func() { return func() {} }

// Grace is worth the wait because telling a client is_queuing would cost a commit,
// just as the result does.
func (inProcess) Grace() time.Duration { return 25 * time.Millisecond }

func (p inProcess) MayExist(id string) bool { return p.mayExist == nil || p.mayExist(id) }
