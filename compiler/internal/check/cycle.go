package check

import (
	"slices"
	"strings"

	"cep/lang/diag"
)

// A flow is a node of the graph along which one event causes others. A rule feeds the types that it emits and the
// states that it sets; a type feeds its readers and its tables; a table feeds the rules that read it, and a state
// those whose `when` reads it.
type flow struct {
	edges   []edge
	visited bool
	onPath  int // one more than its place in the path that is being followed, or 0
}

type edge struct {
	to     *entity
	action diag.Span // the name in the `emit` or `set`, if the edge starts at a rule
}

func (f *flow) feed(to *entity, action diag.Span) {
	if last := len(f.edges) - 1; last < 0 || f.edges[last].to != to {
		f.edges = append(f.edges, edge{to, action})
	}
}

// checkCycles searches the graph depth first, and reports at most one cycle for each rule that it starts from.
func (c *checker) checkCycles() {
	found := false
	for _, r := range c.rules.all {
		if cycle := findCycle([]edge{{to: &r.entity}}); cycle != nil {
			c.reportCycle(cycle)
			found = true
		}
	}
	if !found && c.circular.File != nil {
		c.report(diag.CircularDefinition, c.circular, "the type of this depends on itself").
			Helpf("declare the emitted type with `event`, so that it need not be inferred")
	}
}

// findCycle returns the edges of a cycle that can be reached from the end of the path, or nil.
func findCycle(path []edge) []edge {
	node := path[len(path)-1].to
	if node.onPath > 0 {
		return slices.Clone(path[node.onPath:])
	}
	if node.visited {
		return nil
	}
	node.visited, node.onPath = true, len(path)
	defer func() { node.onPath = 0 }()
	for _, next := range node.edges {
		if cycle := findCycle(append(path, next)); cycle != nil {
			return cycle
		}
	}
	return nil
}

func (c *checker) reportCycle(cycle []edge) {
	const longest = 9
	closing := len(cycle) - 1
	for cycle[closing].action.File == nil {
		closing--
	}
	at := cycle[closing].action
	from := (closing + len(cycle) - 1) % len(cycle) // the edge into the rule that has that action
	var names []string
	for _, e := range slices.Concat(cycle[from:], cycle[:from+1]) {
		name := e.to.name.Text
		if e.to.keyword != "event" {
			name = e.to.keyword + " " + name
		}
		names = append(names, name)
	}
	if len(names) > longest {
		names = slices.Concat(names[:longest-2], []string{"…"}, names[len(names)-1:])
	}
	c.report(diag.Cycle, at, "this closes a cycle: %s", strings.Join(names, " → ")).
		Helpf("a rule cannot feed itself; emit another type, or keep what it must remember in a `state` that no `when` reads")
}
