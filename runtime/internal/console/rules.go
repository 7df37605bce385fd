package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/status"
)

const (
	// maxRuleRows is how many rules a page lists.
	maxRuleRows = 100
	// maxSuggested is how many names a form offers. Others can be typed.
	maxSuggested = 500
)

// A ruleRow is one rule with its figures.
type ruleRow struct {
	status.Rule
	IsCounted bool // nodes report only so many rules, and none without a broker
	Tags      []tag
	Plot      plot   // of its firings
	meta      string // empty if it is withheld
}

// A ruleList is one page of some rules.
type ruleList struct {
	Rows               []ruleRow
	First, Last, Total int
}

type rulesView struct {
	ruleList
	Find, Sort     string
	Sorts          []string
	Previous, Next string
}

var ruleOrders = map[string]func(a, b ruleRow) int{
	"name":     func(a, b ruleRow) int { return cmp.Compare(a.Name, b.Name) },
	"firings":  func(a, b ruleRow) int { return cmp.Compare(b.Firings, a.Firings) },
	"sessions": func(a, b ruleRow) int { return cmp.Compare(b.Sessions, a.Sessions) },
	"memory":   func(a, b ruleRow) int { return cmp.Compare(b.Bytes, a.Bytes) },
}

func rulesPage(r *request) page {
	v := rulesView{Find: strings.TrimSpace(r.query.Get("find")), Sort: r.query.Get("sort"), Sorts: []string{"name", "firings", "sessions", "memory"}}
	rules := slices.DeleteFunc(r.rules(), func(row ruleRow) bool { return !row.isFoundBy(v.Find) })
	if order := ruleOrders[v.Sort]; order != nil {
		slices.SortStableFunc(rules, order)
	}
	skip, _ := strconv.Atoi(r.query.Get("skip")) // nonsense gives the first page
	skip = max(0, min(skip, len(rules)-1))
	v.ruleList = r.listRules(rules, skip, maxRuleRows)
	if skip > 0 {
		v.Previous = withQuery("rules", r.query, "skip", strconv.Itoa(max(0, skip-maxRuleRows)))
	}
	if v.Last < v.Total {
		v.Next = withQuery("rules", r.query, "skip", strconv.Itoa(v.Last))
	}
	return page{Title: "Rules", IsLive: true, Body: v}
}

// isFoundBy takes a part of the rule's name, a glob, or one of its tags.
func (row ruleRow) isFoundBy(text string) bool {
	return strings.Contains(strings.ToLower(row.Name), strings.ToLower(text)) || isMatch(text, row.Name) || hasTag(tagsOf([]byte(row.meta)), text)
}

// rules returns the program's, or while that is not known those that nodes report. They have no tags or plots yet.
func (r *request) rules() (rows []ruleRow) {
	counted := make(map[string]ruleRow, len(r.cluster.Rules))
	for _, figures := range r.cluster.Rules {
		counted[figures.Name] = ruleRow{Rule: figures, IsCounted: r.cluster.Outage == ""}
		if r.program == nil {
			rows = append(rows, counted[figures.Name])
		}
	}
	for _, rule := range r.compiledRules() {
		row := counted[rule.Name]
		row.Name = rule.Name
		if r.withheld == "" {
			row.meta = rule.Meta
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *request) listRules(rules []ruleRow, skip, most int) ruleList {
	rows := rules[skip:min(len(rules), skip+most)]
	for i := range rows {
		rows[i].Tags = tagsOf([]byte(rows[i].meta))
		rows[i].Plot = r.history.chart(rows[i].Name, r.cluster, rows[i].counted()).Firings()
	}
	return ruleList{Rows: rows, First: skip + 1, Last: skip + len(rows), Total: len(rules)}
}

// counted returns the rule's figures, or nil.
func (row ruleRow) counted() *status.Rule {
	if !row.IsCounted {
		return nil
	}
	return &row.Rule
}

func (r *request) compiledRules() []*network.Rule {
	if r.program == nil {
		return nil
	}
	return r.program.Rules
}

// ruleIndex returns a rule's place in the program, or -1.
func (r *request) ruleIndex(name string) int {
	return slices.IndexFunc(r.compiledRules(), func(rule *network.Rule) bool { return rule.Name == name })
}

func (r *request) ruleNames() (names []string) {
	rules := r.compiledRules()
	for _, rule := range rules[:min(len(rules), maxSuggested)] {
		names = append(names, rule.Name)
	}
	return names
}

type ruleView struct {
	ruleRow
	Chart    chart
	Withheld string
	// These are empty if they are withheld.
	Source   source
	KeyNames []string
	Timeline timeline
	Results  []result
}

func rulePage(r *request) page {
	name, rules := r.query.Get("name"), r.rules()
	at := slices.IndexFunc(rules, func(row ruleRow) bool { return row.Name == name })
	if at < 0 {
		return page{Title: "No such rule", IsLive: true, Notice: fmt.Sprintf("No rule called %.80q is running.", name), code: http.StatusNotFound}
	}
	v := ruleView{ruleRow: rules[at], Chart: r.history.chart(name, r.cluster, rules[at].counted()), Withheld: r.withheld}
	p := page{Title: name, IsLive: true, Body: &v}
	if index := r.ruleIndex(name); index >= 0 && r.withheld == "" {
		for _, field := range r.program.Rules[index].Key {
			v.KeyNames = append(v.KeyNames, field.Name)
		}
		v.Tags, v.Source, v.Timeline = tagsOf([]byte(v.meta)), r.sources.of(r.program, index), r.timeline(name, "", "")
		v.Results, p.Notice = r.findResults(newSearch(overviewResults), filter{Rule: name})
	}
	return p
}
