package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/testing/browser"
)

const pastEvents = `
event Pay  { card: string @key  at: time @time @format("unix")  amount: int  shop: string }
event Back { card: string @key  at: time @time @format("unix") }
event Flag { shop: string @key  at: time @time @format("unix") }
channel pays:  Pay | Back from "pays" lateness 0s
channel flags: Flag from "flags" lateness 0s replicated
`

func pastFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// pastInput returns the arguments for the events of some seconds.
func pastInput(t testing.TB, from, to int) []string {
	var pays, flags strings.Builder
	for at := from; at < to; at++ {
		fmt.Fprintf(&pays, `{"type":"Pay","card":"c%d","at":%d,"amount":%d,"shop":"s%d"}`+"\n", at%7, at, at*37%101, at%3)
		if at%11 == 0 {
			fmt.Fprintf(&pays, `{"type":"Back","card":"c%d","at":%d}`+"\n", at%5, at)
		}
		fmt.Fprintf(&flags, `{"shop":"s%d","at":%d}`+"\n", at%3, at)
	}
	return []string{"pays=" + pastFile(t, "pays.jsonl", pays.String()), "flags=" + pastFile(t, "flags.jsonl", flags.String())}
}

func (s *server) pastCommand(code int, args ...string) string {
	s.t.Helper()
	return strings.Join(start(s.t, append(args, "--server", s.url)...).wait(code), "\n")
}

func TestAWarmDeployGoesOnAsIfItHadAlwaysRun(t *testing.T) {
	t.Parallel()
	before := pastFile(t, "cards.cep", pastEvents+`
rule gains  { on p: Pay  with a: Pay over sliding(1m)  emit Gains { n: count(a) } }
rule prior  { on p: Pay  then Back  within 50s  emit Prior { n: 0 } }
rule steps  { on Back  then Pay  within 40s  with a: Pay over sliding(30s)  emit Steps { n: count(a) } }
rule resets { on w: Pay over tumbling(30s)  emit Resets { n: count(w) } }
`)
	after := pastFile(t, "cards.cep", pastEvents+`
state total: int = 0 by card ttl 1h
rule gains  { on p: Pay  with a: Pay over sliding(1m)  with b: Pay over sliding(80s)  with f: Flag over sliding(45s)
              emit Gains { n: count(a) + 100 * sum(b.amount) + count(f) } }
rule prior  { on p: Pay  then Back  within 50s  with b: Pay over prior(1m)  emit Prior { n: count(b) } }
rule steps  { on Back  then Pay{3}  within 40s  with a: Pay over sliding(30s)  emit Steps { n: count(a) } }
rule resets { on w: Pay over tumbling(70s)  emit Resets { n: count(w) } }
rule fresh  { on p: Pay  set total = total + p.amount  emit Fresh { n: total } }
`)
	s := serve(t, before, "--idle", "never")
	s.pastCommand(0, slices.Concat([]string{"send"}, []string{before}, pastInput(t, 0, 100), []string{"--until", "0s"})...)
	published := len(s.results(1))
	s.pastCommand(0, "deploy", after, "--warm", "--yes")
	s.restart()
	if now := len(s.results(1)); now != published {
		t.Errorf("there were %d results before the deploy, and %d after it", published, now)
	}
	s.pastCommand(0, slices.Concat([]string{"send"}, []string{after}, pastInput(t, 100, 200), []string{"--until", "0s"})...)

	past := start(t, slices.Concat([]string{"run", after}, pastInput(t, 0, 100))...).wait(0)
	want := start(t, slices.Concat([]string{"run", after}, pastInput(t, 0, 200))...).wait(0)[len(past):]
	if got := s.results(published + 1)[published:]; !slices.Equal(got, want) {
		t.Errorf("after the deploy, got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestDiffOnAJournalIsDiffOnItsInput(t *testing.T) {
	t.Parallel()
	rule := "rule big { on p: Pay(p.amount > %d)  then no Back  within 20s  emit Big { amount: p.amount } }"
	before, after := pastFile(t, "cards.cep", pastEvents+fmt.Sprintf(rule, 50)), pastFile(t, "cards.cep", pastEvents+fmt.Sprintf(rule, 80))
	input := pastInput(t, 0, 100)
	s := serve(t, before, "--idle", "never")
	s.pastCommand(0, slices.Concat([]string{"send", before}, input, []string{"--until", "0s"})...)
	published := s.results(1)
	for _, flags := range [][]string{nil, {"--json"}} {
		want := strings.Join(start(t, slices.Concat([]string{"diff", before, after}, input, flags)...).wait(1), "\n")
		if got := s.pastCommand(1, slices.Concat([]string{"diff", after}, flags)...); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	s.pastCommand(0, "diff", before)
	if now := s.results(1); !slices.Equal(now, published) {
		t.Errorf("a backtest has published %q", now[len(published):])
	}
}

func TestADeployMustWriteTheChannelOfAFile(t *testing.T) {
	t.Parallel()
	const rule = "rule big { on p: Pay  emit Big { amount: p.amount } }\n"
	before := pastFile(t, "cards.cep", pastEvents+rule+`event Big { amount: int }  channel big: Big to "big"`)
	s := serve(t, before, "--to", "big="+filepath.Join(t.TempDir(), "big.jsonl"))
	s.pastCommand(1, "deploy", pastFile(t, "cards.cep", pastEvents+rule))
}

func TestWhyFollowsARuleThatIsRenamed(t *testing.T) {
	t.Parallel()
	version := func(name string) string {
		return pastFile(t, "cards.cep", pastEvents+"rule "+name+" { on p: Pay  then Back  within 1m  emit Refund { amount: p.amount } }")
	}
	s := serve(t, version("back"), "--idle", "never")
	s.ask(http.MethodPost, "/v1/events/flags", `{"$clock":"1970-01-01T01:00:00Z"}`)
	s.ask(http.MethodPost, "/v1/events/pays", `{"type":"Pay","card":"ann","at":1,"amount":20,"shop":"s"}`)
	s.pastCommand(0, "deploy", version(`refund @was("back")`))
	s.ask(http.MethodPost, "/v1/events/pays", `{"type":"Back","card":"ann","at":2}`)
	for _, name := range []string{"back", "refund"} {
		story := s.pastCommand(0, "why", "--rule", name)
		if !strings.Contains(story, "attempts: 1 fired\n") || !strings.Contains(story, "version 2 was deployed, and it went on") {
			t.Errorf("the story of %s is:\n%s", name, story)
		}
	}
}

func TestWhyTellsWhatHappenedAcrossDeploys(t *testing.T) {
	t.Parallel()
	version := func(steps string, limit int) string {
		return pastFile(t, "cards.cep", pastEvents+fmt.Sprintf("rule back { on p: Pay  then %s  within 1m  where p.amount > %d  emit Refund { amount: p.amount } }", steps, limit))
	}
	s := serve(t, version("Back", 50), "--idle", "never")
	s.ask(http.MethodPost, "/v1/events/flags", `{"$clock":"1970-01-01T01:00:00Z"}`)
	post := func(typ, card string, at, amount int) {
		s.ask(http.MethodPost, "/v1/events/pays", fmt.Sprintf(`{"type":%q,"card":%q,"at":%d,"amount":%d,"shop":"s"}`, typ, card, at, amount))
	}
	post("Pay", "ann", 1, 20)
	post("Back", "ann", 2, 0)
	post("Pay", "ann", 3, 30)
	s.pastCommand(0, "deploy", version("Back", 10))
	post("Back", "ann", 4, 0)
	post("Pay", "ann", 5, 40)
	post("Pay", "bob", 6, 77)
	s.pastCommand(0, "deploy", version("Back{2}", 10), "--yes")
	post("Pay", "ann", 7, 50)
	s.restart()
	post("Pay", "bob", 100, 78)

	story := s.pastCommand(0, "why", "--rule", "back", "--key", "ann")
	rest := story
	for _, part := range []string{
		"attempts: 1 fired, 1 refused by `where`, 1 ran out of time, 1 reset by a deploy", "version 3 ran from 1970-01-01T00:00:06Z",
		"attempt: refused", "p.amount > 50",
		"attempt: fired", `"amount":30`, "version 2 was deployed, and it went on", `emitted Refund {"amount":30}`,
		"attempt: reset by a deploy", `"amount":40`, "attempt: ran out of time",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("the story lacks %q in its place:\n%s", part, story)
		}
	}

	if story := s.pastCommand(0, "why", "--rule", "back"); !strings.Contains(story, `"amount":77`) {
		t.Errorf("the story of all keys lacks bob's:\n%s", story)
	}
	s.pastCommand(0, "forget", "--key", "bob")
	if story := s.pastCommand(0, "why", "--rule", "back"); strings.Contains(story, "bob") || !strings.Contains(story, "ann") {
		t.Errorf("after bob is forgotten, the story is:\n%s", story)
	}
	s.pastCommand(2, "why", "--rule", "bak")
}

func TestWhyTellsOfRejectedRowsOnAServer(t *testing.T) {
	t.Parallel()
	s := serve(t, pastFile(t, "cards.cep", pastEvents+"rule kept { on p: Pay  then no Back  within 10s  emit Kept {} }"), "--idle", "never")
	s.ask(http.MethodPost, "/v1/events/flags", `{"$clock":"1970-01-01T01:00:00Z"}`)
	s.ask(http.MethodPost, "/v1/events/pays", strings.Join([]string{
		`{"type":"Pay","card":"ann","at":1,"amount":20,"shop":"s"}`,
		`{"type":"Pay","card":"bob","at":100,"amount":20,"shop":"s"}`,
		`{"type":"Back","card":"ann","at":2}`,
		`{"type":"Back","at":"soon","card":"ann"}`,
		`{"type":"Back","at":"never","card":"bob"}`,
		`{"type":"Back","card":["bob"],"at":101}`,
	}, "\n"))
	page := filepath.Join(t.TempDir(), "why.html")
	story := s.pastCommand(0, "why", "--rule", "kept", "--key", "ann", "--html", page)
	drawn, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"3 rejected rows could have changed this", "late: its time", "soon", "bob"} {
		if !strings.Contains(story, part) || !strings.Contains(string(drawn), part) {
			t.Errorf("the story or its page lacks %q:\n%s", part, story)
		}
	}

	p := browser.Open(t, s.url+"/v1/why?rule=kept&key=ann&at=1970-01-01T00:00:11Z")
	p.WaitFor("main", "late row: rejected")
	p.Click(`header a[href="?rule=kept"]`)
	p.WaitFor("#keys", "bob")
	p.Click(`header a[href="../"]`)
	p.Wait(`location.pathname == "/"`)

	s.pastCommand(0, "forget", "--key", "bob")
	if story := s.pastCommand(0, "why", "--rule", "kept"); strings.Contains(story, "bob") || !strings.Contains(story, "soon") {
		t.Errorf("after bob is forgotten, the story is:\n%s", story)
	}
}
