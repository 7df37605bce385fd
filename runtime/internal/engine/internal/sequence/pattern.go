// Package sequence matches the steps of a rule against one key's events.
//
// A pattern is a tree of steps (tree.go), with a table of the states that each chain of them can be in (table.go).
// An attempt is one row: where it stands, and the events that it has taken. Most patterns are plain, one chain with
// no conditions, so all that an attempt waits for is a lookup (plain.go). The others are walked (walk.go).
//
// For each event, guards end attempts; then the others are offered the event, oldest first, until a match uses it up;
// then it may start an attempt of its own. A match notes the serials of the events that it uses, and the other attempts
// that hold one find out when they next matter.
//
// Most keys have a few attempts, which are simply tried in turn. A key with many gets an index (index.go), which finds
// the attempts for an event by the values that they join on, and attaches those in an open repetition to one shared
// run of events (run.go). Both ways make the same decisions; the index only skips attempts that would not react.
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

	net  *network.Network
	rule *network.Rule
	plan *network.RulePlan

	walked    bool // it is not plain
	whole     *chain
	chains    []*chain
	steps     []*step // as written, each group before those in it
	states    []state
	sources   []source  // of the whole rule; those of windows are blank
	places    []*source // those that take events
	shapes    []*shape
	unless    Set
	guards    Set // `unless` and every `no`
	adjacent  Set // those that take only the key's very next event
	branching Set // those of `any`
	reuse     Set
	within    int64
	cap       int
	timeout   bool
	hasGaps   bool
	usesPrev  bool

	deadlineOf *condition
	firing     scope   // of the rule's actions
	followed   int     // how many aggregates of conditions have running totals
	greedy     []*step // whose attached attempts wait for later steps in queues of their run's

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
	scope              // of its tests
	together     *step // the repetition around it, if attempts can take that together
	track        int   // and then its place among the sources of that
	place
}

// Compile compiles the sequence of the rule at an index, and makes room for its attempts in the rule's sessions.
func Compile(net *network.Network, index int, c *eval.Compiler, session *row.Layout) *Pattern {
	rule, plan := net.Rules[index], net.Plans[index]
	seq := rule.Sequence
	p := &Pattern{
		net: net, rule: rule, plan: plan, Instant: seq.IsInstant(), walked: !seq.IsPlain(), sources: make([]source, len(rule.Sources)),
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
	p.build(rule, builder{p, c, slices.Collect(seq.AllSteps())})
	for _, s := range p.places {
		s.shape = p.shapeOf(net, index, rule.Sources[s.index].Type)
	}
	p.tabulate()
	if !p.Instant {
		p.layOutAttempts()
		p.layOutSession(session)
	}
	return p
}

func (p *Pattern) build(rule *network.Rule, b builder) {
	p.whole = b.chain(rule.Sequence.Steps, nil)
	p.Starts, p.deadlineOf = p.whole.steps[0].firsts, b.condition(rule.Sequence.Deadline, p.whole, false)
	for _, index := range rule.Sequence.Unless {
		p.sources[index].chain = p.whole
	}
	p.firing.chain = p.whole
	rule.Walk(func(e *network.Expr) {
		if e.Op == network.OpEvent {
			p.firing.reads |= SetOf(e.Index)
		}
	})
}

func compileSource(index int, s *network.Source, plan *network.SourcePlan, c *eval.Compiler) source {
	compiled := source{index: index, gap: network.Gap{Max: network.Forever}, scope: scope{reads: eventsReadBy(s.Filter)}}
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
