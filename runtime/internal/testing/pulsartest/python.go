package pulsartest

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"cep/runtime/internal/testing/project"
)

// PublishFromPython runs a script that uses Apache's Python client, with the broker's URL
// and the namespace as its arguments. The namespace then admits any change of schema, and
// keeps messages for an hour. CEP_TEST_PYTHON names the interpreter.
func (p Pulsar) PublishFromPython(t testing.TB, script string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	python := cmp.Or(os.Getenv("CEP_TEST_PYTHON"), "python3")
	if exec.CommandContext(ctx, python, "-c", "import pulsar, fastavro, grpc_tools, google.type").Run() != nil {
		project.Lack(t, "CEP_TEST_PYTHON names no Python with Apache's client; see docs/testing.md")
	}
	p.Admin(t, http.MethodPut, "namespaces/"+p.Namespace+"/schemaCompatibilityStrategy", "ALWAYS_COMPATIBLE")
	p.Admin(t, http.MethodPost, "namespaces/"+p.Namespace+"/retention", map[string]int{"retentionTimeInMinutes": 60, "retentionSizeInMB": -1})
	if out, err := exec.CommandContext(ctx, python, script, p.URL, p.Namespace).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}
