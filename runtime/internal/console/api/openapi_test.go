package api

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"cep/compiler/network"
	"cep/runtime/internal/console/door"
	"cep/runtime/internal/live/server"
)

var described = sync.OnceValues(func() (*openapi3.T, error) {
	openapi3filter.RegisterBodyDecoder("application/x-ndjson", func(r io.Reader, _ http.Header, _ *openapi3.SchemaRef, _ openapi3filter.EncodingFn) (lines any, _ error) {
		text, _ := io.ReadAll(r)
		err := json.Unmarshal([]byte(linesAsArray(string(text))), &lines)
		return lines, err
	})
	for _, kind := range []string{"text/html", "text/css", "text/javascript", eventStream} {
		openapi3filter.RegisterBodyDecoder(kind, openapi3filter.FileBodyDecoder)
	}
	file, err := openapi3.NewLoader().LoadFromData(description)
	if err != nil {
		return nil, err
	}
	return file, file.Validate(context.Background())
})

// fitsDescription checks the status, the headers and any body of a reply, unless its route is not described at all.
func fitsDescription(request *http.Request, response *http.Response, body []byte) error {
	file, err := described()
	if err != nil {
		return err
	}
	path := request.URL.Path
	if strings.HasPrefix(path, "/v1/events/") {
		path = "/v1/events/{channel}"
	}
	item := file.Paths.Value(path)
	if item == nil || item.GetOperation(request.Method) == nil {
		return nil
	}
	route := &routers.Route{Spec: file, Path: path, PathItem: item, Method: request.Method, Operation: item.GetOperation(request.Method)}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 response.StatusCode, Header: response.Header, Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: body == nil},
	}
	return openapi3filter.ValidateResponse(context.Background(), input.SetBodyBytes(body))
}

func (r route) path() string { return strings.TrimSuffix(r.pattern, "{$}") }

func TestEveryRouteIsDescribed(t *testing.T) {
	file, err := described()
	if err != nil {
		t.Fatal(err)
	}
	operations := map[string]*openapi3.Operation{}
	for path, item := range file.Paths.Map() {
		for method, operation := range item.Operations() {
			operations[method+" "+path] = operation
		}
	}
	for _, route := range routes {
		name := route.method + " " + route.path()
		if operation := operations[name]; operation == nil {
			t.Errorf("%s is not described", name)
		} else if isOpen := operation.Security != nil; isOpen != (route.access == door.Anyone) {
			t.Errorf("%s is described with the wrong security", name)
		}
		delete(operations, name)
	}
	if len(operations) > 0 {
		t.Errorf("%q are described, and not served", slices.Sorted(maps.Keys(operations)))
	}
}

// Other tests give the replies of events and lists, and their rigs check those.
func TestOtherRepliesFitTheDescription(t *testing.T) {
	t.Parallel()
	r := newRig(t, payments, server.Options{})
	r.post("/v1/events", `{"card":"a","amount":1}`).is(200)
	for _, path := range []string{
		"/", "/page.css", "/page.js", "/metrics", "/status.json", "/healthz", "/readyz",
		"/results?key=a", "/rules", "/rule?name=often", "/key?key=a", "/rejected", "/v1/why?rule=often", "/v1/why?rule=often&with_page",
		"/v1/state?key=a", "/v1/state?key=a&rule=often&limit=1&text", "/v1/program", "/v1/export",
	} {
		r.get(path).is(200)
	}
	r.get("/openapi.json").is(200, string(description))
	r.get("/v1/state?kee=a").is(400)
	r.get("/results?before=soon").is(400, "whole number")
	r.get("/rule?name=never").is(404, "No rule called")
	edited := string(network.Encode(compiled(t, strings.ReplaceAll(payments, "often", "other")+"rule more { on p: Pay  emit More { n: 1 } }").Program))
	r.post("/v1/deploy", "text").is(400)
	r.post("/v1/deploy?from=7", edited).is(412)
	r.post("/v1/deploy?lose&dry_run", edited).is(200)
	r.post("/v1/forget", "key=a&key=b").is(200)
	r.post("/v1/forget", "a").is(400)
	r.post("/v1/stop", "").is(200)
	if a := r.post("/v1/events", `{"card":"a","amount":1}`, "Idempotency-Key", "k").is(503, "stopped for good"); a.header.Get("Cep-Stopped") != "true" {
		t.Errorf("the headers are %v", a.header)
	}
}

func TestARequestForNoRouteSaysWhatThereIs(t *testing.T) {
	t.Parallel()
	r := listening(t, Options{})
	r.post("/events", "{}").is(404, "/v1/events")
	if allowed := r.get("/v1/events/x").is(405).header.Get("Allow"); allowed != "POST" {
		t.Errorf("it allows %q", allowed)
	}
}
