package engine

import (
	"slices"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/internal/spell"
	"cep/lang/value"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
	"cep/runtime/internal/engine/internal/window"
)

// inspect describes the session at hand, and reports whether any of its parts holds anything.
func (r *rule) inspect(head inspect.Session, s session, budget *inspect.Budget) (seen inspect.Rule, holds bool) {
	head.Expires = inspect.Time(r.forgets())
	if r.forgets() < r.env.Now { // what is left has a bound of its own
		head.Expires = inspect.None
	}
	seen = inspect.Rule{Session: head, Windows: r.inspectWindows(r.windows, s.Row, budget)}
	if r.hasAttempts() {
		seen.Attempts, seen.AttemptsOmitted = r.matcher.Inspect(s.Row, budget)
	}
	if r.When != nil {
		seen.When = r.inspectWhen(r.truth.In(s.Row))
	}
	if r.Every != nil {
		seen.Every = &inspect.Every{Period: spell.Every(r.Every), Fires: inspect.Time(s.times().due)}
	}
	if r.Throttle > 0 {
		if until := r.quietUntil.In(s.Row).get(); until > r.env.Now {
			seen.Throttle = &inspect.Throttle{Length: phrase.Duration(r.Throttle), Until: inspect.Time(until)}
		}
	}
	holds = len(seen.Attempts)+seen.AttemptsOmitted+len(seen.Windows) > 0 || seen.Every != nil || seen.Throttle != nil
	return seen, holds || seen.When != nil && (seen.When.Holds || seen.When.Untested)
}

func (r *rule) spell(e *network.Expr) string {
	return spell.Expr(r.stage.shard.program.Net.Program, &r.Rule, e)
}

func (r *rule) inspectWhen(t *truth) *inspect.When {
	seen := &inspect.When{
		Condition: r.spell(r.When.Condition), Holds: t.holds, Fired: t.fired, Untested: t.untested, Since: inspect.None, Fires: inspect.None,
	}
	if r.When.For > 0 {
		seen.For = phrase.Duration(r.When.For)
	}
	if t.holds {
		seen.Since = inspect.Time(t.since)
	}
	if lasted := timer.After(t.since, r.When.For); t.holds && !t.fired && r.env.Now <= lasted && lasted <= r.forgets() {
		seen.Fires = inspect.Time(lasted)
	}
	return seen
}

func (r *rule) inspectWindows(windows []windowPart, s row.Row, budget *inspect.Budget) (all []inspect.Window) {
	program := r.stage.shard.program.Net.Program
	spellAggregate := func(a *window.Aggregate) string { return r.spell(r.written[slices.Index(r.aggregates, a)]) }
	for i := range windows {
		w := &windows[i]
		if w.in(s).IsEmpty() {
			continue
		}
		seen := w.Inspect(w.in(s), r.stage.cause.time, budget, spellAggregate)
		seen.Source, seen.Over = inspect.SourceOf(program, &r.Rule, w.source), spell.Over(program, r.Sources[w.source])
		for n, e := range r.written {
			if e.Index != w.source || !e.Type.Kind.IsScalar() { // a list would only repeat the rows
				continue
			}
			if v, ok := r.readers[n].ReadWhole(w.in(s)); ok {
				seen.Aggregates = append(seen.Aggregates, inspect.Aggregate{Expression: r.spell(e), Value: value.AppendJSON(nil, v, e.Type)})
			}
		}
		all = append(all, seen)
	}
	return all
}

// inspect leaves out the missing fields that no rule reads, since those may never have been decoded.
func (t *table) inspect(head inspect.Session, s session) inspect.Table {
	heap, e := t.rows.heap, t.entry.In(s.Row)
	seen := inspect.Table{Session: head, Time: inspect.Time(e.time), Deleted: e.event == 0}
	if seen.Deleted {
		return seen
	}
	isRead := map[int]bool{}
	for i := range t.wanted.Columns() {
		isRead[i] = true
	}
	for i, column := range t.fields.Columns() {
		if v, field := heap.Get(heap.Row(e.event), column), t.record.Fields[i]; isRead[i] || !v.IsMissing() {
			seen.Row.Add(field.Name, v, field.Type)
		}
	}
	return seen
}
