//go:build infra

package infra

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

const rolesFile, postgresFile = "compose.yaml", "compose.postgres.yaml"

type composeService struct {
	Image       string            `json:"image"`
	Command     []string          `json:"command"`
	Environment map[string]string `json:"environment"`
	Ports       []struct {
		HostIP string `json:"host_ip"`
	} `json:"ports"`
}

func (s composeService) container() container { return container{s.Command, s.Environment} }

func composeSecrets(password string) []string {
	return []string{"POSTGRES_PASSWORD=" + password, "CARTQ_STOREFRONT_KEY=" + rand.Text(), "CARTQ_ADMIN_KEY=" + rand.Text(), "CARTQ_BACKEND_KEY=" + rand.Text()}
}

// composeConfig resolves the Compose file, which takes no Docker engine.
func composeConfig(t *testing.T, file string, env []string) *exec.Cmd {
	env = append([]string{"DOCKER_HOST=unix://" + filepath.Join(t.TempDir(), "none")}, env...)
	return isolated(t, env, installed(t, "bin/docker-compose"),
		"--file", "../localstack/"+file, "--env-file", os.DevNull, "config", "--format", "json")
}

func composeServices(t *testing.T, name string, env []string) map[string]composeService {
	t.Helper()
	var file struct {
		Services map[string]composeService `json:"services"`
	}
	check(t, json.Unmarshal(run(t, composeConfig(t, name, env)), &file))
	return file.Services
}

// composeWithDatabase starts PostgreSQL in the place of a file's own.
func composeWithDatabase(t *testing.T, file string) (map[string]composeService, network) {
	database := must(url.Parse(startDatabase(t)))(t)
	password, _ := database.User.Password()
	services := composeServices(t, file, composeSecrets(password))

	// As the postgres image would.
	db := must(sql.Open("pgx", database.String()))(t)
	defer db.Close()
	must(db.ExecContext(t.Context(), "CREATE DATABASE "+services["postgres"].Environment["POSTGRES_DB"]))(t)
	return services, network{"postgres:5432": database.Host}
}

func TestComposeSettingsSellOnPostgreSQLAlone(t *testing.T) {
	t.Parallel()
	services, hosts := composeWithDatabase(t, postgresFile)
	hosts.start(t, "serve-1", services["serve-1"].container())
	second, keys := hosts.start(t, "serve-2", services["serve-2"].container()), services["serve-2"].Environment
	purchase(t, second.URL, keys["CARTQ_STOREFRONT_KEY"], keys["CARTQ_ADMIN_KEY"])
	proxy := string(must(os.ReadFile("../localstack/haproxy.cfg"))(t))
	for address := range hosts {
		if strings.HasPrefix(address, "serve") && !strings.Contains(proxy, " "+address+"\n") {
			t.Errorf("HAProxy does not lead to %s", address)
		}
	}
}

func TestComposeSettingsSellOnOneEndpoint(t *testing.T) {
	t.Parallel()
	services, hosts := composeWithDatabase(t, rolesFile)
	hosts["localstack:4566"] = hostOf(t, startMoto(t))
	run(t, hosts.command(t, services["setup"].container()))
	hosts.start(t, "backend", services["backend"].container())
	hosts.start(t, "worker", services["worker"].container())
	api, keys := hosts.start(t, "api", services["api"].container()), services["api"].Environment
	purchase(t, api.URL, keys["CARTQ_STOREFRONT_KEY"], keys["CARTQ_ADMIN_KEY"])
}

func TestComposeHasNoBuiltInSecret(t *testing.T) {
	secrets := composeSecrets("password")
	for i, secret := range secrets {
		name, _, _ := strings.Cut(secret, "=")
		others := slices.Concat(secrets[:i], secrets[i+1:])
		if refuse(t, composeConfig(t, rolesFile, others), name); name != "CARTQ_BACKEND_KEY" {
			refuse(t, composeConfig(t, postgresFile, others), name)
		}
	}
}

func TestComposePublishesOnlyOnLoopback(t *testing.T) {
	for file, front := range map[string]string{rolesFile: "api", postgresFile: "haproxy"} {
		services := composeServices(t, file, composeSecrets("password"))
		if len(services[front].Ports) == 0 {
			t.Errorf("%s has no port", front)
		}
		for name, service := range services {
			for _, port := range service.Ports {
				if port.HostIP != "127.0.0.1" {
					t.Errorf("%s publishes a port on %q", name, port.HostIP)
				}
			}
		}
	}
}

func TestComposePinsAnImageThatCanBeReplaced(t *testing.T) {
	for setting, want := range map[string]string{"": "localstack/localstack:4.14.0", "mirror/localstack:5": "mirror/localstack:5"} {
		services := composeServices(t, rolesFile, append(composeSecrets("password"), "LOCALSTACK_IMAGE="+setting))
		if got := services["localstack"].Image; got != want {
			t.Errorf("with LOCALSTACK_IMAGE=%s the image is %s, want %s", setting, got, want)
		}
	}
}
