package e2e

import (
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "cep/runtime/serve" // so that a change to it is not answered from the cache of test results
)

// A server is `cep serve` on a folder and a port of its own.
type server struct {
	*process
	url, folder string
	args        []string
}

// serve starts a server, and waits until it is ready.
func serve(t testing.TB, args ...string) *server {
	t.Helper()
	address, folder := freeAddress(t), filepath.Join(t.TempDir(), "state")
	s := &server{url: "http://" + address, folder: folder, args: slices.Concat([]string{"serve"}, args, []string{"--state", folder, "--http", address})}
	s.launch(t)
	return s
}

func (s *server) launch(t testing.TB) {
	t.Helper()
	s.process = start(t, s.args...)
	await(t, "the server to be ready", func() bool {
		if !s.alive() {
			t.Fatalf("%v ended:\n%s", s.args, &s.errors)
		}
		code, _ := s.try(http.MethodGet, "/readyz", "")
		return code == http.StatusOK
	})
}

// restart kills it, unless it has ended, and starts it again.
func (s *server) restart() {
	s.t.Helper()
	s.kill()
	s.launch(s.t)
}

// try makes a request with headers as name and value in turn. With no answer, the code is 0 and the body says why.
func (s *server) try(method, path, body string, headers ...string) (code int, reply string) {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

// ask is try for a request that must succeed.
func (s *server) ask(method, path, body string, headers ...string) string {
	s.t.Helper()
	code, reply := s.try(method, path, body, headers...)
	if code != http.StatusOK {
		s.t.Fatalf("%s %s: %d %s", method, path, code, reply)
	}
	return reply
}

// results waits until there are at least n, and returns all as `cep run` prints them.
func (s *server) results(n int) (lines []string) {
	s.t.Helper()
	await(s.t, "the server's results", func() bool {
		lines = nil
		for line := range strings.Lines(s.ask(http.MethodGet, "/v1/results", "")) {
			_, afterSeq, _ := strings.Cut(strings.TrimSpace(line), ",")
			lines = append(lines, "{"+afterSeq)
		}
		return len(lines) >= n
	})
	return lines
}
