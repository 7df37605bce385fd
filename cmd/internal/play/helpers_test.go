package play

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const pings = `event Ping { host: string @key  at: time @time  ms: int }
const limit = 100
rule slow { on p: Ping(ms > limit)  emit Slow { ms: p.ms } }
`

// pingRows returns rows of two hosts in turn, a second apart, whose ms count from 1.
func pingRows(n int) string {
	var rows strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&rows, `{"host":"h%d","at":"2026-03-01T09:%02d:%02dZ","ms":%d}`+"\n", i%2, i/60, i%60, i)
	}
	return rows.String()
}

// A client is a page's view of a workbench.
type client struct {
	t       *testing.T
	handler http.Handler
}

// start writes files, as name and text in turn, in a folder that becomes the current one, and opens a workbench there.
func start(t *testing.T, o Options, files ...string) client {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		put(t, file[0], file[1])
	}
	w, err := Open(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	return client{t, w.handler()}
}

// startPings opens p.cep on x.jsonl.
func startPings(t *testing.T, rows string) client {
	t.Helper()
	return start(t, Options{Program: "p.cep", Sample: []File{{Path: "x.jsonl"}}}, "p.cep", pings, "x.jsonl", rows)
}

type body = map[string]any

// try posts the body, or gets the address if there is none.
func (c client) try(address string, b body) *httptest.ResponseRecorder {
	return c.serve(newRequest(address, b))
}

func newRequest(address string, b body) *http.Request {
	if b == nil {
		return httptest.NewRequest(http.MethodGet, "http://127.0.0.1"+address, nil)
	}
	text, _ := json.Marshal(b)
	return httptest.NewRequest(http.MethodPost, "http://127.0.0.1"+address, strings.NewReader(string(text)))
}

func (c client) serve(r *http.Request) *httptest.ResponseRecorder {
	out := httptest.NewRecorder()
	c.handler.ServeHTTP(out, r)
	return out
}

func ask[Reply any](c client, address string, b body) (reply Reply) {
	c.t.Helper()
	out := c.try(address, b)
	if err := json.Unmarshal(out.Body.Bytes(), &reply); out.Code != http.StatusOK || err != nil {
		c.t.Fatalf("%s: %d %s (%v)", address, out.Code, out.Body, err)
	}
	return reply
}

func (c client) refused(address string, b body, want string) {
	c.t.Helper()
	if out := c.try(address, b); out.Code == http.StatusOK || !strings.Contains(out.Body.String(), want) {
		c.t.Errorf("%s: %d %.300s, want a refusal that says %q", address, out.Code, out.Body, want)
	}
}

func (c client) open() opening { return ask[opening](c, "/api/open", nil) }

func (c client) run(text string) overview {
	c.t.Helper()
	return ask[overview](c, "/api/run", body{"text": text})
}

// agree asks for a save, and again with the files that it names, as a user who agrees does.
func (c client) agree(address string, b body) saved {
	c.t.Helper()
	seen := map[string]version{}
	for _, f := range ask[saved](c, address, b).Files {
		seen[f.Path] = f.Version
	}
	b["seen"] = seen
	return ask[saved](c, address, b)
}

func put(t *testing.T, path, text string) {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o777)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func content(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// filesHere returns the paths of all files beneath the current folder, with spaces between them.
func filesHere() string {
	var paths []string
	_ = fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return strings.Join(paths, " ")
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
