package engine

import (
	"fmt"

	"cep/compiler/network"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/timer"
	"cep/runtime/internal/engine/internal/window"
)

// An operator is a rule's trigger: a pattern, a window, a `when` or an `every`. It decides when the rule fires, for the session
// at hand. All else is the rule's: finding that session, its timer, its `with` windows, and the firing itself.
type operator interface {
	// see is given an event that fits some of the rule's sources, or none. If named, a pattern names the event's type.
	see(sources sequence.Set, named bool)
	// wake is called when the time that next gave has come, and perhaps before.
	wake()
	// next returns when the clock may next make the rule fire, and the last instant at which what the operator itself
	// keeps matters.
	next() (due, expires int64)
	// Trigger tells a prior window which events the firing has.
	window.Trigger
}

// noEvents is the Trigger of a `when` or an `every`, which has no events of its own for a prior window to leave out.
type noEvents struct{}

func (noEvents) Serials() (first, last int64) { return 1, 0 }
func (noEvents) Has(int64) bool               { return false }
func (noEvents) Covers(int) bool              { return false }

func (r *rule) newOperator() operator {
	switch {
	case r.When != nil:
		return whenOperator{rule: r}
	case r.Every != nil:
		return &everyOperator{rule: r, ends: r.ends}
	case r.pattern == nil:
		return &windowOperator{r, &r.windows[0]}
	}
	r.matcher = r.pattern.NewMatcher(&r.env, r, r.sessions.heap, r.stage.shard.options.IndexFrom)
	if r.traced {
		r.matcher.Observe = r.traceStep
	}
	return patternOperator{r}
}

// A patternOperator fires for each match of a sequence.
type patternOperator struct{ *rule }

func (o patternOperator) see(sources sequence.Set, named bool) {
	if len(o.windows) > 0 {
		remembered, _ := o.age()
		o.admit(sources, remembered)
	}
	if !named {
		return
	}
	in := sequence.Input{Serial: o.serial, Sources: sources, Horizon: o.horizon()}
	if o.pattern.Instant {
		o.matcher.MatchAtOnce(in)
	} else {
		o.matcher.Offer(o.session, in)
	}
}

// horizon returns the earliest deadline that has not gone by. An event that comes of the clock's firing for a rule with
// a later turn is too late for this rule's deadlines of the same instant.
func (r *rule) horizon() int64 {
	if r.stage.cause.rank > r.plan.ClockRank {
		return r.env.Now + 1
	}
	return r.env.Now
}

func (o patternOperator) wake() {
	o.age()
	if !o.pattern.Instant {
		o.matcher.Wake(o.session)
	}
}

func (o patternOperator) next() (due, expires int64) {
	if o.pattern.Instant {
		return timer.Never, timer.LongAgo
	}
	return o.matcher.Deadlines(o.session)
}

func (o patternOperator) Serials() (first, last int64) { return o.matcher.Serials() }
func (o patternOperator) Has(serial int64) bool        { return o.matcher.Has(serial) }
func (patternOperator) Covers(int) bool                { return false }

// A windowOperator fires as an event enters the window of the rule's first source, or as that window closes.
type windowOperator struct {
	*rule
	trigger *windowPart
}

func (o *windowOperator) window() *window.Window { return o.trigger.in(o.session) }

func (o *windowOperator) see(sources sequence.Set, _ bool) {
	remembered, _ := o.age()
	if sources.Has(0) && o.trigger.Kind == network.Session {
		o.closeSessionIfOver()
	}
	o.admit(sources, remembered)
	if sources.Has(0) && !o.trigger.FiresByClock {
		o.fire()
	}
}

// closeSessionIfOver fires a `session` window that cannot take the event at hand, so that this starts the next.
//
// Its timer closes a session whose gap has passed, so one is overdue here only at the switch of an edit that shortened the gap.
func (o *windowOperator) closeSessionIfOver() {
	w := o.window()
	isOverdue := o.trigger.NextChange(w, o.env.Now) < o.env.Now
	if !isOverdue && !o.trigger.IsFull(w) {
		return
	}
	if !isOverdue {
		o.fault(fmt.Sprintf("its session has had no pause for %d events, the most that one may hold, so it fires now and a new one starts; "+
			"shorten the gap, or use `tumbling`", network.MaxCount))
	}
	o.fire()
	o.trigger.Clear(w)
}

func (o *windowOperator) wake() {
	o.age()
	if !o.trigger.FiresByClock {
		return
	}
	if o.trigger.Closes(o.window(), o.env.Now) {
		o.fire()
	}
	o.trigger.Pass(o.window(), o.env.Now)
}

func (o *windowOperator) next() (due, expires int64) {
	if !o.trigger.FiresByClock {
		return timer.Never, timer.LongAgo
	}
	return o.trigger.NextChange(o.window(), o.env.Now), timer.LongAgo
}

func (o *windowOperator) Serials() (first, last int64) {
	return o.trigger.Serials(o.window(), o.env.Now)
}
func (o *windowOperator) Has(serial int64) bool  { return o.trigger.Has(o.window(), o.env.Now, serial) }
func (o *windowOperator) Covers(source int) bool { return o.windowOf(source).covered }
