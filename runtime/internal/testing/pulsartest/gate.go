package pulsartest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

// A Gate stands before a broker's admin API. It counts the requests that it passes on, and can drop them instead.
type Gate struct {
	Shut   atomic.Bool
	Passed atomic.Int64
}

// Gated returns the same namespace, with its admin API behind a gate that is open.
func (p Pulsar) Gated(t testing.TB) (Pulsar, *Gate) {
	t.Helper()
	target, err := url.Parse(p.AdminURL)
	if err != nil {
		t.Fatal(err)
	}
	gate, proxy := new(Gate), httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate.Shut.Load() {
			panic(http.ErrAbortHandler) // which closes the connection
		}
		gate.Passed.Add(1)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.AdminURL = server.URL
	return p, gate
}
