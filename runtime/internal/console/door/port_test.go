package door

import (
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cep/runtime/internal/live"
)

func tokenFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(path, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// ask returns the status of a request with one header, or 204 if it is admitted to a console that withholds its data.
func ask(t *testing.T, p *Port, path, header string) int {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, p.URL+path, nil)
	if name, value, _ := strings.Cut(header, ": "); name == "Host" {
		request.Host = value
	} else if name != "" {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if asks := strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Basic"); asks != (response.StatusCode == http.StatusUnauthorized) {
		t.Errorf("%s has the headers %v", response.Status, response.Header)
	}
	return response.StatusCode
}

func TestWhoMayUseAPort(t *testing.T) {
	var ports []*Port
	for _, o := range []PortOptions{{}, {TokenFile: tokenFile(t)}, {ShowData: true}} {
		o.Address, o.Log = ":0", slog.New(slog.DiscardHandler)
		p, err := OpenPort(o)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(p.Close)
		p.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if p.Withheld(r) != "" {
				w.WriteHeader(http.StatusNoContent)
			}
		}))
		ports = append(ports, p)
	}
	for _, c := range []struct {
		path, header string
		want         [3]int // with neither flag, with a token, and with --http-show-data
	}{
		{"/results", "", [3]int{204, 401, 200}},
		{"/results", "Authorization: Bearer secret", [3]int{204, 200, 200}},
		{"/results", "Authorization: Basic YW55OnNlY3JldA==", [3]int{204, 200, 200}},
		{"/results", "Authorization: Bearer secre", [3]int{204, 401, 200}},
		{"/results", "Host: other.example", [3]int{204, 401, 403}},
		{"/results", "Host: 192.0.2.1:9090", [3]int{204, 401, 200}},
		{"/results", "Origin: https://other.example", [3]int{204, 403, 403}},
		{"/metrics", "Host: node.example", [3]int{204, 401, 200}},
		{"/metrics", "Origin: https://other.example", [3]int{204, 403, 403}},
		{"/status.json", "Authorization: Bearer secret", [3]int{204, 200, 200}},
		{"/healthz", "Host: node.example", [3]int{204, 200, 200}},
		{"/readyz", "Host: node.example", [3]int{204, 200, 200}},
	} {
		var got [3]int
		for i, p := range ports {
			got[i] = ask(t, p, c.path, c.header)
		}
		if got != c.want {
			t.Errorf("%s with %q: got %v, want %v", c.path, c.header, got, c.want)
		}
	}
}

func TestPortOptionsThatAreRefused(t *testing.T) {
	for want, o := range map[string]PortOptions{
		"HOST:PORT":        {Address: "9090"},
		"give one of them": {Address: ":0", TokenFile: tokenFile(t), ShowData: true},
		"cannot be read":   {Address: ":0", TokenFile: t.TempDir() + "/none"},
		"go together":      {Address: ":0", KeyFile: tokenFile(t)},
	} {
		if _, err := OpenPort(o); !errors.As(err, new(live.UsageError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
