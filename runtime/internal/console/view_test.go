package console

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cep/compiler"
	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/live"
)

// A stage is a subject that has what a test puts there.
type stage struct {
	nodes    []status.Node
	program  *network.Network
	results  []live.Result
	rejected []codec.Rejection
	visited  int
	failure  error // of both lists
}

func (s *stage) Self() status.Node         { return s.nodes[0] }
func (s *stage) Cluster() status.Cluster   { return status.Merge("logins", s.nodes, now) }
func (s *stage) Program() *network.Network { return s.program }

func (s *stage) Results(_ context.Context, before uint64, visit func(live.Result) bool) error {
	for _, r := range slices.Backward(s.results) {
		if s.visited++; r.Seq < before && !visit(r) {
			break
		}
	}
	return s.failure
}

func (s *stage) Rejected(_ context.Context, _ uint64, visit func(uint64, []byte) bool) error {
	for i, r := range slices.Backward(s.rejected) {
		visit(uint64(i+1), r.AppendLine(nil))
	}
	return s.failure
}

func (s *stage) Inspect(context.Context, inspect.Question) (*inspect.Report, error) {
	kept := inspect.State{Session: inspect.Session{Name: "points", Expires: inspect.None}, Value: []byte(`"private state"`)}
	return &inspect.Report{States: []inspect.State{kept}, Unanswered: []string{"3"}}, errors.New("slot 3 gave no answer")
}

// give adds a result. The key is as the engine spells it, and the rest is the end of its line.
func (s *stage) give(rule, key, rest string) {
	seq := uint64(len(s.results) + 1)
	line := fmt.Appendf(nil, `{"time":"2026-03-01T09:00:00Z","rule":%q,"type":"T","key":%q,"data":{"n":%d%s}`+"\n", rule, key, seq, rest)
	s.results = append(s.results, live.Result{Seq: seq, Rule: rule, Key: key, Line: line})
}

const logins = `event Login { user: string @key  at: time @time  ok: bool }
const most = 5

// A private comment.
rule brute_force @meta({ team: "private" }) { on f: Login(not ok) over sliding(1m)  where count(f) > most  emit A { user } }
rule password_spray { on l: Login  emit B { user } }
`

func compiled(t *testing.T, text string) *compiler.Program {
	t.Helper()
	p, err := compiler.CompileText("logins.cep", text, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

var markup = regexp.MustCompile(`<[^>]*>`)

// shows checks the words of a page. One that starts with ! must be absent, from its markup too.
func shows(t *testing.T, h http.Handler, path string, wanted ...string) {
	t.Helper()
	page := get(h, path).Body.String()
	words := html.UnescapeString(markup.ReplaceAllString(page, ""))
	for _, want := range wanted {
		if absent, isAbsent := strings.CutPrefix(want, "!"); isAbsent && strings.Contains(page+words, absent) || !isAbsent && !strings.Contains(words, want) {
			t.Errorf("%s: want %q in\n%.3000s", path, want, strings.Join(strings.Fields(words), " "))
		}
	}
}

func listed(h http.Handler, path string) string {
	var numbers []string
	for _, match := range regexp.MustCompile(`id="result-(\d+)"`).FindAllStringSubmatch(get(h, path).Body.String(), -1) {
		numbers = append(numbers, match[1])
	}
	return strings.Join(numbers, " ")
}

func TestWhatIsWithheldIsOnNoPage(t *testing.T) {
	s := &stage{nodes: twoNodes(), program: compiled(t, logins).Network, rejected: []codec.Rejection{{Reason: "late", Payload: []byte("private row")}}}
	s.give("brute_force", "private key", "}")
	open := New(t.Context(), s, Options{})
	closed := New(t.Context(), s, Options{Withheld: func(*http.Request) string { return "start it with `--some-flag`" }})
	for _, path := range []string{"/", "/results", "/rule?name=brute_force", "/key?key=ann", "/rejected"} {
		shows(t, open, path, "private", "!--some-flag")
		shows(t, closed, path, "!private", "start it with --some-flag")
	}
	shows(t, closed, "/rules", "brute_force", "17,000", "!private")
	shows(t, closed, "/rules?find=team", "No rule matches")
}

func TestFiltersOfResults(t *testing.T) {
	s := &stage{nodes: twoNodes()}
	s.give("brute_force", "ann", `},"meta":{"severity":"high","tags":["auth","a=b"],"owner":{"team":7}}`)
	s.give("brute_force", "anna", `},"meta":{"severity":"low"}`) // as after a deploy
	s.give("spray", `["ann",2]`, `,"meta":{"severity":"high"}}`) // a field of its data
	s.give("spray", "", "}")
	h := New(t.Context(), s, Options{})
	for query, want := range map[string]string{
		"rule=&key=&meta=": "4 3 2 1", "before=3": "2 1", "before=1": "",
		"rule=spray": "4 3", "rule=brute*": "2 1", "rule=brute": "", "rule=[": "",
		"key=ann": "1", "key=ann,2": "3", `key=["ann",2]`: "3", `key=""`: "4", "rule=spray&key=ann": "",
		"meta=severity=high": "1", "meta=severity+=+low": "2", "meta=severity": "2 1", "meta=low": "2",
		"meta=tags=auth": "1", "meta=a=b": "1", "meta=owner.team=7": "1", "meta=tags=high": "",
	} {
		if got := listed(h, "/results?"+query); got != want {
			t.Errorf("%s lists %q, want %q", query, got, want)
		}
	}
}

func TestASearchIsBoundedAndCanGoOn(t *testing.T) {
	s := &stage{nodes: twoNodes()}
	s.give("rare", "a", "}")
	for range maxSearched + 9 {
		s.give("common", "a", "}")
	}
	h := New(t.Context(), s, Options{})
	shows(t, h, "/results?rule=rare", "No match among 50,000 results", "Search further back")
	if s.visited != maxSearched+1 {
		t.Errorf("it has visited %d results", s.visited)
	}
	if page := get(h, "/results?rule=rare").Body.String(); !strings.Contains(page, `"results?before=11&amp;rule=rare"`) {
		t.Errorf("no link goes on from there:\n%s", page)
	}
	shows(t, h, "/results?before=11&rule=rare", "n 1 ", "Paused", "!further back")
}

func TestANodeGivesTheCommandForATimeline(t *testing.T) {
	s := &stage{nodes: twoNodes(), program: compiled(t, logins).Network}
	s.give("brute_force", "it's $(x)", "}")
	h := New(t.Context(), s, Options{})
	shows(t, h, "/results", `--rule brute_force --key='it'\''s $(x)' --at 2026-03-01T09:00:00Z`, "!v1/why")
	shows(t, h, "/key?key=quiet", "slot 3 gave no answer", "points", "--rule brute_force --key=quiet", "--rule password_spray --key=quiet")
}

func TestANodeSaysThatItsListsMayBeSamples(t *testing.T) {
	server := twoNodes()[:1]
	server[0].Server = new(status.Server)
	for path, command := range map[string]string{"/results": "cep tail has", "/rejected": "cep tail --rejected has"} {
		shows(t, serving(t, twoNodes()), path, "a sample", command)
		shows(t, serving(t, server), path, "!a sample")
	}
}

func TestEachRejectedRowHasItsPlaceCauseAndCure(t *testing.T) {
	h := New(t.Context(), &stage{nodes: twoNodes(), rejected: []codec.Rejection{
		{Reason: "ahead", Cause: "its time is in 2099", Topic: "events", Partition: new(0), Message: "7:3:0", Payload: []byte{0xff}},
		{Reason: "malformed", Cause: "field `ok` is absent", File: "a.log", Line: 12, Payload: []byte(`{"reason":"ahead"}`)},
	}}, Options{})
	shows(t, h, "/rejected", "a.log, line 12", `{"reason":"ahead"}`, "field ok is absent", "Mend the sender")
	shows(t, h, "/rejected?reason=ahead", "events, partition 0, message 7:3:0", "/w==", "2099", "@zone", "!a.log")
}

func TestSourceIsShownOnlyIfItIsWhatRuns(t *testing.T) {
	edited := compiled(t, strings.ReplaceAll(logins, "most = 5", "most = 7"))
	deployed, err := compiler.Load(edited.Cepx)
	if err != nil {
		t.Fatal(err)
	}
	compiles := 0
	h := New(t.Context(), &stage{nodes: twoNodes(), program: deployed}, Options{Recompile: func() (*network.Network, error) {
		compiles++
		return compiled(t, logins).Network, nil
	}})
	shows(t, h, "/rule?name=password_spray", "rule password_spray { on l: Login  emit B { user } }", "!compiled rule")
	shows(t, h, "/rule?name=brute_force", "where count(f) > 7", "from the compiled rule", "team=private", "!A private comment")
	if compiles != 1 {
		t.Errorf("it has compiled %d times", compiles)
	}
}

func TestThousandsOfRulesComeAPageAtATime(t *testing.T) {
	nodes := twoNodes()[:1]
	nodes[0].Rules = nil
	for i := range int64(10_000) {
		nodes[0].Rules = append(nodes[0].Rules, status.Rule{Name: fmt.Sprintf("r%d_", i), Firings: i})
	}
	h := New(t.Context(), &stage{nodes: nodes}, Options{})
	shows(t, h, "/", "All 10,000 rules", "r9999_", "!r9979_")
	shows(t, h, "/rules", "1 to 100 of 10,000 rules", "r99_", "!r100_", "!Previous")
	shows(t, h, "/rules?sort=firings&skip=9900", "r0_", "Previous", "!Next")
	shows(t, h, "/rules?find=R777", "11 rules")
}

func TestWithNoBrokerNothingPassesForZero(t *testing.T) {
	nodes := twoNodes()[:1]
	nodes[0].Outage = "this node cannot reach the broker"
	h := New(t.Context(), &stage{nodes: nodes, failure: errors.New("the topic cannot be read")}, Options{})
	shows(t, h, "/", "cannot reach the broker", "the topic cannot be read", "No node reports its figures", "!No result yet", "!Passed over")
	shows(t, h, "/results", "the topic cannot be read", "!No result")
	shows(t, h, "/rejected", "the topic cannot be read", "!No rejected row", "!in all")
}

func TestASlowBrokerHidesNoResultThatIsKnown(t *testing.T) {
	s := &stage{nodes: twoNodes(), failure: errors.New("the broker is slow")}
	s.give("brute_force", "a known key", "}")
	for _, path := range []string{"/", "/results"} {
		shows(t, New(t.Context(), s, Options{}), path, "the broker is slow", "a known key")
	}
}

func TestTheBadgeIsGreenOnlyIfAllIsWell(t *testing.T) {
	warned := twoNodes()
	warned[0].Warnings = []string{"a topic keeps too little"}
	for want, nodes := range map[string][]status.Node{"good": twoNodes(), "warn": warned, "bad": troubled()} {
		if page := get(serving(t, nodes), "/rules").Body.String(); !strings.Contains(page, `id="badge" class="badge `+want) {
			t.Errorf("the badge is not %s in\n%s", want, page)
		}
	}
}
