package api

import "cep/runtime/internal/console/door"

// A route is a method and a path. If serve returns an error it must have written nothing, and the error is the reply.
type route struct {
	method, pattern string      // as http.ServeMux takes them
	access          door.Access // a route for anyone is also served before the server has opened
	serve           func(*call) error
}

var routes = []route{
	{"POST", "/v1/events", door.Poster, postEvents},
	{"POST", "/v1/events/{channel}", door.Poster, postEvents},
	{"GET", "/v1/results", door.Owner, getResults},
	{"GET", "/v1/rejected", door.Owner, getRejected},

	{"GET", "/v1/state", door.Owner, getState},
	{"GET", "/v1/why", door.Owner, getWhy},
	{"POST", "/v1/diff", door.Owner, postDiff},
	{"GET", "/v1/program", door.Owner, getProgram},
	{"POST", "/v1/deploy", door.Owner, postDeploy},
	{"POST", "/v1/forget", door.Owner, postForget},
	{"GET", "/v1/export", door.Owner, getExport},
	{"POST", "/v1/stop", door.Owner, postStop},

	{"GET", "/healthz", door.Anyone, getHealth},
	{"GET", "/readyz", door.Anyone, getReadiness},
	{"GET", "/openapi.json", door.Anyone, getDescription},

	{"GET", "/{$}", door.Owner, getConsole},
	{"GET", "/results", door.Owner, getConsole},
	{"GET", "/rules", door.Owner, getConsole},
	{"GET", "/rule", door.Owner, getConsole},
	{"GET", "/key", door.Owner, getConsole},
	{"GET", "/rejected", door.Owner, getConsole},
	{"GET", "/page.css", door.Owner, getConsole},
	{"GET", "/page.js", door.Owner, getConsole},
	{"GET", "/metrics", door.Owner, getConsole},
	{"GET", "/status.json", door.Owner, getConsole},
	{"GET", "/status.txt", door.Owner, getConsole},
}
