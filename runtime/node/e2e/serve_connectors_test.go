package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"cep/runtime/internal/testing/project"
)

// connectorLogins returns the logins of some rounds, in each of which one of a few users has a result.
func connectorLogins(from, to int) (lines []string) {
	for round := from; round < to; round++ {
		for i := range 6 {
			at := time.Date(2026, 3, 1, 0, 0, 10*round+i, 0, time.UTC).Format(time.RFC3339)
			lines = append(lines, fmt.Sprintf(`{"user":"u%d","at":%q,"host":"h","ok":%v}`+"\n", round%7, at, i == 5))
		}
	}
	return lines
}

func connectorMust(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connectorAppend(t testing.TB, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	connectorMust(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	connectorMust(t, err)
}

func connectorRead(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// connectorRun returns what `cep run` makes of some input.
func connectorRun(t testing.TB, program, input string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "all.log")
	connectorAppend(t, path, input)
	return start(t, "run", program, path).wait(0)
}

// connectorRotate does what logrotate does with delaycompress, by renaming or by copying.
func connectorRotate(t testing.TB, path string, rotations int, copies bool) {
	for n := rotations; n >= 2; n-- {
		connectorMust(t, os.Rename(fmt.Sprintf("%s.%d.gz", path, n), fmt.Sprintf("%s.%d.gz", path, n+1)))
	}
	if rotations > 0 {
		var packed strings.Builder
		w := gzip.NewWriter(&packed)
		_, _ = io.WriteString(w, connectorRead(path+".1"))
		connectorMust(t, w.Close())
		connectorAppend(t, path+".2.gz", packed.String())
		connectorMust(t, os.Remove(path+".1"))
	}
	if copies {
		connectorAppend(t, path+".1", connectorRead(path))
		connectorMust(t, os.Truncate(path, 0))
	} else {
		connectorMust(t, os.Rename(path, path+".1"))
	}
}

// A connectorReceiver fails now and then, and keeps the first of each result that it takes, by key.
type connectorReceiver struct {
	mu    sync.Mutex
	posts int
	seen  map[string]bool
	byKey map[string][]string
}

func (r *connectorReceiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	id := request.Header.Get("webhook-id")
	if r.posts++; err != nil || r.posts%25 == 0 || request.Header.Get("webhook-signature") == "" || !strings.Contains(string(body), `"id":"`+id+`"`) {
		w.WriteHeader(http.StatusBadGateway)
	} else if !r.seen[id] {
		r.seen[id] = true
		connectorAddByKey(r.byKey, string(body))
	}
}

func (r *connectorReceiver) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.seen)
}

func connectorAddByKey(byKey map[string][]string, line string) {
	_, key, _ := strings.Cut(line, `"key":`)
	key, _, _ = strings.Cut(key, ",")
	byKey[key] = append(byKey[key], line)
}

func TestServeCarriesARotatingLogToAWebhookThroughKills(t *testing.T) {
	t.Parallel()
	for _, source := range []string{"logins.log", "logins.log*"} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			const rotations, rounds = 9, 30
			folder, program := t.TempDir(), project.Path("examples", "logins.cep")
			log, out, secret := filepath.Join(folder, "logins.log"), filepath.Join(folder, "out.jsonl"), filepath.Join(folder, "secret")
			receiver := &connectorReceiver{seen: map[string]bool{}, byKey: map[string][]string{}}
			hook := httptest.NewServer(receiver)
			t.Cleanup(hook.Close)
			connectorAppend(t, secret, "whsec_c2VjcmV0\n")
			s := serve(t, program, filepath.Join(folder, source), "--idle", "never", "--webhook-secret-file", secret,
				"--to", "http://ann:hidden@"+freeAddress(t)+"/hidden", "--to", hook.URL, "--to", out)
			var all strings.Builder
			for n := range rotations {
				text := strings.Join(connectorLogins(n*rounds, (n+1)*rounds), "")
				all.WriteString(text)
				connectorAppend(t, log, text[:len(text)/2])
				if s.alive() {
					await(t, "a result of the new file", func() bool { return receiver.count() > n*rounds })
				}
				connectorAppend(t, log, text[len(text)/2:])
				if n%4 != 0 {
					s.kill()
				}
				if connectorRotate(t, log, n, n%2 == 1); !s.alive() && n%4 != 2 {
					s.launch(t)
				}
			}
			connectorAppend(t, log, `{"$clock":"2026-03-02T00:00:00Z"}`+"\n")
			want, wantByKey := connectorRun(t, program, all.String()), map[string][]string{}
			for _, line := range want {
				connectorAddByKey(wantByKey, line)
			}
			await(t, "all results", func() bool {
				return receiver.count() >= len(want) && strings.Count(connectorRead(out), "\n") >= len(want)
			})
			await(t, "the problem", func() bool { return strings.Contains(s.ask(http.MethodGet, "/status.json", ""), "connection refused") })
			status := s.ask(http.MethodGet, "/status.json", "")
			s.stop()
			hook.Close()
			if got := connectorRead(out); got != strings.Join(want, "\n")+"\n" || len(want) != rotations*rounds {
				t.Errorf("the file has\n%s\nwant\n%s", got, strings.Join(want, "\n"))
			}
			if !maps.EqualFunc(receiver.byKey, wantByKey, slices.Equal) {
				t.Errorf("the webhook got\n%v\nwant\n%v", receiver.byKey, wantByKey)
			}
			if shown := status + s.errors.String(); strings.Contains(shown, "hidden") || strings.Contains(shown, "is lost") {
				t.Errorf("it shows a secret or a loss:\n%s", shown)
			}
		})
	}
}

func TestServeRefusesConnectorsThatWouldDoHarm(t *testing.T) {
	t.Parallel()
	folder, program := t.TempDir(), project.Path("examples", "logins.cep")
	in := func(name string) string { return filepath.Join(folder, name) }
	connectorAppend(t, in("a.log"), "")
	connectorMust(t, os.Link(in("a.log"), in("linked")))
	for want, args := range map[string][]string{
		"would come back as events":         {in("*.log"), "--to", in("new.log")},
		"among the files that are followed": {in("a.log"), "--to", in("linked")},
		"into a program":                    {"--to", program},
		"inside the state folder":           {"--to", in("state/out.jsonl")},
		"is a folder":                       {"--to", folder},
		"and not htps://":                   {"--to", "htps://127.0.0.1/hidden"},
		"is not base64":                     {"--to", "http://" + freeAddress(t), "--webhook-secret-file", program},
		"pipe it into `cep send`":           {"-"},
		"is not `earliest`":                 {in("a.log"), "--from", "yesterday"},
	} {
		p := start(t, slices.Concat([]string{"serve", program, "--state", in("state"), "--http", freeAddress(t)}, args)...)
		if p.wait(2); !strings.Contains(p.errors.String(), want) || strings.Contains(p.errors.String(), "hidden") {
			t.Errorf("%v: got %s, want %q", args, &p.errors, want)
		}
	}
}
