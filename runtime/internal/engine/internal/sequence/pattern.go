// Package sequence matches the steps of a rule against one key's events.
//
// A pattern is a tree (tree.go), which is compiled to a table of states (table.go). So what an attempt waits for,
// what ends it and how long it may wait are lookups. An attempt is one row: its state, and the events that it has taken.
//
// For each event, guards end attempts; then the others are offered the event, oldest first, until a match uses it up;
// then it may start an attempt of its own. A match notes the serials of the events that it uses, and the other attempts
// that hold one find out when they next matter.
//
// Most keys have a few attempts, which are simply walked. A key with many gets a crowd: an index that finds
// the attempts for an event by the values that they join on, and lets those in an open repetition ride on one shared
// run of events. Both ways make the same decisions, in matcher.go; the crowd only skips attempts that would not react.
package sequence

import (
	"slices"
	"strings"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/row"
)

// A Pattern is a compiled sequence. All shards share it.
type Pattern struct {
	Starts  Set  // the sources that can start an attempt
	Instant bool // every attempt is a match from its first event on

	steps    []*step
	states   []state
	sources  []source  // of the whole rule; those of windows are blank
	places   []*source // those that take events
	shapes   []*shape
	unless   Set
	guards   Set // `unless` and every `no`
	adjacent Set // those that take only the key's very next event
	reuse    Set
	within   int64
	cap      int
	timeout  bool
	hasGaps  bool
	usesPrev bool

	attemptLayout
	sessionLayout
}

type source struct {
	index        int
	step         *step // nil for a guard
	gap          network.Gap
	tests        []eval.Test // all that depends on the attempt
	rest         []eval.Test // those of the tests that are not joins
	inner, outer []eval.Func
	together     bool
	place
}

// Compile compiles the sequence of the rule at an index, and makes room for its attempts in the rule's sessions.
func Compile(net *network.Network, index int, c *eval.Compiler, session *row.Layout) *Pattern {
	rule, plan := net.Rules[index], net.Plans[index]
	seq := rule.Sequence
	p := &Pattern{
		Instant: seq.IsInstant(), sources: make([]source, len(rule.Sources)),
		unless: SetOf(seq.Unless...), guards: SetOf(seq.Unless...), reuse: SetOf(seq.Reuse...),
		within: seq.Within, cap: plan.Cap, timeout: len(seq.Timeout) > 0,
	}
	for i, s := range rule.Sources {
		if s.Window == nil {
			p.sources[i] = compileSource(i, s, &plan.Sources[i], c)
			p.hasGaps = p.hasGaps || s.Gap != nil
		}
	}
	rule.Walk(func(e *network.Expr) { p.usesPrev = p.usesPrev || e.Op == network.OpPrev })
	p.Starts = p.link(treeOf(seq), follow{final: true}).ahead[0].sources
	for _, st := range p.steps {
		p.guards |= st.no
		if st.mode == network.Next {
			p.adjacent |= st.sources
		}
		for set := st.sources; set != 0; set = set.Rest() {
			s := &p.sources[set.First()]
			s.step, s.shape = st, p.shapeOf(net, index, rule.Sources[s.index].Type)
			p.places = append(p.places, s)
		}
	}
	p.tabulate()
	if !p.Instant {
		p.layOutAttempts()
		p.layOutSession(session)
	}
	return p
}

func compileSource(index int, s *network.Source, plan *network.SourcePlan, c *eval.Compiler) source {
	compiled := source{index: index, gap: network.Gap{Max: network.Forever}, together: plan.Together}
	if s.Gap != nil {
		compiled.gap = *s.Gap
	}
	for _, join := range plan.Joins {
		equal := &network.Expr{Op: network.OpEqual, Type: value.Of(value.Bool), Args: []*network.Expr{join.Inner, join.Outer}}
		compiled.tests = append(compiled.tests, c.Test(equal))
		compiled.inner, compiled.outer = append(compiled.inner, c.Func(join.Inner)), append(compiled.outer, c.Func(join.Outer))
	}
	for _, test := range plan.Rest {
		compiled.rest = append(compiled.rest, c.Test(test))
	}
	compiled.tests = append(compiled.tests, compiled.rest...)
	return compiled
}

// shapeOf returns what is kept of an event of a type. It is the same at every place that the event may fill.
func (p *Pattern) shapeOf(net *network.Network, rule, typ int) *shape {
	if i := slices.IndexFunc(p.shapes, func(s *shape) bool { return s.typ == typ }); i >= 0 {
		return p.shapes[i]
	}
	var fields []int
	for i, s := range net.Rules[rule].Sources {
		if s.Type == typ && s.Window == nil {
			fields = append(fields, net.Plans[rule].Sources[i].Keep...)
		}
	}
	record := net.Types[typ].Record
	slices.SortFunc(fields, func(a, b int) int { return strings.Compare(record.Fields[a].Name, record.Fields[b].Name) })
	s := newShape(len(p.shapes), typ, net.Types[typ], slices.Compact(fields))
	s.tested, p.shapes = s.fields.Only(testedFields(net.Rules[rule], typ).Has), append(p.shapes, s)
	return s
}

// testedFields returns what the filters of a rule's sequence read of the earlier events of a type.
func testedFields(rule *network.Rule, typ int) *kept.Reads {
	reads := new(kept.Reads)
	for _, s := range rule.Sources {
		if s.Window == nil {
			reads.Add(s.Filter, func(e *network.Expr) bool {
				return e.Op == network.OpPrev && e.Index == typ || e.Op == network.OpEvent && rule.Sources[e.Index].Type == typ
			})
		}
	}
	return reads
}
