//go:build infra && peers

package infra

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestKubernetesAdmitsTheChart(t *testing.T) {
	kubectl := startKubernetes(t)
	run(t, kubectl("create", "namespace", "cartq"))
	run(t, kubectl("label", "namespace", "cartq", "pod-security.kubernetes.io/warn=restricted"))
	apply := func(manifests []byte) *exec.Cmd {
		cmd := kubectl("apply", "--namespace=cartq", "--server-side", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-")
		cmd.Stdin = bytes.NewReader(manifests)
		return cmd
	}
	// The server does not have the Prometheus Operator's kinds.
	withoutOperator := []string{everyOption[0], "--set=monitoring.podMonitor=false"}
	for _, values := range [][]string{defaultValues, withoutOperator, serveValues, {defaultValues[0], "--set=webhooks=true"}} {
		manifests := run(t, peer(t, "helm", slices.Concat([]string{"template", "cartq", "chart", "--namespace=cartq",
			"--kube-version=1.34.0", "--set=image.repository=cartq,image.tag=test"}, values)...))
		run(t, apply(manifests))
		// Proof that the server looks at them.
		refuse(t, apply(bytes.ReplaceAll(manifests, []byte("containerPort: 9090"), []byte("containerPort: 90900"))), "90900")
		refuse(t, apply(bytes.ReplaceAll(manifests, []byte("runAsNonRoot: true"), []byte("runAsNonRoot: false"))), "PodSecurity")
	}
}

// peer prepares a program that peers.sh has installed.
func peer(t *testing.T, program string, args ...string) *exec.Cmd {
	return isolated(t, nil, installedFor(t, "peers", "bin/"+program), args...)
}

// startKubernetes starts an API server with no nodes, and returns its kubectl.
func startKubernetes(t *testing.T) func(args ...string) *exec.Cmd {
	dir, token := t.TempDir(), rand.Text()
	etcd := newServer(t, "etcd", func(host, port string) *exec.Cmd {
		url := "http://" + host + ":" + port
		return peer(t, "etcd", "--data-dir="+filepath.Join(dir, "etcd"),
			"--listen-client-urls="+url, "--advertise-client-urls="+url, "--listen-peer-urls=http://"+host+":0",
			"--initial-advertise-peer-urls=http://"+host+":0", "--initial-cluster=default=http://"+host+":0")
	})
	check(t, etcd.Start(t.Context()))

	key, tokens := filepath.Join(dir, "key.pem"), filepath.Join(dir, "tokens.csv")
	private := x509.MarshalPKCS1PrivateKey(must(rsa.GenerateKey(rand.Reader, 2048))(t))
	check(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: private}), 0o600))
	check(t, os.WriteFile(tokens, []byte(token+",test,test,system:masters\n"), 0o600))
	server := newServer(t, "kube-apiserver", func(host, port string) *exec.Cmd {
		return peer(t, "kube-apiserver", "--etcd-servers="+etcd.URL, "--cert-dir="+dir,
			"--bind-address="+host, "--secure-port="+port, "--advertise-address="+host, "--endpoint-reconciler-type=none",
			"--token-auth-file="+tokens, "--authorization-mode=RBAC", "--service-cluster-ip-range=10.0.0.0/24",
			"--service-account-issuer=test", "--service-account-key-file="+key, "--service-account-signing-key-file="+key)
	})
	check(t, server.Start(t.Context()))

	kubectl := func(args ...string) *exec.Cmd {
		return peer(t, "kubectl", append(args, "--server="+strings.Replace(server.URL, "http", "https", 1),
			"--token="+token, "--certificate-authority="+filepath.Join(dir, "apiserver.crt"))...)
	}
	eventually(t, func() error { return kubectl("get", "--raw=/readyz").Run() })
	return kubectl
}
