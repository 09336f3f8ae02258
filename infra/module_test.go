//go:build infra

package infra

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/go-json-experiment/json"

	"cartq/localstack"
)

// modulePrefix is not the default, so that it has to reach the roles.
const modulePrefix = "shop"

// module is a copy of the OpenTofu module whose provider knows only moto.
type module struct {
	dir string
	env []string
}

// initModule prepares the copy, and runs the checks that create nothing.
func initModule(t *testing.T, moto string) module {
	t.Helper()
	m := module{dir: t.TempDir(), env: append(localstack.Endpoints{DynamoDB: moto, Kinesis: moto}.Env(),
		"AWS_ENDPOINT_URL="+moto, "TF_VAR_moto_url="+moto, "TF_INPUT=0", "TF_CLI_ARGS=-no-color")}
	check(t, os.CopyFS(m.dir, os.DirFS("aws")))
	m.tofu(t, "init", "-plugin-dir="+providerMirror(t))
	m.tofu(t, "validate")
	m.tofu(t, "test")

	check(t, os.WriteFile(filepath.Join(m.dir, "moto.tf"), must(os.ReadFile("testdata/moto.tf"))(t), 0o600))
	m.env = append(m.env,
		"TF_VAR_prefix="+modulePrefix,
		`TF_VAR_eks={oidc_provider_arn="arn:aws:iam::123456789012:oidc-provider/oidc.example.com/id/1"}`,
		// moto has no Contributor Insights, and not the provider's protocol for
		// CloudWatch. tofu test has planned both.
		"TF_VAR_contributor_insights=false", "TF_VAR_alarms=false",
	)
	return m
}

// providerMirror files conda-forge's provider under OpenTofu's name for it, so
// that init downloads nothing.
func providerMirror(t *testing.T) string {
	t.Helper()
	platform := runtime.GOOS + "_" + runtime.GOARCH
	found := must(filepath.Glob(filepath.Join(installed(t, "plugins"), "*/hashicorp/aws/*", platform)))(t)
	if len(found) != 1 {
		t.Fatalf("want one AWS provider, found %q", found)
	}
	mirror := t.TempDir()
	version := filepath.Join(mirror, "registry.opentofu.org/hashicorp/aws", filepath.Base(filepath.Dir(found[0])))
	check(t, os.MkdirAll(version, 0o750))
	check(t, os.Symlink(found[0], filepath.Join(version, platform)))
	return mirror
}

func (m module) tofu(t *testing.T, args ...string) []byte {
	t.Helper()
	cmd := isolated(t, m.env, installed(t, "bin/tofu"), args...)
	cmd.Dir = m.dir
	return run(t, cmd)
}

// moduleState has the fields that the tests read of what was applied.
type moduleState struct {
	Outputs map[string]struct {
		Value any `json:"value"`
	} `json:"outputs"`
	Root struct {
		Resources []struct {
			Type   string      `json:"type"`
			Index  any         `json:"index"`
			Values iamResource `json:"values"`
		} `json:"resources"`
	} `json:"root_module"`
}

type iamResource struct {
	ARN    string `json:"arn"`
	Policy string `json:"policy"`
	Trust  string `json:"assume_role_policy"`
}

func (m module) state(t *testing.T) moduleState {
	t.Helper()
	var shown struct {
		Values moduleState `json:"values"`
	}
	check(t, json.Unmarshal(m.tofu(t, "show", "-json"), &shown))
	return shown.Values
}

func (s moduleState) resource(t *testing.T, kind, role string) iamResource {
	t.Helper()
	for _, resource := range s.Root.Resources {
		if resource.Type == kind && resource.Index == role {
			return resource.Values
		}
	}
	t.Fatalf("the module made no %s for %s", kind, role)
	return iamResource{}
}

// text shows values with what their pointers lead to.
func text(t *testing.T, values ...any) string { return string(must(json.Marshal(values))(t)) }
