// Package api is a server's routes. openapi.json describes them, and a test holds the two together.
package api

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"cep/runtime/internal/console/door"
	"cep/runtime/internal/live/server"
)

// An API answers for a server, and until that has opened says that it is not ready.
type API struct {
	guard  guard
	mux    *http.ServeMux
	opened atomic.Pointer[opened]

	connections connections
	patience    time.Duration       // with a client that sends nothing
	room        *semaphore.Weighted // for the bytes of bodies
	unpacking   *semaphore.Weighted // for decompressors, whose windows are large
}

// opened is what the routes have once the state folder is open.
type opened struct {
	server  *server.Server
	console http.Handler
}

// A call is one request that may be served.
type call struct {
	*opened // nil only for a route that is for anyone
	api     *API
	w       http.ResponseWriter
	r       *http.Request
	held    int64 // of the room
}

func newAPI(g guard) *API {
	a := &API{guard: g, mux: http.NewServeMux(), patience: bodyPatience, room: semaphore.NewWeighted(bodyRoom), unpacking: semaphore.NewWeighted(maxUnpacking)}
	a.connections.most.Store(maxConnections)
	for _, route := range routes {
		a.mux.Handle(route.method+" "+route.pattern, a.handler(route))
	}
	a.mux.Handle("/", a.handler(route{access: door.Anyone, serve: explainNoRoute}))
	return a
}

// Open gives the routes their server.
func (a *API) Open(s *server.Server) { a.opened.Store(&opened{s, consoleOf(s)}) }

func (a *API) handler(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if r.ContentLength != 0 { // even a body that no route reads is waited for
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(a.patience))
		}
		if a.connections.areTooMany() {
			w.Header().Set("Connection", "close")
		}
		if err := a.guard.admit(r, route.access); err != nil {
			writeError(w, err)
			return
		}
		c := &call{opened: a.opened.Load(), api: a, w: w, r: r}
		defer c.release()
		if err := c.serve(route); err != nil {
			c.fail(err)
		}
	}
}

func (c *call) serve(route route) error {
	switch {
	case route.access == door.Anyone: // a busy server is still healthy
	case c.opened == nil:
		return errRecovering
	case c.api.connections.areTooMany():
		return errTooManyConnections
	}
	return route.serve(c)
}

func (c *call) fail(err error) {
	c.release()
	c.skipBody()
	if c.opened != nil && c.server.IsStopped() {
		c.w.Header().Set("Cep-Stopped", "true") // so that a command does not try again
	}
	writeError(c.w, err)
}

func explainNoRoute(c *call) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := c.api.mux.Handler(&http.Request{Method: method, URL: c.r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return failf(http.StatusNotFound, "there is no route %.80q; post events to /v1/events, and see /openapi.json for the rest", c.r.URL.Path)
	}
	c.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return failf(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, " or "))
}
