// Package pulsartest gives tests a real Pulsar broker.
//
// Most tests call [New] for a namespace of their own on the broker that
// CEP_TEST_PULSAR names, which `make test` starts if need be. A test that kills or
// configures a broker calls [Start] for a private one. Without a broker the test is
// skipped, except under CI=true, where it fails.
package pulsartest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/testing/project"
)

// A Pulsar is a namespace on a broker.
type Pulsar struct {
	URL       string
	AdminURL  string
	Namespace string
	CAFile    string // of a [Deployment]

	token      string // the superuser's, on a secured broker
	plainAdmin string // where Admin goes, if AdminURL has TLS or is a list
}

// New creates an empty namespace on the shared broker.
func New(t testing.TB) Pulsar {
	t.Helper()
	service := os.Getenv("CEP_TEST_PULSAR")
	if service == "" {
		project.Lack(t, "CEP_TEST_PULSAR names no broker; `make test` starts one")
	}
	u, err := url.Parse(service)
	if err != nil {
		t.Fatalf("CEP_TEST_PULSAR: %v", err)
	}
	admin := cmp.Or(os.Getenv("CEP_TEST_PULSAR_ADMIN"), "http://"+net.JoinHostPort(u.Hostname(), "8080"))
	p := Pulsar{URL: service, AdminURL: admin}.Fresh(t)
	// Unloading frees the broker's memory, in a fraction of the time that deleting takes.
	t.Cleanup(func() { _, _ = p.request(http.MethodPut, "namespaces/"+p.Namespace+"/unload", nil) })
	return p
}

// Fresh creates another empty namespace on the same broker.
func (p Pulsar) Fresh(t testing.TB) Pulsar {
	t.Helper()
	p.Namespace = "public/test-" + strings.ToLower(rand.Text()[:10])
	p.Admin(t, http.MethodPut, "namespaces/"+p.Namespace, map[string]any{"bundles": map[string]int{"numBundles": 1}})
	return p
}

// Flags are the arguments that point a cep command at the namespace.
func (p Pulsar) Flags() []string {
	flags := []string{"--pulsar", p.URL, "--admin", p.AdminURL, "--namespace", p.Namespace}
	if p.CAFile != "" {
		flags = append(flags, "--tls-ca", p.CAFile)
	}
	return flags
}

// Topic returns the admin API's path of a topic in the namespace.
func (p Pulsar) Topic(name string) string { return "persistent/" + p.Namespace + "/" + name }

// Admin makes a request of the admin API that must succeed, and returns its answer.
// The path is what follows /admin/v2/. A body that is not nil is sent as JSON.
func (p Pulsar) Admin(t testing.TB, method, path string, body any) []byte {
	t.Helper()
	answer, err := p.request(method, path, body)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func (p Pulsar) request(method, path string, body any) ([]byte, error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, cmp.Or(p.plainAdmin, p.AdminURL)+"/admin/v2/"+path, &content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if p.token != "" {
		request.Header.Set("Authorization", "Bearer "+p.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s %s", method, path, response.Status, answer)
	}
	return answer, err
}
