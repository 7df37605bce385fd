package graph

import (
	"fmt"

	"cep/compiler/network"
	"cep/internal/spell"
)

// A sequenceDrawer chains the steps of one rule. The sources of a step, and the sides of a group, stand side by side.
type sequenceDrawer struct {
	*picture
	rule   int
	groups int // drawn so far
}

// A frontier is the nodes from which an attempt goes on, and the guards that can stop it on the way.
type frontier struct{ nodes, guards []string }

func (p *picture) sequence(rule int) {
	seq, d := p.net.Rules[rule].Sequence, &sequenceDrawer{picture: p, rule: rule}
	_, after := d.chain(seq.Steps, "on"+modes[seq.Steps[0].Mode], frontier{})
	after.guards = append(after.guards, d.guards(seq.Unless, "unless")...)
	d.reach(after, id("rule", rule))
}

var modes = map[network.Mode]string{network.Next: " next", network.Any: " any"}

func (d *sequenceDrawer) reach(from frontier, next string) {
	for _, node := range from.nodes {
		d.link(node, next)
	}
	for _, guard := range from.guards {
		d.dash(guard, next, "blocks")
	}
}

// chain draws steps, of which the first has the given opening. It returns the nodes at which they begin, and their end.
func (d *sequenceDrawer) chain(steps []network.Step, opening string, from frontier) (first []string, after frontier) {
	for i, step := range steps {
		if i > 0 {
			opening = "then" + modes[step.Mode]
		}
		begin, end := d.step(step, opening, from)
		if i == 0 {
			first = begin
		}
		from = frontier{end, append(d.guards(step.No, "then no"), d.guards(step.NotNext, "then next no")...)}
	}
	return first, from
}

func (d *sequenceDrawer) step(step network.Step, opening string, from frontier) (begin, end []string) {
	if step.Sides != nil {
		return d.group(step, opening, from)
	}
	for _, source := range step.Sources {
		node := d.source(d.rule, source, opening, spell.Repetition(step), d.condition(step)...)
		d.reach(from, node)
		begin = append(begin, node)
		opening = joiner(step)
	}
	return begin, begin
}

// group draws the sides, and a node in which they end. From that of a repeated group an edge leads back to its beginning.
func (d *sequenceDrawer) group(step network.Step, opening string, from frontier) (begin, end []string) {
	node := fmt.Sprintf("rule%d_group%d", d.rule, d.groups)
	d.groups++
	for _, side := range step.Sides {
		first, after := d.chain(side, opening, from)
		d.reach(after, node)
		begin = append(begin, first...)
		opening = joiner(step)
	}
	label := "(…)" + spell.Repetition(step)
	if len(step.Sides) > 1 {
		label = "(…) " + joiner(step) + " (…)"
	}
	d.add(node, sourceShape, d.net.Plans[d.rule].Stage, append([]string{label}, d.condition(step)...)...)
	if step.Max != 1 {
		for _, first := range begin {
			d.edges = append(d.edges, edge{from: node, to: first, label: "again"})
		}
	}
	return begin, []string{node}
}

func joiner(step network.Step) string {
	if step.All {
		return "and"
	}
	return "or"
}

// condition returns the line of a step's `while` or `until`, if it has one.
func (d *sequenceDrawer) condition(step network.Step) []string {
	switch rule := d.net.Rules[d.rule]; {
	case step.While != nil:
		return []string{"while " + spell.Expr(d.net.Program, rule, step.While)}
	case step.Until != nil:
		return []string{"until " + spell.Expr(d.net.Program, rule, step.Until)}
	}
	return nil
}

func (d *sequenceDrawer) guards(sources []int, opening string) []string {
	nodes := make([]string, len(sources))
	for i, source := range sources {
		nodes[i] = d.source(d.rule, source, opening, "")
	}
	return nodes
}
