package console

import (
	"cmp"
	"slices"
)

const (
	// overviewRules and overviewResults keep the first page short. Each has a view of its own.
	overviewRules   = 20
	overviewResults = 5
)

type overview struct {
	summary
	Rules   ruleList
	Results []result
	Absent  string // why results are missing
}

func overviewPage(r *request) page {
	rules := r.rules()
	if len(rules) > overviewRules {
		slices.SortStableFunc(rules, func(a, b ruleRow) int { return cmp.Compare(b.Firings, a.Firings) })
	}
	o := overview{summary: summarize(r.cluster), Rules: r.listRules(rules, 0, overviewRules), Absent: r.withheld}
	if r.withheld == "" {
		o.Results, o.Absent = r.findResults(newSearch(overviewResults), filter{})
	}
	return page{IsLive: true, Body: o}
}
