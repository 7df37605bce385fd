// Package api is a server's routes. openapi.json describes them, and a test holds the two together.
package api

import (
	"net/http"
	"sync/atomic"

	"cep/runtime/internal/live/server"
)

// An API answers for a server, and until that has opened says that it is not ready.
type API struct {
	mux    *http.ServeMux
	opened atomic.Pointer[opened]
}

// opened is what the routes have once the state folder is open.
type opened struct {
	server  *server.Server
	console http.Handler
}

// A call is one request that may be served.
type call struct {
	*opened // nil only for a route that is for anyone
	w       http.ResponseWriter
	r       *http.Request
}

// New returns the routes of a server that has yet to open.
func New() *API {
	a := &API{mux: http.NewServeMux()}
	for _, route := range routes {
		a.mux.HandleFunc(route.method+" "+route.pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := a.serve(route, &call{a.opened.Load(), w, r}); err != nil {
				writeError(w, err)
			}
		})
	}
	return a
}

// Open gives the routes their server.
func (a *API) Open(s *server.Server) { a.opened.Store(&opened{s, consoleOf(s)}) }

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.mux.ServeHTTP(w, r) }

func (a *API) serve(route route, c *call) error {
	if c.opened == nil && route.access != anyone {
		return errRecovering
	}
	return route.serve(c)
}
