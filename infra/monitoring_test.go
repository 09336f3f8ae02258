//go:build infra

package infra

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v4"

	"cartq/e2e/chaos/proxy"
	"cartq/localstack"
)

type ruleGroup struct{ Rules []alertRule }

type alertRule struct {
	Alert, Expr string
	Labels      struct{ Severity string }
	Annotations struct{ Summary, Action string }
}

func alertRules(t *testing.T) (rules []alertRule) {
	t.Helper()
	var file struct{ Groups []ruleGroup }
	check(t, yaml.Unmarshal(must(os.ReadFile("monitoring/alerts.yaml"))(t), &file))
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	if len(rules) == 0 {
		t.Fatal("found no alert")
	}
	return rules
}

// dashboardQueries fills in the variables as Grafana would.
func dashboardQueries(t *testing.T) (queries []string) {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Targets []struct {
				Expr string `json:"expr"`
			} `json:"targets"`
		} `json:"panels"`
	}
	check(t, json.Unmarshal(must(os.ReadFile("monitoring/dashboard.json"))(t), &dashboard))
	variables := strings.NewReplacer("$deployment", "test", "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	if len(queries) == 0 {
		t.Fatal("found no query")
	}
	return queries
}

func TestEveryAlertIsTestedAndSaysWhatToDo(t *testing.T) {
	tests, manual := must(os.ReadFile("monitoring/alerts_test.yaml"))(t), must(os.ReadFile("../docs/monitoring.md"))(t)
	for _, rule := range alertRules(t) {
		if !strings.Contains(string(tests), `alertname="`+rule.Alert+`"`) {
			t.Errorf("%s has no test", rule.Alert)
		}
		row := fmt.Sprintf("| `%s` | %s | %s | %s |", rule.Alert, rule.Labels.Severity, rule.Annotations.Summary, rule.Annotations.Action)
		if rule.Annotations.Action == "" || !strings.Contains(string(manual), row) {
			t.Errorf("%s needs an action, and this row in docs/monitoring.md:\n%s", rule.Alert, row)
		}
	}
}

// TestAlertsAndDashboardFindTheirSeries has Prometheus scrape the roles, so that
// a wrong label fails as a wrong name does.
func TestAlertsAndDashboardFindTheirSeries(t *testing.T) {
	t.Parallel()
	faults := proxy.New()
	t.Cleanup(faults.Close)
	var failed atomic.Bool // once, so that there is a failure to count
	faults.Add(func(call proxy.Call, next proxy.Next) proxy.Reply {
		if call.Op == "reserve" && !failed.Swap(true) {
			return proxy.Reply{Status: http.StatusInternalServerError}
		}
		return next(call)
	})
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	roles := must(localstack.StartRoles(t.Context(), localstack.RolesOptions{
		Env: []string{"CARTQ_WEBHOOK_URL=" + receiver.URL, "CARTQ_WEBHOOK_SECRET=whsec_" + strings.Repeat("A", 32)},
		Route: func(name string, aws localstack.Endpoints, backends []string) (localstack.Endpoints, string) {
			return aws, faults.Listen(name, proxy.Backend, backends...)
		},
	}))(t)
	t.Cleanup(func() { check(t, roles.Stop()) })
	prometheus := startPrometheus(t, map[string]*localstack.Process{"api": roles.APIs[0], "worker": roles.Workers[0], "backend": roles.Backends[0]})
	purchase(t, roles.URL, roles.StorefrontKey, roles.AdminKey)

	queries := dashboardQueries(t)
	// An alert's own query is empty while all is well, so its selectors are asked.
	selector := regexp.MustCompile(`\b(up|[a-z]+(_[a-z]+){2,})\b(\{[^}]*\})?`)
	for _, rule := range alertRules(t) {
		selectors := selector.FindAllString(rule.Expr, -1)
		if len(selectors) == 0 {
			t.Errorf("found no metric in %s", rule.Alert)
		}
		queries = append(queries, selectors...)
	}
	for _, query := range queries {
		eventually(t, func() error { return findSeries(prometheus, query) })
	}
}

func startPrometheus(t *testing.T, roles map[string]*localstack.Process) string {
	t.Helper()
	config := "scrape_configs:\n- job_name: cartq\n  scrape_interval: 1s\n  static_configs:\n"
	for role, process := range roles {
		config += fmt.Sprintf("  - {targets: [%q], labels: {deployment: test, role: %s}}\n", hostOf(t, process.MetricsURL), role)
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "prometheus.yaml")
	check(t, os.WriteFile(path, []byte(config), 0o600))
	prometheus := newServer(t, "prometheus", func(host, port string) *exec.Cmd {
		return isolated(t, nil, "prometheus", "--config.file", path, "--storage.tsdb.path", dir, "--web.listen-address", net.JoinHostPort(host, port))
	})
	check(t, prometheus.Start(t.Context()))
	return prometheus.URL
}

func findSeries(prometheus, query string) error {
	response, err := http.PostForm(prometheus+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct {
		Error string `json:"error"`
		Data  struct {
			Result []any `json:"result"`
		} `json:"data"`
	}
	if err := json.UnmarshalRead(response.Body, &answer); err != nil {
		return err
	}
	if len(answer.Data.Result) == 0 {
		return fmt.Errorf("%s finds no series %s", query, answer.Error)
	}
	return nil
}
