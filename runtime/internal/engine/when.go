package engine

import (
	"slices"

	"cep/compiler/network"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/timer"
)

// A whenOperator fires as a condition becomes true. It tests that at the end of each instant in which something changed.
type whenOperator struct {
	noEvents
	*rule
}

// truth is what a `when` rule knows of its condition for one key.
type truth struct {
	since    int64 // when it became true
	holds    bool
	fired    bool // since then
	acted    bool // and that firing got past `where` and the throttle, so `clear` is owed
	untested bool // something has changed at this instant
}

// catchUp brings the session up to the present, and reports whether the key is still within the rule's ttl.
func (o whenOperator) catchUp() (t *truth, remembered bool) {
	t = o.truth.In(o.session)
	remembered, slid := o.age()
	if !remembered {
		*t = truth{}
	} else if slid {
		t.untested = true
	}
	return t, remembered
}

func (o whenOperator) see(sources sequence.Set, _ bool) {
	t, remembered := o.catchUp()
	if o.admit(sources, remembered) {
		t.untested = true
	}
	if t.untested && o.testsEarly && !o.traced && o.staysAsItIs(t) {
		t.untested = false
	}
}

// staysAsItIs reports whether a test at the end of this instant would do nothing, if nothing more changed until then.
// That is so after most events, and knowing it spares them a timer. Any further change asks for a test again.
// What this meets, such as an overflow, is left for the real test to report.
func (o whenOperator) staysAsItIs(t *truth) bool {
	if t.holds && !t.fired || o.env.Fault != "" {
		return false
	}
	divisions := o.env.DivisionsByZero
	holds, known := o.evaluate()
	uneventful := o.env.Fault == "" && o.env.DivisionsByZero == divisions
	o.env.Fault, o.env.DivisionsByZero = "", divisions
	return uneventful && (!known || holds == t.holds)
}

// canTestEarly reports whether a `when` rule's condition and `let`s are cheap enough to work out after each event,
// and read nothing that could change later in the instant without the rule hearing of it, as a table could.
func canTestEarly(r *network.Rule) bool {
	can := true
	check := func(e *network.Expr) {
		switch e.Op {
		case network.OpRow, network.OpFold, network.OpApply:
			can = false
		case network.OpAggregate:
			source := r.Sources[e.Index]
			onArrival := e.Args[0].OfItemAlone() && !source.Filter.Uses(network.Context|network.Ops(network.OpApply))
			can = can && onArrival && !source.Shared && slices.Contains(quickAggregates, e.Name)
		}
	}
	r.When.Condition.Walk(check)
	for _, clause := range r.Clauses {
		if clause.Name != "" {
			clause.Expr.Walk(check)
			can = can && !clause.Expr.Uses(network.Ops(network.OpState)) // it is watched only if the condition reads it
		}
	}
	return can
}

// quickAggregates take the same time to read however large their window is.
var quickAggregates = []string{"count", "count_distinct", "sum", "avg", "stddev", "min", "max", "first", "last"}

func (o whenOperator) wake() {
	if t, remembered := o.catchUp(); remembered {
		o.test(t)
	}
}

func (o whenOperator) next() (due, expires int64) {
	t, now, forgets := o.truth.In(o.session), o.env.Now, o.forgets()
	if t.untested {
		return now, forgets
	}
	due, expires = timer.Never, timer.LongAgo
	if t.holds {
		expires = forgets
	}
	if lasted := timer.After(t.since, o.When.For); t.holds && !t.fired && lasted > now {
		due = lasted
	}
	for i := range o.windows {
		w := &o.windows[i]
		due = min(due, w.NextChange(w.in(o.session), now))
	}
	if due > forgets {
		return timer.Never, expires
	}
	return due, expires
}

// test tests the condition, if anything has changed or it has just lasted long enough.
func (o whenOperator) test(t *truth) {
	now := o.env.Now
	lasted := t.holds && !t.fired && now == timer.After(t.since, o.When.For)
	if !t.untested && !lasted {
		return
	}
	t.untested = false
	holds, known := o.evaluate()
	if !known {
		o.trace(Note{Kind: Unknown})
		return
	}
	if !holds {
		if t.holds {
			o.trace(Note{Kind: BecameFalse})
		} else if o.traced {
			o.tell(Note{Kind: StayedFalse})
		}
		if t.acted {
			o.act(o.otherwise)
		}
		*t = truth{}
		return
	}
	if !t.holds {
		t.holds, t.since = true, now
		o.trace(Note{Kind: BecameTrue, Deadline: timer.After(now, o.When.For)})
	} else if o.traced {
		o.tell(Note{Kind: StayedTrue})
	}
	if !t.fired && now >= timer.After(t.since, o.When.For) {
		t.fired, t.acted = true, o.fire()
	}
}

// evaluate works out the condition, which is not known if it reads a missing aggregate.
func (o whenOperator) evaluate() (holds, known bool) {
	o.bindLets()
	for _, aggregate := range o.mentioned {
		if aggregate(&o.env).IsMissing() {
			return false, false
		}
	}
	return o.condition(&o.env), true
}

// poke tells the rule that a state which its condition reads has changed for a key.
func (o whenOperator) poke(key string, hash uint32) {
	o.enter(key, hash)
	s := o.sessions.open(key, hash)
	o.session = s.Row
	t, _ := o.catchUp()
	t.untested = true
	o.renew()
	o.leave(s)
}
