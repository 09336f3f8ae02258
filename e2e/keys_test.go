package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"cartq/localstack"
)

// ask makes a call as the console's script would, and returns the status and any cookie.
func ask(t *testing.T, method, url, body, header, value string) (status int, cookie string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))(t)
	request.Header.Set("Cartq-Console", "1")
	request.Header.Set(header, value)
	answer, err := http.DefaultClient.Do(request)
	check(t, err)
	defer answer.Body.Close()
	must(io.Copy(io.Discard, answer.Body))(t)
	cookie, _, _ = strings.Cut(answer.Header.Get("Set-Cookie"), ";")
	return answer.StatusCode, cookie
}

func signIn(t *testing.T, url, key string) (status int, cookie string) {
	return ask(t, http.MethodPost, url+"/console/session", `{"key":"`+key+`"}`, "Accept", "*/*")
}

func TestWrongKeysAreThrottledAndARightOneGetsIn(t *testing.T) {
	t.Parallel()
	for name, try := range map[string]func(url, key string) (int, string){
		"the API": func(url, key string) (int, string) {
			return ask(t, http.MethodGet, url+"/v1/admin/blocks", "", "Authorization", "Bearer "+key)
		},
		"signing in": func(url, key string) (int, string) { return signIn(t, url, key) },
	} {
		server, answers := startServe(t), map[int]int{}
		for range 50 {
			status, _ := try(server.URL, "wrong")
			answers[status]++
		}
		right, _ := try(server.URL, server.AdminKey)
		if len(answers) != 2 || answers[http.StatusUnauthorized] < 10 || answers[http.StatusTooManyRequests] == 0 || right >= 300 {
			t.Errorf("%s answered wrong keys %v, and then the right one %d", name, answers, right)
		}
	}
}

func TestASignOutOutlastsACrash(t *testing.T) {
	t.Parallel()
	server := startServe(t)
	_, ended := signIn(t, server.URL, server.AdminKey)
	_, open := signIn(t, server.URL, server.AdminKey)
	ask(t, http.MethodDelete, server.URL+"/console/session", "", "Cookie", ended)
	server.Kill()
	check(t, server.Start(t.Context()))
	for cookie, want := range map[string]int{ended: http.StatusUnauthorized, open: http.StatusOK} {
		if got, _ := ask(t, http.MethodGet, server.URL+"/console/api?to=/v1/admin/blocks", "", "Cookie", cookie); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestRolesDoNotUseABackendThatForgetsTooSoon(t *testing.T) {
	t.Parallel()
	roles := must(localstack.NewRoles(t.Context(), localstack.RolesOptions{
		BackendFlags: []string{"--status-retention", "1s", "--outcome-retention", "1s"},
	}))(t)
	t.Cleanup(func() { _ = roles.Stop() })
	check(t, roles.Setup(t.Context()))
	check(t, roles.Backends[0].Start(t.Context()))
	for _, role := range []*localstack.Process{roles.APIs[0], roles.Workers[0]} {
		check(t, role.Launch())
		for deadline := time.Now().Add(time.Minute); !strings.Contains(role.Log(), "--outcome-retention of 1s must outlast"); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s does not object:\n%s", role.Name, role.LogTail())
			}
			if answer, err := http.Get(role.URL + "/readyz"); err == nil {
				if _ = answer.Body.Close(); answer.StatusCode == http.StatusOK {
					t.Fatalf("%s is ready", role.Name)
				}
			}
		}
	}
}
