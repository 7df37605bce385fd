package reference

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

// An Edit is the step from one program to another, as docs/edits.md tells it.
type Edit struct {
	// Fates has one for each part of the old program, under a name such as "rule r window w" or "state s".
	// The caller must settle those that are Open before it calls Run.
	Fates map[string]Verdict

	old, next                    *network.Program
	types, rules, states, tables []int // for each of the old program's, its heir or -1
}

// A Verdict is what becomes of a part's state.
type Verdict uint8

// The verdicts. That of a window is Open if the new rule wants something else of fields that the old one read.
// Whether that can be had depends on the form in which they were stored, which the language does not fix.
const (
	Kept Verdict = iota
	Open
	Lost
)

func keptIf(holds bool) Verdict {
	if holds {
		return Kept
	}
	return Lost
}

// NewEdit compares two programs. The names are those of the next one that are to be reset.
func NewEdit(old, next *network.Program, reset []string) *Edit {
	e := &Edit{
		Fates: map[string]Verdict{}, old: old, next: next,
		types:  heirs(old.Types, next.Types, func(t *network.EventType) (string, string) { return t.Name, t.Was }),
		rules:  heirs(old.Rules, next.Rules, func(r *network.Rule) (string, string) { return r.Name, r.Was }),
		states: heirs(old.States, next.States, func(s *network.State) (string, string) { return s.Name, s.Was }),
		tables: heirs(old.Tables, next.Tables, func(t *network.Table) (string, string) { return t.Name, t.Was }),
	}
	for i, r := range old.Rules {
		if heir := e.rules[i]; heir >= 0 && (slices.Contains(reset, next.Rules[heir].Name) || !sameKey(r.Key, next.Rules[heir].Key)) {
			e.rules[i] = -1
		}
		e.judgeRule(r, e.rules[i])
	}
	for i, s := range old.States {
		if heir := e.states[i]; isUsed(old, i) {
			e.Fates["state "+s.Name] = keptIf(heir >= 0 && isUsed(next, heir) && !slices.Contains(reset, next.States[heir].Name) &&
				sameKey(s.Key, next.States[heir].Key) && fits(s.Type, next.States[heir].Type))
		}
	}
	for i, t := range old.Tables {
		if heir := e.tables[i]; !t.Fixed && isRead(old, i) {
			e.Fates["table "+t.Name] = keptIf(heir >= 0 && isRead(next, heir) && !slices.Contains(reset, next.Tables[heir].Name) &&
				e.sameEvents(t.Type, next.Tables[heir].Type, t.Key, next.Tables[heir].Key))
		}
	}
	return e
}

// heirs finds each of the old things in the next program: by a `@was`, or else by its name.
func heirs[T any](old, next []T, names func(T) (name, was string)) (found []int) {
	for _, o := range old {
		name, _ := names(o)
		heir := slices.IndexFunc(next, func(n T) bool { _, was := names(n); return was == name })
		if heir < 0 {
			heir = slices.IndexFunc(next, func(n T) bool { is, was := names(n); return is == name && was == "" })
		}
		found = append(found, heir)
	}
	return found
}

func isUsed(p *network.Program, state int) bool {
	return slices.ContainsFunc(p.Rules, func(r *network.Rule) bool { return (&rule{Rule: r}).uses(state) })
}

func sameKey(a, b []value.Field) bool {
	return slices.EqualFunc(a, b, func(x, y value.Field) bool { return x.Name == y.Name && x.Type.Kind == y.Type.Kind })
}

// fits reports whether every value of one type is a value of another.
func fits(from, to *value.Type) bool { return from.Same(to) && (to.Optional || !from.Optional) }

// sameEvents reports whether an old type is a next one, and some fields of each are the same ones.
func (e *Edit) sameEvents(old, next int, oldFields, nextFields []int) bool {
	return e.types[old] == next && slices.Equal(fieldNames(e.old.Types[old], oldFields), fieldNames(e.next.Types[next], nextFields))
}

func fieldNames(t *network.EventType, fields []int) (names []string) {
	for _, i := range fields {
		names = append(names, t.Record.Fields[i].Name)
	}
	return names
}

func (e *Edit) sameSource(old, next *network.Source) bool {
	return old.Shared == next.Shared && e.sameEvents(old.Type, next.Type, old.Key, next.Key)
}

func hasAttempts(r *network.Rule) bool { return r.Sequence != nil && !r.Sequence.IsInstant() }

func partOf(r *network.Rule, part string) string { return "rule " + r.Name + " " + part }

func (e *Edit) judgeRule(old *network.Rule, heir int) {
	next := &network.Rule{}
	if heir >= 0 {
		next = e.next.Rules[heir]
	}
	if hasAttempts(old) {
		e.Fates[partOf(old, "attempts")] = keptIf(hasAttempts(next) && e.pairSteps(old, next) != nil && e.attemptsSuffice(old, next))
	}
	if old.When != nil {
		e.Fates[partOf(old, "when")] = keptIf(next.When != nil)
	}
	if old.Every != nil {
		e.Fates[partOf(old, "every")] = keptIf(next.Every != nil)
	}
	if old.Throttle > 0 {
		e.Fates[partOf(old, "throttle")] = keptIf(next.Throttle > 0)
	}
	for from, to := range e.pairWindows(old, next) {
		e.Fates[partOf(old, "window "+old.Sources[from].Name)] = e.judgeWindow(old, next, from, to)
	}
}

// pairWindows returns, for the source of each old window, that of its heir or -1.
func (e *Edit) pairWindows(old, next *network.Rule) map[int]int {
	pairs, taken := map[int]int{}, map[*network.Source]bool{}
	named := func(r *network.Rule, name string) int {
		return slices.IndexFunc(r.Sources, func(s *network.Source) bool { return s.Window != nil && s.Name == name })
	}
	for i, from := range old.Sources {
		if from.Window == nil {
			continue
		}
		pairs[i] = named(next, from.Name)
		if pairs[i] >= 0 {
			continue
		}
		pairs[i] = slices.IndexFunc(next.Sources, func(to *network.Source) bool {
			return to.Window != nil && !taken[to] && named(old, to.Name) < 0 && e.sameSource(from, to) && *from.Window == *to.Window &&
				spelling(e.old, from.Filter) == spelling(e.next, to.Filter)
		})
		if pairs[i] >= 0 {
			taken[next.Sources[pairs[i]]] = true
		}
	}
	return pairs
}

func (e *Edit) judgeWindow(old, next *network.Rule, i, j int) Verdict {
	if j < 0 {
		return Lost
	}
	from, to := old.Sources[i], next.Sources[j]
	hasSpans := from.Window.Kind == network.Tumbling || from.Window.Kind == network.Hopping
	if !e.sameSource(from, to) || from.Window.Kind != to.Window.Kind || hasSpans && *from.Window != *to.Window ||
		!e.sameEvents(from.Type, to.Type, from.Latest, to.Latest) {
		return Lost
	}
	had, verdict := readingsOf(e.old, old, i), Kept
	known := e.known(old, []int{i})
	keepsTotals := hasSpans || from.Window.Kind == network.Session
	if keepsTotals && hasPrior(next) && !hasPrior(old) { // that asks which events the trigger has
		verdict = Open
	}
	for _, r := range readingsOf(e.next, next, j) {
		switch {
		case !e.canBeHad(from.Type, known, r.fields):
			return Lost
		case slices.ContainsFunc(had, func(other reading) bool { return other.what == r.what }):
		case keepsTotals || slices.ContainsFunc(r.fields, had.onlyMerge):
			verdict = Open
		}
	}
	return verdict
}

func hasPrior(r *network.Rule) bool {
	return slices.ContainsFunc(r.Sources, func(s *network.Source) bool { return s.Window != nil && s.Window.Kind == network.Prior })
}

// known returns the fields that a part knows of the events of some sources, which have one type.
// They are those that the rule reads after an event has come, its time, its key if they all find that alike,
// and those of a `latest`, unless it could not tell which of them was missing.
func (e *Edit) known(r *network.Rule, sources []int) []string {
	first := r.Sources[sources[0]]
	t := e.old.Types[first.Type]
	var names []string
	if !e.isEmittedWithOtherTime(first.Type) {
		names = fieldNames(t, []int{t.Time})
	}
	if len(first.Latest) == 1 || !slices.ContainsFunc(first.Latest, func(i int) bool { return t.Record.Fields[i].Type.Optional }) {
		names = append(names, fieldNames(t, first.Latest)...)
	}
	if !slices.ContainsFunc(sources, func(i int) bool { return !slices.Equal(r.Sources[i].Key, first.Key) }) {
		names = append(names, fieldNames(t, first.Key)...)
	}
	for _, i := range sources {
		for _, read := range readingsOf(e.old, r, i) {
			names = append(names, read.fields...)
		}
	}
	return names
}

func (e *Edit) isEmittedWithOtherTime(typ int) bool {
	for _, r := range e.old.Rules {
		for _, a := range r.AllActions() {
			if a.Type == typ && a.Fields[e.old.Types[typ].Time].Op != network.OpNow {
				return true
			}
		}
	}
	return false
}

// canBeHad reports whether each of some fields is known of an old type's events with a type that fits, or is optional.
func (e *Edit) canBeHad(old int, known, wanted []string) bool {
	from, to := e.old.Types[old].Record, e.next.Types[e.types[old]].Record
	return !slices.ContainsFunc(wanted, func(name string) bool {
		t := to.Fields[to.FieldIndex(name)].Type
		if slices.Contains(known, name) {
			return !fits(from.Fields[from.FieldIndex(name)].Type, t)
		}
		return !t.Optional
	})
}

// takers returns the sources at which a rule's attempts take events and wait on, by their type.
func takers(r *network.Rule) map[int][]int {
	byType, steps := map[int][]int{}, r.Sequence.Steps
	if last := (network.Sequence{Steps: steps[len(steps)-1:]}); last.IsInstant() {
		steps = steps[:len(steps)-1]
	}
	for i := range steps {
		for _, source := range steps[i].Taking() {
			byType[r.Sources[source].Type] = append(byType[r.Sources[source].Type], source)
		}
	}
	return byType
}

func (e *Edit) attemptsSuffice(old, next *network.Rule) bool {
	for typ, sources := range takers(old) {
		for _, source := range takers(next)[e.types[typ]] {
			for _, r := range readingsOf(e.next, next, source) {
				if !e.canBeHad(typ, e.known(old, sources), r.fields) {
					return false
				}
			}
		}
	}
	return true
}

// A stepPairs leads from an old sequence to one with the same steps.
type stepPairs struct {
	sources     map[int]int
	chains      map[*network.Step][]network.Step // by the first step
	sameLengths bool
}

// pairSteps returns nil if two rules differ in their steps.
func (e *Edit) pairSteps(old, next *network.Rule) *stepPairs {
	p := &stepPairs{map[int]int{}, map[*network.Step][]network.Step{}, old.Sequence.Within == next.Sequence.Within}
	sameSources := func(a, b []int) bool {
		return slices.EqualFunc(a, b, func(i, j int) bool {
			from, to := old.Sources[i], next.Sources[j]
			p.sources[i] = j
			p.sameLengths = p.sameLengths && (from.Gap == to.Gap || from.Gap != nil && to.Gap != nil && *from.Gap == *to.Gap)
			return e.sameSource(from, to)
		})
	}
	var sameChain func(a, b []network.Step) bool
	sameChain = func(a, b []network.Step) bool {
		p.chains[&a[0]] = b
		return slices.EqualFunc(a, b, func(x, y network.Step) bool {
			return x.Mode == y.Mode && x.All == y.All && x.Min == y.Min && x.Max == y.Max && x.Many == y.Many &&
				(x.While == nil) == (y.While == nil) && (x.Until == nil) == (y.Until == nil) &&
				sameSources(x.Sources, y.Sources) && sameSources(x.No, y.No) && sameSources(x.NotNext, y.NotNext) &&
				slices.EqualFunc(x.Sides, y.Sides, sameChain)
		})
	}
	if (old.Sequence.Deadline == nil) != (next.Sequence.Deadline == nil) || !sameChain(old.Sequence.Steps, next.Sequence.Steps) {
		return nil
	}
	return p
}
