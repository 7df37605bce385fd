package api

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"cep/compiler"
	"cep/compiler/network"
	"cep/runtime/internal/live/server"
)

// testPatience bounds every wait. It is generous, since a test says nothing about speed.
const testPatience = 2 * time.Minute

// A rig is a real server and its listener. Every reply that it gets is checked against openapi.json.
type rig struct {
	*Listener
	t       *testing.T
	client  *http.Client
	program *network.Network
	options server.Options
	stop    func()
}

func compiled(t *testing.T, text string) *network.Network {
	t.Helper()
	program, err := compiler.CompileText("test.cep", text, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return program.Network
}

// newRig starts a server whose clock does not run on in silence, unless the options say so.
func newRig(t *testing.T, text string, o server.Options) *rig {
	t.Helper()
	return listening(t, Options{}).open(text, o)
}

func listening(t *testing.T, o Options) *rig {
	t.Helper()
	o.Address = "127.0.0.1:0"
	l, err := Listen(o)
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{Listener: l, t: t, client: &http.Client{Timeout: testPatience, Transport: new(http.Transport)}, stop: l.Close}
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		r.stop()
	})
	return r
}

func (r *rig) open(text string, o server.Options) *rig {
	r.t.Helper()
	o.Folder, o.Threads = cmp.Or(o.Folder, filepath.Join(r.t.TempDir(), "state")), 2
	r.program, r.options = compiled(r.t, text), o
	s, err := server.Open(r.t.Context(), r.program, o)
	if err != nil {
		r.t.Fatal(err)
	}
	r.Open(s)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- s.Run(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		err := <-ended
		r.Close()
		if err := cmp.Or(err, s.Close()); err != nil {
			r.t.Error(err)
		}
	})
	r.t.Cleanup(r.stop) // before the folder is removed
	return r
}

// An answer is a whole reply.
type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// request takes headers as name and value in turn.
func (r *rig) request(method, path string, body io.Reader, headers ...string) *http.Request {
	request, _ := http.NewRequest(method, r.URL+path, body)
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	request.Host = request.Header.Get("Host")
	return request
}

// send serves any goroutine.
func (r *rig) send(request *http.Request) answer {
	r.t.Helper()
	response, err := r.client.Do(request)
	if err != nil {
		r.t.Error(err)
		return answer{t: r.t}
	}
	defer response.Body.Close()
	return r.read(request, response)
}

func (r *rig) read(request *http.Request, response *http.Response) answer {
	r.t.Helper()
	body, err := io.ReadAll(response.Body)
	if err := cmp.Or(err, fitsDescription(request, response, append([]byte{}, body...))); err != nil {
		r.t.Errorf("%s %s: %.2000v", request.Method, request.URL, err)
	}
	return answer{r.t, response.StatusCode, response.Header, string(body)}
}

func (r *rig) get(path string, headers ...string) answer {
	r.t.Helper()
	return r.send(r.request(http.MethodGet, path, nil, headers...))
}

func (r *rig) post(path, body string, headers ...string) answer {
	r.t.Helper()
	return r.send(r.request(http.MethodPost, path, strings.NewReader(body), headers...))
}

// postAside returns a function that waits for the answer.
func (r *rig) postAside(path, body string, headers ...string) func() answer {
	done := make(chan answer, 1)
	go func() { done <- r.post(path, body, headers...) }()
	return func() answer { return <-done }
}

// is checks the status, and that the body has some texts.
func (a answer) is(status int, texts ...string) answer {
	a.t.Helper()
	if a.status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(a.body, text) }) {
		a.t.Errorf("got %d %.1000s, want %d with %q", a.status, a.body, status, texts)
	}
	return a
}

// gives checks the results of a reply or of a list, each as TYPE:KEY.
func (a answer) gives(want ...string) answer {
	a.t.Helper()
	type result struct{ Type, Key string }
	var reply struct{ Results []result }
	text := a.body
	if a.header.Get("Content-Type") == "application/x-ndjson" {
		text = `{"results":` + linesAsArray(text) + "}"
	}
	err := json.Unmarshal([]byte(text), &reply)
	var got []string
	for _, r := range reply.Results {
		got = append(got, r.Type+":"+r.Key)
	}
	if err != nil || reply.Results == nil || !slices.Equal(got, want) {
		a.t.Errorf("got %q of %.1000s, want %q", got, a.body, want)
	}
	return a
}

func linesAsArray(lines string) string {
	return "[" + strings.Join(slices.Collect(strings.Lines(lines)), ",") + "]"
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testPatience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", testPatience, what)
		}
	}
}

func written(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
