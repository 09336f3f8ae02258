//go:build infra

package infra

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cartq/pkg/web"
	"cartq/worker"
)

var (
	defaultValues = []string{"--set=aws.region=eu-west-1"}
	everyOption   = []string{"--values=testdata/every-option.yaml", "--set-file=monitoring.rules=monitoring/alerts.yaml"}
	serveValues   = []string{"--set=serve.enabled=true,ingress.enabled=true,ingress.host=cartq.example.com"}
	chartRoles    = []string{"api", "worker", "backend"}
)

// eachRelease runs a test on the chart's defaults, and again with every option.
func eachRelease(t *testing.T, test func(*testing.T, release)) {
	for name, values := range map[string][]string{"defaults": defaultValues, "every option": everyOption} {
		t.Run(name, func(t *testing.T) { test(t, render(t, values...)) })
	}
}

func TestChartPassesLint(t *testing.T) {
	for _, values := range [][]string{defaultValues, everyOption, serveValues} {
		run(t, helm(t, append([]string{"lint", "--strict"}, values...)...))
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	for setting, cause := range map[string]string{
		"aws.region=":                      "aws.region is required",
		"ingress.enabled=true":             "ingress.host is required",
		"backend.autoscaling.enabled=true": "autoscaling",
		"serve.enabled=true,procedure=p":   "cannot be used with procedure",
		"api.replica=3":                    "replica",
		"worker.replicas=0":                "replicas",
	} {
		refuse(t, helm(t, "template", "cartq", defaultValues[0], "--set="+setting), cause)
	}
}

func TestChartGivesEachRoleOnlyItsSettings(t *testing.T) {
	secret := map[string]string{"storefront-key": "secret", "admin-key": "secret", "backend-key": "secret", "database-url": "secret"}
	eachRelease(t, func(t *testing.T, r release) {
		for _, name := range []string{"Deployment/cartq-api", "Deployment/cartq-worker", "Deployment/cartq-backend", "Job/cartq-migrate"} {
			c := r.pod(t, name).container(secret)
			c.checkSettings(t)
			for variable, value := range c.env {
				if (strings.HasSuffix(variable, "_KEY") || variable == "CARTQ_DATABASE") != (value == "secret") {
					t.Errorf("%s has %s=%q: keys and the database, and only they, come from the Secret", name, variable, value)
				}
			}
		}
	})
}

func TestChartSellsOnPostgreSQLAlone(t *testing.T) {
	t.Parallel()
	r := render(t, serveValues...)
	want := []string{"Deployment/cartq-serve", "Ingress/cartq-serve", "Job/cartq-migrate", "NetworkPolicy/cartq-serve",
		"PodDisruptionBudget/cartq-serve", "Service/cartq-serve", "ServiceAccount/cartq-serve"}
	if got := slices.Sorted(maps.Keys(r)); !slices.Equal(got, want) {
		t.Errorf("the chart has %q, want %q", got, want)
	}
	secret := map[string]string{"storefront-key": rand.Text(), "admin-key": rand.Text(), "database-url": startDatabase(t)}
	hosts, serve := network{}, r.pod(t, "Deployment/cartq-serve").container(secret)
	run(t, hosts.command(t, r.pod(t, "Job/cartq-migrate").container(secret)))
	// A pod's file system is read-only.
	serve.env["CARTQ_DATA"] = filepath.Join(t.TempDir(), "data")
	hosts.start(t, "first", serve)
	purchase(t, hosts.start(t, "second", serve).URL, secret["storefront-key"], secret["admin-key"])
	if _, err := os.Stat(serve.env["CARTQ_DATA"]); err == nil {
		t.Error("an instance made its data folder")
	}
}

func TestChartPassesOptionsOn(t *testing.T) {
	r := render(t, everyOption...)
	if got, want := r.pod(t, "Deployment/cartq-api").Containers[0].Args, []string{"api", "--max-waiting-polls=1000000", "--request-timeout=5s"}; !slices.Equal(got, want) {
		t.Errorf("the API's arguments are %q, want %q", got, want)
	}
	for _, name := range []string{"Deployment/cartq-backend", "Job/cartq-migrate"} {
		if env := r.pod(t, name).container(nil).env; env["CARTQ_PROCEDURE"] != "reserve_stock" || env["CARTQ_LOG_LEVEL"] != "debug" {
			t.Errorf("%s has the variables %v", name, env)
		}
	}
	if groups := r["PrometheusRule/cartq"].Spec.Groups; len(groups) != 1 || !slices.Equal(groups[0].Rules, alertRules(t)) {
		t.Errorf("the PrometheusRule has %+v", groups)
	}
}

func TestChartGivesWebhooksToTheBackendAlone(t *testing.T) {
	r := render(t, defaultValues[0], "--set=webhooks=true")
	for _, name := range []string{"Deployment/cartq-api", "Deployment/cartq-worker", "Deployment/cartq-backend", "Job/cartq-migrate"} {
		c := r.pod(t, name).container(map[string]string{"webhook-url": "url", "webhook-secret": "secret"})
		c.checkSettings(t)
		if has := c.env["CARTQ_WEBHOOK_URL"] == "url" && c.env["CARTQ_WEBHOOK_SECRET"] == "secret"; has != strings.HasSuffix(name, "backend") {
			t.Errorf("%s has the variables %v", name, c.env)
		}
	}
	refuse(t, helm(t, "template", "cartq", defaultValues[0], "--set=webhooks=true,procedure=p"), "logs no events")
}

func TestChartLeavesTimeToDrain(t *testing.T) {
	const margin = 5 * time.Second // to release leases and send traces
	eachRelease(t, func(t *testing.T, r release) {
		for _, role := range chartRoles {
			p := r.pod(t, "Deployment/cartq-"+role)
			pause := p.Containers[0].Lifecycle.PreStop.Sleep.Seconds
			if _, served := r["Service/cartq-"+role]; served && pause == 0 {
				t.Errorf("%s stops listening while its Service still sends to it", role)
			}
			if left, need := time.Duration(p.GraceSeconds-pause)*time.Second, max(web.DrainTimeout, worker.StopGrace)+margin; left < need {
				t.Errorf("%s has %s to stop, and needs %s", role, left, need)
			}
		}
	})
}

func TestChartKeepsMetricsOffItsServices(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for _, role := range chartRoles {
			p, ports := r.pod(t, "Deployment/cartq-"+role), map[string]string{}
			for _, port := range p.Containers[0].Ports {
				ports[port.Name] = fmt.Sprint(":", port.Port)
			}
			env := p.container(nil).env
			if want := map[string]string{"http": env["CARTQ_LISTEN"], "metrics": env["CARTQ_METRICS_LISTEN"]}; !maps.Equal(ports, want) {
				t.Errorf("%s declares the ports %v, and listens on %v", role, ports, want)
			}
			for _, port := range r["Service/cartq-"+role].Spec.Ports {
				if port.TargetPort != "http" || fmt.Sprint(":", port.Port) != ports["http"] {
					t.Errorf("the Service of %s has the port %+v", role, port)
				}
			}
		}
	})
}

func TestChartScalesAllButTheBackend(t *testing.T) {
	r := render(t, defaultValues...)
	for _, role := range chartRoles {
		_, scaled := r["HorizontalPodAutoscaler/cartq-"+role]
		// With both, each upgrade would undo the autoscaler's work.
		fixed := r["Deployment/cartq-"+role].Spec.Replicas != nil
		if scaled == fixed || fixed != (role == "backend") {
			t.Errorf("%s has an autoscaler: %t, and a fixed count: %t", role, scaled, fixed)
		}
		if _, found := r["PodDisruptionBudget/cartq-"+role]; !found {
			t.Errorf("%s has no disruption budget", role)
		}
	}
}
