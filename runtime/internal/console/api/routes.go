package api

// A route is a method and a path. If serve returns an error it must have written nothing, and the error is the reply.
type route struct {
	method, pattern string // as http.ServeMux takes them
	access          access
	serve           func(*call) error
}

// An access says who may use a route, on a server that has tokens.
type access int

const (
	owner  access = iota // whoever has the main token
	poster               // and whoever has the token that only posts
	anyone               // with no token, and before the server has opened
)

var routes = []route{
	{"POST", "/v1/events", poster, postEvents},
	{"POST", "/v1/events/{channel}", poster, postEvents},
	{"GET", "/v1/results", owner, getResults},
	{"GET", "/v1/rejected", owner, getRejected},

	{"GET", "/v1/state", owner, getState},
	{"GET", "/v1/why", owner, getWhy},
	{"POST", "/v1/diff", owner, postDiff},
	{"GET", "/v1/program", owner, getProgram},
	{"POST", "/v1/deploy", owner, postDeploy},
	{"POST", "/v1/forget", owner, postForget},
	{"GET", "/v1/export", owner, getExport},
	{"POST", "/v1/stop", owner, postStop},

	{"GET", "/healthz", anyone, getHealth},
	{"GET", "/readyz", anyone, getReadiness},
	{"GET", "/openapi.json", anyone, getDescription},

	{"GET", "/{$}", owner, getConsole},
	{"GET", "/results", owner, getConsole},
	{"GET", "/rules", owner, getConsole},
	{"GET", "/rule", owner, getConsole},
	{"GET", "/key", owner, getConsole},
	{"GET", "/rejected", owner, getConsole},
	{"GET", "/page.css", owner, getConsole},
	{"GET", "/page.js", owner, getConsole},
	{"GET", "/metrics", owner, getConsole},
	{"GET", "/status.json", owner, getConsole},
	{"GET", "/status.txt", owner, getConsole},
}
