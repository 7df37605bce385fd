package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// A recorder keeps the errors that would fail a test.
type recorder struct {
	testing.TB
	mu     sync.Mutex
	errors strings.Builder
}

func (r *recorder) Errorf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintf(&r.errors, format+"\n", args...)
}

func TestEachFaultOfAPageIsNoticed(t *testing.T) {
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "style-src 'none'")
		_, _ = io.WriteString(w, `<!doctype html><img width=900 height=9 src="`+other.URL+`/x.png"><p style="color: red">
			<input><button onclick="this.innerText = document.querySelector('input').value"></button>
			<script>alert("ran"); missing()</script>`)
	}))
	defer server.Close()

	r := &recorder{TB: t}
	p := Open(r, server.URL)
	p.TabTo("input")
	p.Type("typed")
	p.Click("button")
	p.WaitFor("button", "typed")
	p.CheckLook("faulty")

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, want := range []string{"a script threw", "broke its policy", "loads " + other.URL, `alerts "ran"`, "in dark mode too", "too wide for a phone"} {
		if !strings.Contains(r.errors.String(), want) {
			t.Errorf("no error says %q:\n%s", want, &r.errors)
		}
	}
}
