package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// A misfit is why an event does not fit a source's filter.
type misfit struct {
	source int
	parts  []*network.Expr // those that are false
	miss   float64
	values string // that they compared, unless the event itself shows those
}

// test tries every one of some parts of a filter, where the engine stops at the first that is false, and counts them.
func (l *Listener) test(source int, parts []*network.Expr, valueOf func(*network.Expr) value.Value) misfit {
	m := misfit{source: source}
	for _, part := range parts {
		if miss := missOf(part, valueOf); miss > 0 {
			m.parts, m.miss = append(m.parts, part), m.miss+miss
		}
	}
	for _, part := range m.parts {
		l.stops.add(stopID{source, l.label(source), l.spell(part)}, len(m.parts) == 1)
	}
	return m
}

// testAlone tries the parts of a source's filter that look at the event alone. The engine tells nothing of those.
func (l *Listener) testAlone(source int, e *engine.Event) misfit {
	l.env.This = value.OfRecord(e.Fields)
	return l.test(source, l.net.Alphas[l.net.Plans[l.index].Sources[source].Alpha].Tests, func(part *network.Expr) value.Value {
		if l.compiled[part] == nil {
			l.compiled[part] = l.compiler.Func(part)
		}
		return l.compiled[part](&l.env)
	})
}

// hearUnfit takes the note of an event that a filter has stopped by a table, a state or the clock.
func (l *Listener) hearUnfit(n engine.Note) {
	m := l.test(n.Source, l.net.Plans[l.index].Sources[n.Source].Entry, n.Value)
	m.values = l.values(&network.Expr{Op: network.OpList, Args: m.parts}, n)
	h := l.hearingOf(n.Event)
	h.misfits = append(h.misfits, m)
}

func (l *Listener) explainMisfit(m misfit) string {
	reasons := make([]string, len(m.parts))
	for i, part := range m.parts {
		reasons[i] = "`" + l.spell(part) + "` is false"
	}
	return "it does not fit " + l.sourceName(m.source) + ", since " + strings.Join(reasons, " and ") + m.values
}

// deferredTests spells the parts of a filter that are tested for each attempt, or as a window is read.
func (l *Listener) deferredTests(source int) (tests []string) {
	plan := l.net.Plans[l.index].Sources[source]
	for _, join := range plan.Joins {
		tests = append(tests, "`"+l.spell(join.Inner)+" == "+l.spell(join.Outer)+"`")
	}
	for _, part := range plan.Rest {
		tests = append(tests, "`"+l.spell(part)+"`")
	}
	return tests
}

// stops counts the events that each part of a filter has stopped.
type stops map[stopID]*stop

// A stopID names a part by its text, which a deploy may change.
type stopID struct {
	source      int
	label, part string
}

type stop struct {
	stopID
	events, alone int
}

func (s stops) add(id stopID, isAlone bool) {
	if s[id] == nil {
		s[id] = &stop{stopID: id}
	}
	s[id].events++
	if isAlone {
		s[id].alone++
	}
}

// lines has a sentence for each part, by source, and then the part that stopped the most first.
func (s stops) lines() (lines []string) {
	all := slices.SortedFunc(maps.Values(s), func(a, b *stop) int {
		return cmp.Or(a.source-b.source, b.events-a.events, cmp.Compare(a.part, b.part), cmp.Compare(a.label, b.label))
	})
	for _, stop := range all {
		line := fmt.Sprintf("filter of `%s`: `%s` stopped %s", stop.label, stop.part, count(stop.events, "event"))
		if stop.alone < stop.events {
			line += fmt.Sprintf(", %d of them by itself", stop.alone)
		}
		lines = append(lines, line)
	}
	return lines
}
