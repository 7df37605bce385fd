// Package graph draws a network as text, for Graphviz or for Mermaid.
//
// Events flow from channels through their types to alpha nodes, which every source
// with the same tests shares. Each source of a rule is a node, each rule or group ends in a
// node of its own, and a box holds the rules of one stage. Both formats are written
// from the same picture, and both quote every label, so a program's text stays text.
package graph

import (
	"fmt"
	"slices"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/internal/spell"
)

type shape int

const (
	channelShape shape = iota
	typeShape
	alphaShape
	sharedShape // an alpha node with several sources
	sourceShape
	ruleShape
	storeShape // a state or a table
)

const noStage = -1

type node struct {
	id    string
	shape shape
	stage int
	lines []string
}

type edge struct {
	from, to string
	label    string
	dashed   bool // it is read, or stops an attempt, but starts nothing
}

type picture struct {
	net   *network.Network
	nodes []node
	edges []edge
}

func draw(net *network.Network) *picture {
	p := &picture{net: net}
	for i, t := range net.Types {
		p.add(id("type", i), typeShape, noStage, t.Name)
	}
	p.channels()
	p.stores()
	p.alphas()
	for i := range net.Rules {
		p.rule(i)
	}
	return p
}

func id(kind string, index int) string { return fmt.Sprint(kind, index) }

// maxLabel is the longest line of a label, in characters. A list of a thousand addresses is no picture.
const maxLabel = 60

func (p *picture) add(id string, shape shape, stage int, lines ...string) {
	for i, line := range lines {
		if runes := []rune(line); len(runes) > maxLabel {
			lines[i] = string(runes[:maxLabel-1]) + "…"
		}
	}
	p.nodes = append(p.nodes, node{id, shape, stage, lines})
}

func (p *picture) link(from, to string) { p.edges = append(p.edges, edge{from: from, to: to}) }

func (p *picture) dash(from, to, label string) {
	p.edges = append(p.edges, edge{from, to, label, true})
}

func (p *picture) channels() {
	for i, c := range p.net.Channels {
		if len(c.Types) == 0 {
			continue
		}
		where := "local"
		if c.From != "" {
			where = "from " + c.From
		} else if c.To != "" {
			where = "to " + c.To
		}
		if c.Replicated {
			where += ", replicated"
		}
		if c.Passive {
			where += ", passive"
		}
		p.add(id("channel", i), channelShape, noStage, "channel "+c.Name, where)
		for _, t := range c.Types {
			if c.From != "" {
				p.link(id("channel", i), id("type", t))
			} else {
				p.link(id("type", t), id("channel", i))
			}
		}
	}
}

func (p *picture) stores() {
	for i, s := range p.net.States {
		p.add(id("state", i), storeShape, noStage, "state "+s.Name)
	}
	for i, t := range p.net.Tables {
		p.add(id("table", i), storeShape, noStage, "table "+t.Name)
		p.link(id("type", t.Type), id("table", i))
	}
}

func (p *picture) alphas() {
	users := make([]int, len(p.net.Alphas))
	for _, plan := range p.net.Plans {
		for _, source := range plan.Sources {
			users[source.Alpha]++
		}
	}
	for i, alpha := range p.net.Alphas {
		t := p.net.Types[alpha.Type]
		lines := p.spellEach(nil, alpha.Tests)
		if len(lines) == 0 {
			lines = []string{"every " + t.Name}
		}
		shape := alphaShape
		if users[i] > 1 {
			shape = sharedShape
			lines = append(lines, fmt.Sprintf("(shared by %d)", users[i]))
		}
		p.add(id("alpha", i), shape, noStage, lines...)
		p.link(id("type", alpha.Type), id("alpha", i))
	}
}

func (p *picture) rule(index int) {
	rule, plan, end := p.net.Rules[index], p.net.Plans[index], id("rule", index)
	if rule.Sequence != nil {
		p.sequence(index)
	}
	for i, source := range rule.Sources {
		switch {
		case source.Window == nil:
		case i == 0 && rule.OnWindow():
			p.link(p.source(index, i, "on", ""), end)
		default:
			p.dash(p.source(index, i, "with", ""), end, "")
		}
	}
	p.add(end, ruleShape, plan.Stage, p.ruleLabel(rule)...)

	for _, state := range plan.States {
		p.dash(id("state", state), end, "")
	}
	for _, table := range plan.Tables {
		p.dash(id("table", table), end, "")
	}
	var targets []string
	for _, action := range rule.AllActions() {
		target := id("type", action.Type)
		if action.Type < 0 {
			target = id("state", action.State)
		}
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
			p.link(end, target)
		}
	}
}

func (p *picture) ruleLabel(rule *network.Rule) []string {
	head := "rule " + rule.Name
	for i, part := range rule.Key {
		if i == 0 {
			head += " by " + part.Name
		} else {
			head += ", " + part.Name
		}
	}
	lines := []string{head}
	if rule.Sequence != nil && rule.Sequence.Deadline != nil {
		lines = append(lines, "deadline "+spell.Expr(p.net.Program, rule, rule.Sequence.Deadline))
	}
	if rule.Sequence != nil && rule.Sequence.Within != network.Forever {
		lines = append(lines, "within "+phrase.Duration(rule.Sequence.Within))
	}
	if rule.Every != nil {
		lines = append(lines, spell.Every(rule.Every))
	}
	if rule.When != nil {
		lines = append(lines, "when "+spell.Expr(p.net.Program, rule, rule.When.Condition))
	}
	for _, clause := range rule.Clauses {
		if clause.Name == "" {
			lines = append(lines, "where "+spell.Expr(p.net.Program, rule, clause.Expr))
		}
	}
	for _, action := range rule.Actions {
		if action.Each != nil {
			lines = append(lines, spell.Each(p.net.Program, rule, action))
		}
	}
	if rule.Zone != "" {
		lines = append(lines, "zone "+rule.Zone)
	}
	return lines
}

// source adds the node of a rule's source, with the tests that its alpha node cannot make.
func (p *picture) source(rule, index int, opening, repetition string, more ...string) string {
	source, plan := p.net.Rules[rule].Sources[index], p.net.Plans[rule].Sources[index]
	if source.Name != "" {
		opening += " " + source.Name + ":"
	}
	lines := []string{opening + " " + p.net.Types[source.Type].Name + repetition}
	if source.Window != nil {
		lines = append(lines, "over "+spell.Over(p.net.Program, source))
	}
	owner := p.net.Rules[rule]
	for _, join := range plan.Joins {
		equal := &network.Expr{Op: network.OpEqual, Args: []*network.Expr{join.Inner, join.Outer}}
		lines = append(lines, "hash on "+spell.Expr(p.net.Program, owner, equal))
	}
	lines = slices.Concat(lines, p.spellEach(owner, plan.Entry), p.spellEach(owner, plan.Rest), more)

	name := fmt.Sprintf("rule%d_%d", rule, index)
	p.add(name, sourceShape, p.net.Plans[rule].Stage, lines...)
	p.link(id("alpha", plan.Alpha), name)
	return name
}

func (p *picture) spellEach(rule *network.Rule, exprs []*network.Expr) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = spell.Expr(p.net.Program, rule, e)
	}
	return texts
}

// byStage groups the nodes, beginning with those outside every stage.
func (p *picture) byStage() [][]node {
	groups := make([][]node, p.net.Stages+1)
	for _, n := range p.nodes {
		groups[n.stage+1] = append(groups[n.stage+1], n)
	}
	return groups
}
