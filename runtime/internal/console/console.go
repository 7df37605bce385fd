// Package console shows a cluster or a server to its operators: as text, as Prometheus metrics, and as pages.
//
// Each page is a view that is rendered here, from its address alone, and has only plain links and forms. So any view
// can be shared, and the back button works. One script asks for the same address each second, and changes what differs.
// Addresses are relative and all views lie in one folder, so a proxy may put any prefix before them.
package console

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"cep/internal/web"
)

// A console is what all requests share.
type console struct {
	subject Subject
	options Options
	history *history
	sources sources
}

// New returns what serves the console, its data, metrics, health and readiness. Nothing that it serves changes anything.
// It samples the rules' history until the context ends.
func New(ctx context.Context, s Subject, o Options) http.Handler {
	c := &console{subject: s, options: o, history: newHistory(s.Cluster()), sources: sources{recompile: o.Recompile}}
	go c.history.keep(ctx, s.Cluster)

	mux := http.NewServeMux()
	for _, v := range views {
		mux.Handle("GET "+v.pattern, c.handler(v))
	}
	mux.Handle("GET /page.css", file("text/css", web.Theme+style))
	mux.Handle("GET /page.js", file("text/javascript", script))
	mux.Handle("GET /metrics", metricsOf(s.Self, s.Cluster))
	mux.Handle("GET /healthz", file("text/plain", "ok\n"))
	mux.HandleFunc("GET /readyz", c.serveReadiness)
	mux.HandleFunc("GET /status.json", c.serveJSON)
	mux.HandleFunc("GET /status.txt", c.serveText)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		web.Protect(w.Header(), web.Policy)
		mux.ServeHTTP(w, r)
	})
}

func (c *console) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	if reason := c.subject.Self().NotReady; reason != "" {
		http.Error(w, "not ready: "+reason, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}

// In what follows, writing fails only once the client has gone, and there is then nobody to tell.

func (c *console) serveJSON(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(c.subject.Cluster())
}

func (c *console) serveText(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_ = WriteText(w, c.subject.Cluster())
}

func file(kind, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind+"; charset=utf-8")
		_, _ = io.WriteString(w, text)
	}
}
