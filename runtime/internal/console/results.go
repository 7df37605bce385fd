package console

import (
	"encoding/json"
	"net/http"
	"time"

	"cep/runtime/internal/live"
)

type resultsView struct {
	Filter    filter
	RuleNames []string
	Results   []result
	Paging    paging
	HasFailed bool // so an empty list proves nothing
	Key       link // of the filter, for when it has no result
}

// A result is one as a page lists it.
type result struct {
	Seq      uint64
	Time     time.Time
	Rule     string
	Type     string
	Key      link // none for a rule with no key
	Data     []byte
	Tags     []tag
	Timeline timeline
}

// A resultLine is what is read of a result's line.
type resultLine struct {
	Time            time.Time
	Type            string
	Key, Data, Meta json.RawMessage
}

func parseResult(line []byte) (parsed resultLine) {
	_ = json.Unmarshal(line, &parsed) // cep wrote the line
	return parsed
}

func resultsPage(r *request) page {
	const title = "Results"
	if r.withheld != "" {
		return page{Title: title, Notice: r.withheld}
	}
	s, err := searchOf(r.query)
	if err != nil {
		return page{Title: title, Notice: err.Error(), code: http.StatusBadRequest}
	}
	v := resultsView{Filter: filterOf(r.query), RuleNames: r.ruleNames()}
	p := page{Title: title, IsLive: s.isLive(), Body: &v}
	v.Results, p.Notice = r.findResults(s, v.Filter)
	v.Paging, v.HasFailed = r.paging("results", s), p.Notice != ""
	if v.Filter.Key != "" {
		v.Key = keyLink(v.Filter.Key)
	}
	return p
}

// findResults returns the newest that a filter picks, and why there may be others.
func (r *request) findResults(s *search, f filter) (found []result, notice string) {
	isWanted := f.matcher()
	err := r.subject.Results(r.ctx, s.before, func(next live.Result) bool {
		if !s.goesOn(next.Seq, next.Line) {
			return false
		}
		if isWanted(next) {
			found = append(found, r.resultOf(next))
			s.wanted--
		}
		return true
	})
	return found, noticeOf(err)
}

func (r *request) resultOf(stored live.Result) result {
	line, key := parseResult(stored.Line), ""
	shown := result{Seq: stored.Seq, Time: line.Time, Rule: stored.Rule, Type: line.Type, Data: line.Data, Tags: tagsOf(line.Meta)}
	if string(line.Key) != "null" {
		key = keyText(stored.Key)
		shown.Key = keyLink(key)
	}
	shown.Timeline = r.timeline(stored.Rule, key, line.Time.Format(time.RFC3339Nano))
	return shown
}

func noticeOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
