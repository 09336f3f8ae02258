package e2e

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"cartq/pkg/backend"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
	"cartq/pkg/dynamo"
	"cartq/pkg/kinesis"
)

// stage leaves requests in the split deployment's tables and streams as a
// crashed API or worker would, for the real worker to find.
type stage struct {
	*shop
	statuses  cart.Statuses
	stream    cart.Publisher
	user, sku string
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	at := func(endpoint string) aws.Config {
		return aws.Config{Region: "us-east-1", BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("local", "local", "")}
	}
	s, roles := newShop(t, split), split.roles
	return &stage{
		shop: s, user: unique("user"), sku: s.product(100),
		statuses: dynamo.NewStatuses(at(roles.Endpoints.DynamoDB), roles.Prefix, time.Hour),
		stream:   kinesis.NewPublisher(at(roles.Endpoints.Kinesis), roles.Prefix),
	}
}

// accept stores a request without queueing it. All go to one shard, in order.
func (s *stage) accept(quantity int64, due time.Duration) cart.Request {
	request := carttest.HotRequest(s.user, s.sku)
	request.Items[0].Quantity, request.Deadline = quantity, request.AcceptedAt.Add(due)
	must(s.statuses.Create(s.Context(), []cart.Request{request}))(s)
	return request
}

func (s *stage) deliver(requests ...cart.Request) {
	check(s, s.stream.Publish(s.Context(), cart.Hot, requests))
}

func (s *stage) wantStatus(request cart.Request, want cart.Status) client.Result {
	s.Helper()
	result := must(s.api.Request(s.Context(), request.ID, 30*time.Second))(s)
	s.want("the status", result.Status, want)
	return result
}

func TestOfADoneATimedOutAndANewRecordOnlyTheNewOneIsReserved(t *testing.T) {
	s := newStage(t)
	done, overdue, fresh := s.accept(1, time.Minute), s.accept(2, time.Millisecond), s.accept(4, time.Minute)
	s.deliver(done)
	s.wantStatus(done, cart.Succeeded)
	s.want("timed_out_at is missing", s.wantStatus(overdue, cart.TimedOut).TimedOutAt.IsZero(), false)

	s.deliver(done, overdue, fresh)
	s.wantStatus(fresh, cart.Succeeded)
	s.wantStatus(done, cart.Succeeded)
	s.wantStatus(overdue, cart.TimedOut)
	s.wantCart(s.user, map[string]int64{s.sku: 1 + 4})
}

func TestARequestWhoseWorkerDiedAfterTheClaimIsReservedOnce(t *testing.T) {
	s := newStage(t)
	claimed, reserved := s.accept(1, time.Minute), s.accept(2, time.Minute)
	must(s.statuses.UpdateIfQueuing(s.Context(), []cart.StatusItem{claimed.Claimed(), reserved.Claimed()}))(s)
	inventory := must(backend.New(split.roles.Backends[0].URL, split.BackendKey))(s)
	must(inventory.Reserve(s.Context(), cart.Hot, []cart.Request{reserved}))(s)

	s.deliver(claimed, reserved)
	s.wantStatus(claimed, cart.Succeeded)
	s.wantStatus(reserved, cart.Succeeded)
	s.wantCart(s.user, map[string]int64{s.sku: 1 + 2})
	s.wantCleanAudit()
}
