//go:build infra && peers

package infra

import (
	"path/filepath"
	"testing"

	"cartq/localstack"
)

func TestSchemathesisFindsNoFault(t *testing.T) {
	serve := must(localstack.StartServe(t.Context(), localstack.ServeOptions{}))(t)
	t.Cleanup(func() { check(t, serve.Stop()) })
	cmd := peer(t, "schemathesis", "--config-file="+must(filepath.Abs("testdata/schemathesis.toml"))(t), "--no-color",
		"run", serve.URL+"/openapi.yaml", "--url="+serve.URL, "--header=Authorization: Bearer "+serve.AdminKey)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Env, "PYTHONDONTWRITEBYTECODE=1", "SCHEMATHESIS_HOOKS=schemathesis_hooks", "PYTHONPATH="+must(filepath.Abs("testdata"))(t))
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	check(t, err)
}
