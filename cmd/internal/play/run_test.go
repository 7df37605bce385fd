package play

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"cep/cmd/internal/diff"
)

func TestListsArePagesOfTheWhole(t *testing.T) {
	c := startPings(t, pingRows(350))
	run := c.run(pings)
	equal(t, "rules", run.Rules, []ruleCount{{"slow", true, 250}})
	for query, want := range map[string][]any{ // the total, the items on the page, and the first one's ms
		"results?":                  {250, 100, "101"},
		"results?from=200":          {250, 50, "301"},
		"results?rule=slow&from=-1": {250, 100, "101"},
		"results?find=h0&from=100":  {125, 25, "302"},
		"rows?":                     {350, 100, "1"},
		"rows?from=100":             {350, 100, "101"},
		"rows?from=300&file=7":      {350, 50, "301"},
		"rows?find=09:01:&from=59":  {60, 1, "119"},
	} {
		l := ask[list[struct{ Fields []field }]](c, "/api/"+query+"&run="+run.ID, nil)
		fields := l.Items[0].Fields
		equal(t, query, []any{l.Total, len(l.Items), fields[len(fields)-1].Text}, want)
	}
	equal(t, "results of no rule", ask[list[result]](c, "/api/results?rule=x&run="+run.ID, nil).Total, 0)
}

func TestRejectedRowsHaveTheirCauses(t *testing.T) {
	const good, bad = `{"host":"a","at":"2026-03-01T09:00:00Z","ms":1}`, `{"host":"a","at":"2026-03-01T09:00:00Z","ms":"slow"}`
	for name, text := range map[string]string{
		"lines":                 good + "\n" + bad + "\r\n" + good + "\n",
		"an array on one line":  "[" + good + ", " + bad + "," + good + "]",
		"an array on its lines": "[\n  " + good + ",\n  " + strings.ReplaceAll(bad, ",", ",\n  ") + ",\n  " + good + "\n]",
		"CSV":                   "host,at,ms\na,2026-03-01T09:00:00Z,1\n\"a\nb\",2026-03-01T09:00:00Z,slow\na,2026-03-01T09:00:00Z,1\n",
	} {
		c := start(t, Options{Program: "p.cep", Sample: []File{{Path: "x"}}}, "p.cep", pings, "x", text)
		run := c.run(pings)
		var isMarked []bool
		for _, r := range ask[list[row]](c, "/api/rows?run="+run.ID, nil).Items {
			isMarked = append(isMarked, strings.Contains(r.Cause, "slow"))
		}
		equal(t, name, isMarked, []bool{false, true, false})
		rejected := ask[list[row]](c, "/api/rejected?run="+run.ID, nil)
		if run.Rejected != 1 || rejected.Total != 1 || !strings.Contains(rejected.Items[0].Cause, "ms") {
			t.Errorf("%s: %d rejected: %+v", name, run.Rejected, rejected)
		}
	}
}

func TestChangesAreThoseOfTheLastEdit(t *testing.T) {
	c := startPings(t, pingRows(350))
	type reply struct {
		list[change]
		Edit  string
		Rules []diff.Counts
	}
	changesAt := func(limit string, keep bool, query string) *reply {
		run := ask[overview](c, "/api/run", body{"text": strings.Replace(pings, "100", limit, 1), "keep": keep})
		return ask[*reply](c, "/api/changes?run="+run.ID+query, nil)
	}
	equal(t, "at first", changesAt("100", false, ""), nil)

	got := changesAt("250", false, "&from=100")
	equal(t, "stricter", got.Rules, []diff.Counts{{Rule: "slow", Same: 100, Gone: 150}})
	equal(t, "its second page", []any{got.Total, len(got.Items), got.Items[0].Kind, got.Items[0].Old.Fields}, []any{150, 50, "gone", []field{{"ms", "201"}}})
	if !strings.Contains(got.Edit, "-const limit = 100\n+const limit = 250\n") {
		t.Errorf("the edit is %q", got.Edit)
	}
	c.refused("/api/run", body{"text": "rule"}, "mistakes")
	equal(t, "the same again", changesAt("250", false, "").Total, 150)
	equal(t, "against the same version", changesAt("90", true, "").Rules, []diff.Counts{{Rule: "slow", Same: 250, New: 10}})
	equal(t, "against the last", changesAt("91", false, "").Rules, []diff.Counts{{Rule: "slow", Same: 259, Gone: 1}})

	put(t, "x.jsonl", pingRows(95))
	equal(t, "on another sample", changesAt("91", false, ""), nil)
	equal(t, "its rows", ask[list[row]](c, "/api/rows", nil).Total, 95)
}

func TestWhatIsCancelledLeavesTheLatestRun(t *testing.T) {
	c := startPings(t, pingRows(200))
	first := c.run(pings)
	latest := c.run(strings.Replace(pings, "100", "150", 1))
	equal(t, "a replaced run", c.try("/api/results?run="+first.ID, nil).Code, http.StatusGone)

	dropped, drop := context.WithCancel(t.Context())
	drop()
	for _, r := range []*http.Request{newRequest("/api/run", body{"text": pings}), newRequest("/api/changes?run="+latest.ID, nil)} {
		equal(t, "a dropped "+r.URL.Path, c.serve(r.WithContext(dropped)).Code, http.StatusBadRequest)
	}
	equal(t, "the latest", c.open().Run.ID, latest.ID)
	equal(t, "its changes", ask[list[change]](c, "/api/changes?run="+latest.ID, nil).Total, 50)

	var rs runs
	earlier, endEarlier := rs.begin(t.Context())
	defer endEarlier()
	_, endLater := rs.begin(t.Context())
	defer endLater()
	if !errors.Is(context.Cause(earlier), errReplaced) || rs.adopt(earlier, &run{}, false) == nil {
		t.Error("a run outlives the start of the next")
	}
}

func TestEachResultLeadsToItsTimeline(t *testing.T) {
	const text = `event T { a: string  n: int  at: time @time }
		rule one by a { on t: T  emit One { a: t.a } }
		rule two by a, n { on t: T  emit Two { a: t.a } }
		rule none global { on t: T  emit None { a: t.a } }`
	var rows string
	for _, a := range []string{"plain", "", `x,\"y\"`, `line\nbreak`, "null"} {
		rows += `{"a":"` + a + `","n":7,"at":"2026-03-01T09:00:00Z"}` + "\n"
	}
	c := startPings(t, rows)
	run := c.run(text)
	results := ask[list[result]](c, "/api/results?run="+run.ID, nil).Items
	equal(t, "results", len(results), 15)
	for _, r := range results {
		out := c.try("/timeline?"+url.Values{"run": {run.ID}, "rule": {r.Rule}, "key": {r.Asked}, "at": {r.Time}}.Encode(), nil)
		if (r.Asked == "") != (r.Rule == "none") || out.Code != http.StatusOK || !strings.Contains(out.Body.String(), r.Type+" ") {
			t.Errorf("the timeline of %+v: %d %.200s", r, out.Code, out.Body)
		}
	}
	c.refused("/timeline?rule=one&at=noon&run="+run.ID, nil, "is not a time")
	c.refused("/timeline?rule=three&run="+run.ID, nil, "there is no rule")
}
