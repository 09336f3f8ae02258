//go:build infra

package infra

import (
	"bytes"
	"errors"
	"io"
	"os/exec"
	"testing"

	"go.yaml.in/yaml/v4"
)

// manifest has the fields that the tests read, of any kind of Kubernetes object.
type manifest struct {
	Kind     string
	Metadata struct {
		Name        string
		Annotations map[string]string
	}
	Spec struct {
		Replicas *int
		Template struct{ Spec pod }
		Ports    []struct {
			Port       int
			TargetPort string `yaml:"targetPort"`
		}
		Groups []ruleGroup
	}
}

type pod struct {
	ServiceAccountName string `yaml:"serviceAccountName"`
	GraceSeconds       int    `yaml:"terminationGracePeriodSeconds"`
	Security           struct {
		RunAsNonRoot bool `yaml:"runAsNonRoot"`
		RunAsUser    int  `yaml:"runAsUser"`
	} `yaml:"securityContext"`
	Containers []podContainer
}

type podContainer struct {
	Args []string
	Env  []struct {
		Name, Value string
		ValueFrom   struct {
			Secret struct{ Key string } `yaml:"secretKeyRef"`
		} `yaml:"valueFrom"`
	}
	Ports []struct {
		Name string
		Port int `yaml:"containerPort"`
	}
	Startup   probe `yaml:"startupProbe"`
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
	Lifecycle struct {
		PreStop struct{ Sleep struct{ Seconds int } } `yaml:"preStop"`
	}
}

type probe struct {
	Get struct{ Path string } `yaml:"httpGet"`
}

// container is what the pod runs, given the entries of the Secret.
func (p pod) container(secret map[string]string) container {
	c := container{args: p.Containers[0].Args, env: map[string]string{}}
	for _, variable := range p.Containers[0].Env {
		c.env[variable.Name] = variable.Value + secret[variable.ValueFrom.Secret.Key]
	}
	return c
}

// release is a rendered chart, by "Kind/name".
type release map[string]manifest

func (r release) pod(t *testing.T, name string) pod {
	t.Helper()
	spec := r[name].Spec.Template.Spec
	if len(spec.Containers) != 1 {
		t.Fatalf("%s has %d containers", name, len(spec.Containers))
	}
	return spec
}

// helm prepares a command on the chart, with an image set.
func helm(t *testing.T, args ...string) *exec.Cmd {
	return isolated(t, nil, installed(t, "bin/helm"), append(args, "chart", "--kube-version=1.30.0", "--set=image.repository=cartq,image.tag=test")...)
}

// render names the release cartq.
func render(t *testing.T, args ...string) release {
	t.Helper()
	documents := yaml.NewDecoder(bytes.NewReader(run(t, helm(t, append([]string{"template", "cartq"}, args...)...))))
	for rendered := (release{}); ; {
		var m manifest
		err := documents.Decode(&m)
		if errors.Is(err, io.EOF) {
			return rendered
		}
		check(t, err)
		rendered[m.Kind+"/"+m.Metadata.Name] = m
	}
}
