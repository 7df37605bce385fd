package play

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"cep/cmd/internal/program"
	"cep/internal/timefmt"
	"cep/internal/web"
	"cep/runtime/replay"
)

// A result is one as it is shown.
type result struct {
	Time   string  `json:"time"`
	Rule   string  `json:"rule"`
	Type   string  `json:"type"`
	Key    string  `json:"key"`
	Asked  string  `json:"asked"` // the key as a timeline is asked for it; empty if it has none, or is too long for an address
	Fields []field `json:"fields"`
}

// resultOf returns the result in a line that a run printed, or nil if there is no line.
func resultOf(line []byte) *result {
	var printed struct {
		Time, Rule, Type string
		Key, Data        json.RawMessage
	}
	if json.Unmarshal(line, &printed) != nil {
		return nil
	}
	r := &result{Time: printed.Time, Rule: printed.Rule, Type: printed.Type, Fields: fieldsOf(printed.Data)}
	key := unquoted([]byte(printed.Key))
	r.Key = shown(key)
	switch {
	case string(printed.Key) == "null":
		r.Key = ""
	case key != "" && key == r.Key:
		r.Asked = key
	case len(printed.Key) <= maxShown: // it is empty, or has characters that a form would lose
		r.Asked = string(printed.Key)
	}
	return r
}

// results lists those of one rule, or of all.
func (w *Workbench) results(r request) (*list[*result], error) {
	latest, err := w.runs.named(r)
	if err != nil {
		return nil, err
	}
	rule, total := r.query.Get("rule"), latest.Results
	if rule != "" {
		total = 0
	}
	if i := slices.IndexFunc(latest.Rules, func(c ruleCount) bool { return c.Name == rule }); i >= 0 {
		total = latest.Rules[i].Results
	}
	l := newList[*result](r, total)
	find := []byte(l.find)
	return l, latest.results.each(r.ctx, func(line []byte) bool {
		matches := (rule == "" || string(program.RuleOf(line)) == rule) && bytes.Contains(line, find)
		return l.offer(matches, func() *result { return resultOf(line) })
	})
}

// timeline answers with the page of `cep why`, which has a policy of its own and is shown in a frame.
func (w *Workbench) timeline(out http.ResponseWriter, in *http.Request) {
	web.Protect(out.Header(), "frame-ancestors 'self'")
	var page strings.Builder
	r, err := w.parse(out, in)
	if err == nil {
		err = w.drawTimeline(r, &page)
	}
	if err != nil {
		w.refuse(out, err)
		return
	}
	out.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(out, w.withoutTemporary(page.String())) // the browser has gone
}

func (w *Workbench) drawTimeline(r request, page io.Writer) error {
	latest, err := w.runs.named(r)
	if err != nil {
		return err
	}
	question := replay.Question{Rule: r.query.Get("rule"), Page: page}
	if key := r.query.Get("key"); key != "" {
		question.Key = &key
	}
	if text := r.query.Get("at"); text != "" {
		at, err := timefmt.Parse(text)
		if err != nil {
			return fmt.Errorf("%.80q is not a time such as 2026-03-01T09:00:00Z", text)
		}
		question.At = &at
	}
	o, err := w.runOptions(r.document, latest.program.Network)
	if err == nil {
		_, err = replay.Why(r.ctx, latest.program.Network, o, question)
	}
	return err
}
