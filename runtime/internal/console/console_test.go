package console

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/project"
)

var manual = project.Path("docs/monitoring.md")

var now = time.Date(2026, 3, 1, 9, 0, 41, 0, time.UTC)

func common(indexes ...int) (ids []status.SlotID) {
	for _, i := range indexes {
		ids = append(ids, status.SlotID{Index: i})
	}
	return ids
}

// twoNodes returns what two healthy nodes say.
func twoNodes() []status.Node {
	return []status.Node{{
		Name: "alder", Address: "10.0.0.11:7946", Release: "1.0.0", Time: now, Started: now.Add(-26 * time.Hour),
		Owns: common(0, 2), StandsBy: common(1, 3), HeldBytes: 40_000,
		Clock: &status.Clock{
			Time: now.Add(-1200 * time.Millisecond), Tick: 18_204, Version: 2, Slots: common(0, 1, 2, 3),
			Inputs:   []status.Input{{Name: "events-partition-0", Backlog: 12}, {Name: "events-partition-1", Backlog: 1830}},
			Channels: []status.Channel{{Name: "events", Lateness: 1, Needed: 0.4}},
		},
		Counts: status.Counts{Messages: 5_200_000, Needed: 900_000, Direct: 880_000, Results: 410, Late: 3, CacheHits: 700, CacheMisses: 300},
		Totals: &status.Totals{Slots: 2, Counts: status.Counts{Results: 415, Late: 3}},
		Rates:  status.Rates{Messages: 6100, Results: 0.5},
		Rules: []status.Rule{
			{Name: "brute_force", Firings: 380, Sessions: 9000, Waiting: 9000, Bytes: 2 << 20},
			{Name: "password_spray", Firings: 30, Sessions: 1200, Spilled: 200, Bytes: 30 << 20},
		},
	}, {
		Name: "birch", Address: "10.0.0.12:7946", Release: "1.0.0", Time: now.Add(-time.Second), Started: now.Add(-10 * time.Minute),
		Owns: common(1, 3), StandsBy: common(0, 2),
		Counts: status.Counts{Messages: 800_000, Needed: 100_000, Direct: 90_000, Results: 60, Malformed: 1, OtherTags: 52},
		Totals: &status.Totals{Slots: 2, Counts: status.Counts{Results: 55, Malformed: 1}},
		Rates:  status.Rates{Messages: 5900, Results: 1},
		Rules: []status.Rule{
			{Name: "brute_force", Firings: 55, Sessions: 8000, Waiting: 8000, Bytes: 1 << 20},
			{Name: "password_spray", Firings: 5, Sessions: 1100, Bytes: 28 << 20},
		},
	}}
}

// troubled returns what the nodes say after one has gone silent.
func troubled() []status.Node {
	nodes := twoNodes()
	nodes[0].Clock.Slots = append(common(0, 1, 2, 3), status.SlotID{Zone: "eu", Index: 0}, status.SlotID{Zone: "eu", Index: 1})
	nodes[0].Clock.Waiting = "slots 1 and 3"
	nodes[0].Clock.Stall = &status.Stall{Kind: "zone", Cause: "a zone has no node", Cure: "start one", Seconds: 12}
	nodes[0].Problems = []string{"the topic results is over its backlog quota"}
	nodes[1].Time = now.Add(-9 * time.Second)
	return nodes
}

func text(t *testing.T, c status.Cluster) string {
	var out strings.Builder
	if err := WriteText(&out, c); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func readManual(t *testing.T) string {
	page, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestTextIsAsTheManualShows(t *testing.T) {
	want := "```text\n" + text(t, status.Merge("logins", twoNodes(), now)) + "```"
	if *project.Update {
		page := regexp.MustCompile("(?s)```text\n.*?```").ReplaceAllLiteralString(readManual(t), want)
		if err := os.WriteFile(manual, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if !strings.Contains(readManual(t), want) {
		t.Errorf("the manual lacks this (-update puts it there):\n%s", want)
	}
}

func TestProblems(t *testing.T) {
	unready := twoNodes()
	unready[0].Clock, unready[1].NotReady = nil, "no connection to Pulsar"
	for name, tt := range map[string]struct {
		nodes []status.Node
		want  []string
	}{
		"healthy": {twoNodes(), nil},
		"empty":   {nil, []string{"no node is running"}},
		"unready": {unready, []string{"no node leads, so the clock stands still", "birch is not ready: no connection to Pulsar"}},
		"troubled": {troubled(), []string{
			`zone "eu" has no node, which holds the clock: start one with --zone eu`,
			"slots with no owner: 1 3",
			"alder: the topic results is over its backlog quota",
		}},
	} {
		c := status.Merge("logins", tt.nodes, now)
		if !slices.Equal(c.Problems, tt.want) || strings.Count(text(t, c), "\nproblem: ") != len(tt.want) {
			t.Errorf("%s: got %q, shown as\n%s", name, c.Problems, text(t, c))
		}
	}
}

func TestALostNodeHasOneRow(t *testing.T) {
	nodes := troubled()
	nodes[0].Lost = []status.Lost{{Name: "birch", Since: now.Add(-5 * time.Second)}}
	if got := text(t, status.Merge("logins", nodes, now)); !strings.Contains(got, "lost for 5s") || strings.Contains(got, "silent for") {
		t.Errorf("got\n%s", got)
	}
}

func TestTextCannotCarryTerminalCommands(t *testing.T) {
	nodes := twoNodes()
	nodes[0].Zone, nodes[0].Problems = "\x1b[2J", []string{"a\nproblem: b"}
	if got := text(t, status.Merge("\x1b", nodes, now)); strings.Contains(got, "\x1b") || strings.Contains(got, "\nproblem: b") {
		t.Errorf("got %q", got)
	}
}

func serving(t *testing.T, nodes []status.Node) http.Handler {
	return New(t.Context(), &stage{nodes: nodes}, Options{})
}

func get(h http.Handler, path string) *httptest.ResponseRecorder { return ask(h, "GET", path) }

func ask(h http.Handler, method, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	h.ServeHTTP(response, httptest.NewRequest(method, path, nil))
	return response
}

func TestEndpoints(t *testing.T) {
	healthy, unready := serving(t, twoNodes()), serving(t, []status.Node{{NotReady: "no disk"}})
	for _, tt := range []struct {
		handler      http.Handler
		method, path string
		code         int
		body         string
	}{
		{healthy, "GET", "/readyz", 200, "ready"},
		{unready, "GET", "/readyz", 503, "not ready: no disk"},
		{unready, "GET", "/healthz", 200, "ok"},
		{unready, "GET", "/", 200, "no node is running"},
		{unready, "GET", "/metrics", 200, "\ncep_ready{application=\"logins\"} 0\n"},
		{healthy, "GET", "/metrics", 200, "\ncep_clock_lag_seconds{application=\"logins\"} 1.2\n"},
		{healthy, "GET", "/metrics", 200, "# TYPE cep_results_total counter\ncep_results_total{application=\"logins\"} 410\n"},
		{healthy, "GET", "/metrics", 200, "\ncep_rule_sessions{application=\"logins\",rule=\"brute_force\"} 9000\n"},
		{healthy, "POST", "/", 405, ""},
		{healthy, "GET", "/page.html", 404, ""},
	} {
		if got := ask(tt.handler, tt.method, tt.path); got.Code != tt.code || !strings.Contains(got.Body.String(), tt.body) {
			t.Errorf("%s %s: got %d, want %d with %q:\n%s", tt.method, tt.path, got.Code, tt.code, tt.body, got.Body)
		}
	}
}

func TestEveryMetricNamesTheApplication(t *testing.T) {
	metrics := get(serving(t, troubled()), "/metrics").Body.String()
	for line := range strings.Lines(metrics) {
		if !strings.HasPrefix(line, "#") && !strings.Contains(line, `application="logins"`) {
			t.Errorf("got %s", line)
		}
	}
	if !strings.Contains(metrics, `cep_clock_stalled_seconds{application="logins",cause="zone"} 12`) {
		t.Errorf("no stall is in\n%s", metrics)
	}
}

func TestOnlyAWholeCountIsCalledSo(t *testing.T) {
	twice, restoring, old := twoNodes(), twoNodes(), twoNodes()
	twice[0].Owns, twice[0].Totals.Slots = common(0, 1, 2), 3
	restoring[1].Totals.Slots = 1
	old[1].Totals = nil
	for name, nodes := range map[string][]status.Node{"lost": troubled(), "twice": twice, "restoring": restoring, "old": old} {
		if got := text(t, status.Merge("logins", nodes, now)); !strings.Contains(got, "by a rough count") {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestJSONHoldsTheWholeCluster(t *testing.T) {
	var got status.Cluster
	err := json.Unmarshal(get(serving(t, troubled()), "/status.json").Body.Bytes(), &got)
	if want := status.Merge("logins", troubled(), now); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func TestManualListsExactlyTheMetrics(t *testing.T) {
	names := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\bcep_[a-z_]+`).FindAllString(text, -1))))
	}
	nodes := troubled()
	nodes[0].Fired = map[string]int64{"brute_force": 1}
	ofNode := get(serving(t, nodes), "/metrics").Body.String()
	nodes[0].Server = &status.Server{Destinations: []status.Destination{{Name: "alerts.jsonl"}}}
	exported, documented := names(ofNode+get(serving(t, nodes), "/metrics").Body.String()), names(readManual(t))
	if !slices.Equal(exported, documented) {
		t.Errorf("exported:   %v\ndocumented: %v", exported, documented)
	}
}
