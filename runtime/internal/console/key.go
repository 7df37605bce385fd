package console

import (
	"context"
	"io"
	"strings"
	"time"

	"cep/internal/phrase"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/engine/order"
)

const (
	// inspectPatience leaves time to send what some slots have said, before a node's listener gives up on the reply.
	inspectPatience = 8 * time.Second
	// fewItems is how many attempts, events or rows of one list are shown at first, and maxItems how many on request.
	fewItems = 10
	maxItems = 200
)

// A keyView is made once for each request, and not each second: on a cluster it costs a question to every slot.
type keyView struct {
	Key, Rule string
	RuleNames []string
	Again     string // its own address
	More      string // that of the same with longer lists, unless it has those

	Report       *inspect.Report // nil if nothing was asked, or nothing answered
	Clock        clock
	Sessions     []keptByRule
	RulesOmitted int
	Results      []result
	Timelines    []timeline
	IsCut        bool // there are more timelines
}

// A keptByRule is a rule's part of a report.
type keptByRule struct {
	inspect.Rule
	Clock    clock
	More     string
	Timeline timeline
}

func keyPage(r *request) page {
	if r.withheld != "" {
		return page{Title: "Keys", Notice: r.withheld}
	}
	v := keyView{Key: r.query.Get("key"), Rule: strings.TrimSpace(r.query.Get("rule")), RuleNames: r.ruleNames(), Again: withQuery("key", r.query)}
	q := inspect.Question{Rule: v.Rule, Limit: maxItems}
	if !r.query.Has("more") {
		q.Limit, v.More = fewItems, withQuery("key", r.query, "more", "1")
	}
	p := page{Title: "Keys", Body: &v}
	switch rule := r.ruleIndex(v.Rule); {
	case v.Key != "":
		q.Key, p.Title = new(v.Key), "Key "+phrase.Short(v.Key, 40)
	case v.Rule == "" || rule >= 0 && len(r.program.Rules[rule].Key) > 0:
		return p // the form asks for the key
	}
	report, err := r.inspect(q)
	p.Notice = noticeOf(err)
	if report != nil {
		v.show(r, report)
	}
	v.Results, _ = r.findResults(newSearch(overviewResults), filter{Rule: v.Rule, Key: v.Key}) // their own view tells of a failure
	v.Timelines, v.IsCut = r.timelines(v.Rule, v.Key)
	return p
}

// inspect asks as `cep inspect` does, which also understands a key that was copied with its quotes.
func (r *request) inspect(q inspect.Question) (report *inspect.Report, err error) {
	ctx, cancel := context.WithTimeout(r.ctx, inspectPatience)
	defer cancel()
	err = q.Answer(io.Discard, func(q inspect.Question) (*inspect.Report, error) {
		report, err = r.subject.Inspect(ctx, q)
		return report, err
	})
	return report, err
}

func (v *keyView) show(r *request, report *inspect.Report) {
	v.Report, v.Clock, v.RulesOmitted = report, clock(report.Clock), max(0, len(report.Rules)-maxRuleRows)
	for _, rule := range report.Rules[:len(report.Rules)-v.RulesOmitted] {
		v.Sessions = append(v.Sessions, keptByRule{rule, v.Clock, v.More, r.timeline(rule.Name, v.Key, "")})
	}
}

// timelines returns one for each rule that the key could be of, whether or not it keeps anything. A name picks one rule.
func (r *request) timelines(name, key string) (all []timeline, isCut bool) {
	for _, rule := range r.compiledRules() {
		if isKeyed := len(rule.Key) > 0; isKeyed != (key != "") || name != "" && name != rule.Name {
			continue
		}
		if len(all) == maxRuleRows {
			return all, true
		}
		all = append(all, r.timeline(rule.Name, key, ""))
	}
	return all, false
}

// A clock is that of a report.
type clock inspect.Time

// A moment is a time in a report, and how far the clock has to go to it.
type moment struct {
	Time time.Time
	In   time.Duration // 0 if it has passed
}

// At returns nil for a time that is none.
func (c clock) At(t inspect.Time) *moment {
	if t == inspect.None || int64(t) == order.Start {
		return nil
	}
	m := &moment{Time: time.Unix(0, int64(t))}
	if int64(c) != order.Start {
		m.In = max(0, m.Time.Sub(time.Unix(0, int64(c))))
	}
	if m.In > time.Second {
		m.In = m.In.Round(time.Second) // the clock is often a nanosecond past a round time
	}
	return m
}
