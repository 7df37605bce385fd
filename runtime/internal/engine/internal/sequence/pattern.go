// Package sequence matches the steps of a rule against one key's events.
//
// A key's state is its attempts. For each event, guards end attempts; then the others are offered the event,
// oldest first, until a match uses it up; then it may start an attempt of its own.
// A match marks the events that it uses, and the other attempts that hold one find out when they next matter.
//
// Most keys have a few attempts, which are simply walked. A key with many gets a crowd: an index that finds
// the attempts for an event by the values that they join on, and lets those in an open repetition ride on one shared
// run of events. Both ways make the same decisions, in matcher.go; the crowd only skips attempts that would not react.
package sequence

import (
	"math/bits"
	"slices"
	"strings"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
)

// A Set is a set of a rule's sources.
type Set uint64

// SetOf returns the set of the given sources.
func SetOf(sources ...int) Set {
	var set Set
	for _, source := range sources {
		set |= 1 << source
	}
	return set
}

// Has reports whether a source is in the set.
func (s Set) Has(source int) bool { return s&(1<<source) != 0 }

// First returns the lowest source of a set that is not empty.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) }

// Rest returns the set without its lowest source.
func (s Set) Rest() Set { return s & (s - 1) }

// A Pattern is a compiled sequence. All shards share it.
type Pattern struct {
	Starts  Set // the sources that can start an attempt
	Instant bool

	steps   []step
	sources []source // of the whole rule; those of windows are blank
	places  []int    // the sources that take events
	unless  Set
	guards  Set // `unless` and every `no`
	reuse   Set
	within  int64
	cap     int
	timeout bool
	byClock bool // a deadline can make it fire
}

type step struct {
	index     int
	mode      network.Mode
	sources   Set
	all, many bool
	min, max  int // of events, so for `and` the number of sources
	no        Set
	ahead     []*step // that can be taken from here, farthest first
	final     bool    // every later step is optional
}

type source struct {
	typ          int
	place        int // among an attempt's places
	step         *step
	gap          network.Gap
	tests        []eval.Test // all that depends on the attempt
	rest         []eval.Test // those of the tests that are not joins
	inner, outer []eval.Func
	together     bool
	kept         *kept.Projection
}

// Compile compiles the sequence of the rule at an index.
func Compile(net *network.Network, index int, c *eval.Compiler) *Pattern {
	rule, plan := net.Rules[index], net.Plans[index]
	seq := rule.Sequence
	p := &Pattern{
		Starts: SetOf(seq.Steps[0].Sources...), Instant: seq.IsInstant(),
		steps: make([]step, len(seq.Steps)), sources: make([]source, len(rule.Sources)),
		unless: SetOf(seq.Unless...), guards: SetOf(seq.Unless...), reuse: SetOf(seq.Reuse...),
		within: seq.Within, cap: plan.Cap, timeout: len(seq.Timeout) > 0, byClock: rule.HasClockFirings(),
	}
	for i, s := range rule.Sources {
		if s.Window == nil {
			p.sources[i] = compileSource(s, &plan.Sources[i], c)
			p.sources[i].kept = projection(net, index, s.Type)
		}
	}
	for i, s := range seq.Steps {
		p.compileStep(i, s, seq.Steps[i+1:])
	}
	return p
}

func (p *Pattern) compileStep(index int, s network.Step, later []network.Step) {
	st := &p.steps[index]
	*st = step{
		index: index, mode: s.Mode, sources: SetOf(s.Sources...), all: s.All, many: s.Many,
		min: s.Min, max: s.Max, no: SetOf(s.No...), final: true,
	}
	if s.All {
		st.min, st.max = len(s.Sources), len(s.Sources)
	}
	for i := 0; i < len(later) && st.final; i++ {
		st.ahead = slices.Insert(st.ahead, 0, &p.steps[index+1+i])
		st.final = later[i].Min == 0
	}
	p.guards |= st.no
	for _, i := range s.Sources {
		p.sources[i].place, p.sources[i].step = len(p.places), st
		p.places = append(p.places, i)
	}
}

func compileSource(s *network.Source, plan *network.SourcePlan, c *eval.Compiler) source {
	compiled := source{typ: s.Type, gap: network.Gap{Max: network.Forever}, together: plan.Together}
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

// projection returns what is kept of an event of a type. One copy serves every place that the event may fill.
func projection(net *network.Network, rule, typ int) *kept.Projection {
	var fields []int
	for i, s := range net.Rules[rule].Sources {
		if s.Type == typ && s.Window == nil {
			fields = append(fields, net.Plans[rule].Sources[i].Keep...)
		}
	}
	record := net.Types[typ].Record
	slices.SortFunc(fields, func(a, b int) int { return strings.Compare(record.Fields[a].Name, record.Fields[b].Name) })
	return kept.NewProjection(record, slices.Compact(fields))
}
