//go:build infra

package infra

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// These read the Dockerfile and do not build it, which would take an engine.

func TestImageContextHoldsTheWholeProgram(t *testing.T) {
	allowed := strings.Fields(string(must(os.ReadFile("../.dockerignore"))(t)))
	packages := run(t, exec.Command("go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.ImportPath}}{{end}}", "cartq/cmd/cartq"))
	for path := range strings.FieldsSeq(string(packages)) {
		if folder := strings.Split(path, "/")[1]; !slices.Contains(allowed, "!"+folder) {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
}

func TestImageMatchesTheModuleAndTheChart(t *testing.T) {
	dockerfile := string(must(os.ReadFile("Dockerfile"))(t))
	goVersion := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindSubmatch(must(os.ReadFile("../go.mod"))(t))[1]
	api := render(t, defaultValues...).pod(t, "Deployment/cartq-api")
	if !api.Security.RunAsNonRoot || api.Security.RunAsUser == 0 {
		t.Errorf("the pods may run as root: %+v", api.Security)
	}
	for _, want := range []string{fmt.Sprintf(" golang:%s-", goVersion), fmt.Sprintf("\nUSER %d:", api.Security.RunAsUser)} {
		if !strings.Contains(dockerfile, want) {
			t.Errorf("the Dockerfile lacks %q", want)
		}
	}
	image := container{args: []string{"serve"}, env: map[string]string{}}
	for _, name := range regexp.MustCompile(`CARTQ_\w+`).FindAllString(dockerfile, -1) {
		image.env[name] = ""
	}
	image.checkSettings(t)
}
