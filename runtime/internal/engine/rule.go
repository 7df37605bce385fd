package engine

import (
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/timer"
	"cep/runtime/internal/engine/internal/window"
)

// A rule is one rule as it runs on one shard. It works on one session at a time. No rule can feed itself,
// so what it emits may run while that session is still open.
type rule struct {
	ruleCode  // a copy, which spares every use of it a pointer
	stage     *stage
	operator  operator
	matcher   *sequence.Matcher // if it has a pattern
	sessions  sessions
	windows   []windowPart    // of one key
	common    *common         // if it has windows on replicated channels
	readers   []window.Reader // one for each aggregate
	variables []*variable     // the states that it uses
	byClock   bool            // its sessions may wait for the clock
	traced    bool
	firings   int64
	cascade   cascade

	// The session at hand.
	env     eval.Env
	scratch row.Scratch
	session row.Row
	key     string
	hash    uint32
	serial  int64 // of the event that it saw last
	turn    int   // with emits, it tells apart the stamps of one cause
	emits   int

	// The firing at hand.
	done         tally
	stepsCounted int64 // what env.Steps was when done last took them

	askedParts map[*network.Expr]eval.Func // those that [Note.Value] has compiled
}

func newRule(shard *Shard, index int) *rule {
	code := shard.program.rules[index]
	st := shard.stages[code.plan.Stage]
	r := &rule{ruleCode: *code, stage: st, traced: shard.options.Trace != nil}
	r.byClock = code.HasClockFirings() || r.traced
	r.env = eval.Env{Host: r, Events: make([]value.Value, len(code.Sources)), Lets: make([]value.Value, len(code.clauses))}
	r.sessions.init(st, code.owner(ruleRecord))
	r.windows = r.windowParts(code.keyed, r.sessions.heap)
	r.operator = r.newOperator()
	r.sessions.form, r.sessions.rule = r.form(), r
	if len(code.shared) > 0 {
		r.common = r.newCommon()
	}
	for _, a := range code.aggregates {
		reader := window.Reader{Aggregate: a, Env: &r.env, Trigger: r.operator, IndexFrom: shard.options.IndexFrom}
		if w := r.windowOf(a.Source); w != nil {
			reader.Part = w.Part
		}
		r.readers = append(r.readers, reader)
	}
	for _, i := range code.plan.States {
		r.variables = append(r.variables, st.variable(i))
	}
	return r
}

// enter turns the rule to a key, at the time of the stage's present cause.
func (r *rule) enter(key string, hash uint32) {
	r.key, r.hash, r.emits = key, hash, 0
	r.env.Now, r.env.Started = r.stage.cause.time, r.stage.shard.started[r.index]
	if r.keyIsText {
		r.env.Key = append(r.env.Key[:0], value.OfString(key))
	} else {
		r.env.Key, _ = keys.Parts(r.env.Key[:0], key, r.Key)
	}
	r.scratch.Reset()
}

// deliver lets the rule see an event: first its windows, and then its trigger.
func (r *rule) deliver(d *delivery) {
	r.enter(d.key, d.hash)
	r.turn, r.env.This = int(d.turn), value.OfRecord(d.event.Fields)
	if d.Everywhere {
		r.fillCommon(d.sources)
	} else {
		sources := r.admitting(d.sources)
		for _, v := range r.variables {
			v.renew(d.key, d.hash, r.env.Now)
		}
		r.see(sources, d.named)
	}
	if r.env.Fault != "" {
		r.reportFault()
	}
}

// admitting returns those of some sources whose tests on entry the event passes.
func (r *rule) admitting(sources sequence.Set) sequence.Set {
	for set := sources & r.tested; set != 0; set = set.Rest() {
		if !kept.Passes(r.entry[set.First()], &r.env) {
			sources &^= sequence.SetOf(set.First())
			if r.traced {
				r.tell(Note{Kind: Unfit, Source: set.First()})
			}
		}
	}
	return sources
}

func (r *rule) see(sources sequence.Set, named bool) {
	if r.stateless {
		r.matcher.MatchAtOnce(sequence.Input{Sources: sources})
		return
	}
	s, found := r.sessions.find(r.key, r.hash)
	if !found {
		if sources&r.opens == 0 && r.Every == nil {
			return
		}
		s = r.sessions.add(r.key, r.hash)
	}
	r.session = s.Row
	r.numberEvent()
	r.operator.see(sources, named)
	r.leave(s)
}

// wake lets the clock reach a session whose timer is due.
func (r *rule) wake(s session, now int64) {
	r.stage.cause = cause{time: now, rank: r.plan.ClockRank, key: s.key()}
	r.enter(s.key(), s.Hash)
	if s.is(flagSpilled) {
		r.sessions.load(s)
	}
	r.turn, r.session = 0, s.Row
	r.operator.wake()
	r.endFiring()
	r.leave(s)
}

// endFiring runs what a firing of the clock has emitted, which all comes before the next firing.
func (r *rule) endFiring() {
	st := r.stage
	if r.env.Fault != "" {
		r.reportFault()
	}
	if len(st.emitted) > 0 {
		st.follow(0)
	}
	st.cause.firing++
}

// leave sets the timer of the session at hand, or removes the session if nothing in it matters any more.
func (r *rule) leave(s session) {
	due, expires := r.outlook()
	if r.byClock && due < r.env.Now { // an edit has left it overdue, and it fires at this instant, which is the switch
		due, expires = r.env.Now, max(expires, r.env.Now)
	}
	switch {
	case expires < r.env.Now:
		r.sessions.remove(s)
	case r.byClock:
		r.sessions.markChanged(s, due, expires)
	default:
		r.sessions.markKept(s, expires)
	}
}

// outlook returns when the clock may next make the rule fire for the session at hand, and until when that matters.
func (r *rule) outlook() (due, expires int64) {
	due, expires = r.operator.next()
	if r.Throttle > 0 {
		expires = max(expires, r.quietUntil.In(r.session).get())
	}
	for i := range r.windows {
		w := &r.windows[i]
		last := w.Expires(w.in(r.session))
		if w.Kind == network.Last {
			last = min(last, r.forgets())
		}
		expires = max(expires, last)
	}
	return due, expires
}

// forgets returns the last instant at which the key at hand is within the rule's ttl.
func (r *rule) forgets() int64 {
	if r.TTL == network.Forever {
		return timer.Never
	}
	return timer.After(r.lastEvent.In(r.session).get(), r.TTL)
}

// renew makes the ttl of the key at hand run from now.
func (r *rule) renew() {
	if r.TTL != network.Forever {
		r.lastEvent.In(r.session).set(r.env.Now)
	}
}

// age brings the windows of the session at hand up to the present. It reports whether the key is still within the
// rule's ttl, and whether a window has slid past an event.
func (r *rule) age() (remembered, slid bool) {
	remembered = r.env.Now <= r.forgets()
	for i := range r.windows {
		w := &r.windows[i]
		if w.Slide(w.in(r.session), r.env.Now) {
			slid = true
		}
		if !remembered && w.Kind == network.Last {
			w.Clear(w.in(r.session))
		}
	}
	return remembered, slid
}

// admit lets the event into the windows of the session at hand that it fits, and reports whether there were any.
// An event that fits none does not revive a key that is forgotten.
func (r *rule) admit(sources sequence.Set, remembered bool) (gained bool) {
	gained = r.fill(r.session, r.windows, sources, r.serial)
	if remembered || gained {
		r.renew()
	}
	return gained
}

func (r *rule) fill(s row.Row, windows []windowPart, sources sequence.Set, serial int64) (gained bool) {
	for i := range windows {
		if w := &windows[i]; sources.Has(w.source) {
			w.Add(w.in(s), &r.env, serial)
			if r.traced {
				r.tell(Note{Kind: Entered, Source: w.source})
			}
			gained = true
		}
	}
	return gained
}
