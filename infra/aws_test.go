//go:build infra

package infra

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"

	"cartq/localstack"
)

// TestModuleAndChartDeployAShop takes the way to production: it applies the
// module, gives its output to the chart, and runs what the chart renders.
func TestModuleAndChartDeployAShop(t *testing.T) {
	t.Parallel()
	moto := startMoto(t)
	aws := localstack.Endpoints{DynamoDB: moto, Kinesis: moto}
	m := initModule(t, moto)
	m.tofu(t, "apply", "-auto-approve", "-parallelism=30")
	state := m.state(t)

	t.Run("it makes what cartq setup makes", func(t *testing.T) {
		run(t, isolated(t, aws.Env(), must(localstack.Binary())(t), "setup", "--prefix=reference"))
		got, want := describe(t, aws, modulePrefix), describe(t, aws, "reference")
		if len(want) == 0 || !maps.Equal(got, want) {
			t.Errorf("the module makes\n%v\nand cartq setup makes\n%v", got, want)
		}
	})

	values := filepath.Join(t.TempDir(), "values.yaml")
	check(t, os.WriteFile(values, []byte(state.Outputs["helm_values"].Value.(string)), 0o600))
	r := render(t, "--values", values, "--set=api.flags.request-timeout=2s")

	t.Run("each service account may take its role", func(t *testing.T) {
		for _, role := range []string{"api", "worker"} {
			account, iam := r.pod(t, "Deployment/cartq-"+role).ServiceAccountName, state.resource(t, "aws_iam_role", role)
			if got := r["ServiceAccount/"+account].Metadata.Annotations["eks.amazonaws.com/role-arn"]; got != iam.ARN {
				t.Errorf("%s has the role %q, want %q", account, got, iam.ARN)
			}
			if !strings.Contains(iam.Trust, `"system:serviceaccount:cartq:`+account+`"`) {
				t.Errorf("%s does not trust %s: %s", iam.ARN, account, iam.Trust)
			}
		}
	})

	t.Run("the roles sell, with the calls that their policies grant", func(t *testing.T) {
		calls := recordCalls(t)
		secret := map[string]string{"storefront-key": rand.Text(), "admin-key": rand.Text(), "backend-key": rand.Text(), "database-url": startDatabase(t)}
		roles := startRelease(t, r, secret, calls, aws)
		purchase(t, roles["api"].URL, secret["storefront-key"], secret["admin-key"])
		takeRarePaths(t, connect(t, roles["api"].URL, secret["admin-key"]), calls, aws)
		for _, role := range chartRoles {
			check(t, roles[role].Stop())
		}
		for _, role := range []string{"api", "worker"} {
			calls.compare(t, role, state.resource(t, "aws_iam_policy", role).Policy)
		}
	})

	t.Run("a new stream gets a new lease table", func(t *testing.T) {
		plan := string(m.tofu(t, "plan", `-replace=aws_kinesis_stream.lane["hot"]`))
		// The policies change with the ARNs. Anything else would be a plan that never settles.
		if !strings.Contains(plan, `aws_dynamodb_table.leases["hot"] will be replaced`) || !strings.Contains(plan, "2 to add, 2 to change, 2 to destroy") {
			t.Errorf("the plan is:\n%s", plan)
		}
	})
}

// startRelease runs the migration and then the roles, whose calls go through the recorder.
func startRelease(t *testing.T, r release, secret map[string]string, calls *recorder, aws localstack.Endpoints) map[string]*localstack.Process {
	t.Helper()
	hosts, roles := network{}, map[string]*localstack.Process{}
	run(t, hosts.command(t, r.pod(t, "Job/cartq-migrate").container(secret)))
	for _, role := range slices.Backward(chartRoles) {
		p := r.pod(t, "Deployment/cartq-"+role)
		c := p.container(secret)
		for _, variable := range calls.AWS(role, aws).Env() {
			name, value, _ := strings.Cut(variable, "=")
			c.env[name] = value
		}
		roles[role] = hosts.start(t, "cartq-"+role, c)
		if role == "backend" {
			calls.interpose(t, hosts)
		}
		for _, probe := range []probe{p.Containers[0].Startup, p.Containers[0].Liveness, p.Containers[0].Readiness} {
			if path := probe.Get.Path; path != "" && statusOf(t, roles[role].URL+path) != http.StatusOK {
				t.Errorf("the probe %s of %s fails", path, role)
			}
		}
		if status := statusOf(t, roles[role].URL+"/metrics"); status == http.StatusOK {
			t.Errorf("%s shows its metrics on its public port", role)
		}
	}
	return roles
}

func statusOf(t *testing.T, url string) int {
	t.Helper()
	response, err := http.Get(url)
	check(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// describe gives the shape of every table and stream of a prefix, by the rest of its name.
func describe(t *testing.T, aws localstack.Endpoints, prefix string) map[string]string {
	t.Helper()
	ctx, shapes := t.Context(), map[string]string{}
	tables, streams := dynamodb.NewFromConfig(aws.Config()), kinesis.NewFromConfig(aws.Config())
	for _, name := range must(tables.ListTables(ctx, nil))(t).TableNames {
		rest, ours := strings.CutPrefix(name, prefix)
		if !ours {
			continue
		}
		table := must(tables.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &name}))(t).Table
		ttl := must(tables.DescribeTimeToLive(ctx, &dynamodb.DescribeTimeToLiveInput{TableName: &name}))(t).TimeToLiveDescription
		shapes["table "+rest] = text(t, table.KeySchema, table.BillingModeSummary.BillingMode, ttl)
		for _, attribute := range table.AttributeDefinitions {
			shapes[fmt.Sprint("attribute ", rest, " ", *attribute.AttributeName)] = string(attribute.AttributeType)
		}
		for _, index := range table.GlobalSecondaryIndexes {
			shapes[fmt.Sprint("index ", rest, " ", *index.IndexName)] = text(t, index.KeySchema, index.Projection.ProjectionType)
		}
	}
	for _, name := range must(streams.ListStreams(ctx, nil))(t).StreamNames {
		if rest, ours := strings.CutPrefix(name, prefix); ours {
			stream := must(streams.DescribeStreamSummary(ctx, &kinesis.DescribeStreamSummaryInput{StreamName: &name}))(t).StreamDescriptionSummary
			shapes["stream "+rest] = text(t, stream.OpenShardCount, stream.RetentionPeriodHours, stream.StreamModeDetails)
		}
	}
	return shapes
}
