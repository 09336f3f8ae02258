package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/localstack"
	"cartq/pkg/client"
)

// retailFolder has six days of a real shop's baskets, from the UCI Online
// Retail data set. They are not part of the repository.
const retailFolder = "../../shared/retail/"

type retailSample struct {
	Request client.Basket `json:"request"`
	Expect  string        `json:"expect"`
}

func retailSamples(t *testing.T) (samples []retailSample) {
	baskets, err := os.ReadFile(retailFolder + "baskets.jsonl")
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Println("NOT RUN: the real baskets, as", retailFolder, "is absent")
		t.SkipNow()
	}
	check(t, err)
	for line := range bytes.Lines(baskets) {
		samples = append(samples, retailSample{})
		check(t, json.Unmarshal(line, &samples[len(samples)-1]))
	}
	return samples
}

func TestRealBasketsGetTheirExpectedResults(t *testing.T) {
	t.Parallel()
	samples := retailSamples(t)
	for _, d := range []deployment{embedded, onPostgres} {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			newShop(t, d).replay(samples, 30*time.Second)
		})
	}
	// Waiting for each result would cost a poll of the stream, two minutes in
	// all. One lane of one shard keeps the order without that.
	t.Run("split", func(t *testing.T) {
		t.Parallel()
		roles := must(localstack.StartRoles(t.Context(), localstack.RolesOptions{
			Endpoints: split.roles.Endpoints, Database: must(postgres.NewDatabase(t.Context()))(t), Env: patient,
			SetupFlags: []string{"--normal-shards", "1", "--hot-shards", "1"}, APIFlags: []string{"--hot-threshold", "0"},
		}))(t)
		t.Cleanup(func() { check(t, roles.Stop()) })
		newShop(t, splitInto(roles)).replay(samples, 0)
	})
}

// replay submits the samples in order, giving each so long before the next.
func (s *shop) replay(samples []retailSample, wait time.Duration) {
	products := must(os.ReadFile(retailFolder + "products.csv"))(s)
	imported := must(s.api.Import(s.Context(), bytes.NewReader(products), client.ImportOptions{}))(s)
	s.want("products created", imported.Created, bytes.Count(products, []byte("\n"))-1)
	results := make([]client.Result, len(samples))
	for i, sample := range samples {
		results[i] = must(s.api.Submit(s.Context(), sample.Request, wait))(s)
	}

	carts := map[string]map[string]int64{}
	for i, sample := range samples {
		if !results[i].Status.Final() {
			results[i] = must(s.api.Request(s.Context(), results[i].ID, 30*time.Second))(s)
		}
		s.want(fmt.Sprint("basket ", i+1), must(verdict(results[i], nil))(s), sample.Expect)
		user := sample.Request.UserID
		if carts[user] == nil {
			carts[user] = map[string]int64{}
		}
		for _, item := range sample.Request.Items {
			if sample.Expect == "succeeded" {
				carts[user][item.SKU] += item.Quantity
			}
		}
	}
	for user, want := range carts {
		s.wantCart(user, want)
	}
	s.wantCleanAudit()
}
