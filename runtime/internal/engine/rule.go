package engine

import (
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/timer"
	"cep/runtime/internal/engine/internal/window"
)

// A rule is one rule as it runs on one shard. It works on one session at a time. No rule can feed itself,
// so what it emits may run while that session is still open.
type rule struct {
	*ruleCode
	stage       *stage
	sessions    sessions[session]
	common      sessions[session] // one session, with no key, for the windows on replicated channels
	commonEvent int64             // the number of the last event that went there
	matcher     *sequence.Matcher
	readers     []window.Reader // one for each aggregate
	variables   []*variable     // the states that it uses

	timers    timer.Queue[*keys.Session[session]]
	byClock   bool  // its sessions need timers
	scheduled int64 // when the stage's agenda has it
	due       []*keys.Session[session]
	waiting   int
	firings   int64
	cascade   cascade

	// The session at hand.
	env   eval.Env
	state *session
	key   string
	hash  uint64
	turn  int // with emits, it tells apart the stamps of one cause
	emits int

	// The firing at hand.
	done         tally
	stepsCounted int64 // what env.Steps was when done last took them
}

func newRule(shard *Shard, index int) *rule {
	code := shard.program.rules[index]
	st := shard.stages[code.plan.Stage]
	r := &rule{ruleCode: code, stage: st, scheduled: timer.Never, byClock: code.HasClockFirings() || shard.options.Trace != nil}
	r.env = eval.Env{Host: r, Events: make([]value.Value, len(code.Sources)), Lets: make([]value.Value, len(code.clauses))}
	var trigger window.Trigger = windowTrigger{r}
	if code.pattern != nil {
		r.matcher = &sequence.Matcher{Pattern: code.pattern, Env: &r.env, Host: r, IndexFrom: shard.options.IndexFrom}
		if shard.options.Trace != nil {
			r.matcher.Observe = r.traceStep
		}
		trigger = sequenceTrigger{r.matcher}
	}
	for _, a := range code.aggregates {
		reader := window.Reader{Aggregate: a, Env: &r.env, Trigger: trigger, IndexFrom: shard.options.IndexFrom}
		if w := code.window(a.Source); w != nil {
			reader.Spec = w.Spec
		}
		r.readers = append(r.readers, reader)
	}
	for _, i := range code.plan.States {
		r.variables = append(r.variables, st.variable(i))
	}
	r.sessions.init(st, &sessionForm{r, code.windows, r.hasAttempts()}, ruleRecord, code.plan.Fingerprint)
	if len(code.shared) > 0 {
		r.common.init(st, &sessionForm{r, code.shared, false}, commonRecord, code.plan.Fingerprint)
	}
	return r
}

func (r *ruleCode) hasAttempts() bool { return r.pattern != nil && !r.pattern.Instant }

// enter turns the rule to a key, at the time of the stage's present cause.
func (r *rule) enter(key string, hash uint64) {
	r.key, r.hash, r.emits = key, hash, 0
	r.env.Now, r.env.Started = r.stage.cause.time, r.stage.shard.started[r.index]
	r.env.Key, _ = keys.Parts(r.env.Key[:0], key, r.Key)
}

// deliver lets the rule see an event: first its windows, and then its trigger.
func (r *rule) deliver(d *delivery) {
	r.enter(d.key, d.hash)
	r.turn, r.env.This = int(d.turn), value.OfRecord(d.event.Fields)
	if d.shared {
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
		}
	}
	return sources
}

func (r *rule) see(sources sequence.Set, named bool) {
	if r.stateless {
		r.matcher.Offer(nil, sequence.Input{Sources: sources})
		return
	}
	s := r.sessions.find(r.key, r.hash)
	if s == nil {
		if sources&r.opens == 0 {
			return
		}
		s = r.sessions.add(r.key, r.hash)
	}
	state := s.State
	r.state = state
	remembered := r.age(state)
	if r.onSession && sources.Has(0) && state.windows[0].Len() >= network.MaxCount {
		r.closeFullSession(state)
	}
	state.serial = r.nextSerial(state)
	gained := r.fill(state, r.windows, sources)
	if remembered || gained {
		state.lastEvent = r.env.Now
	}
	switch {
	case r.When != nil:
		state.untested = state.untested || gained
	case r.pattern == nil:
		if sources.Has(0) && !r.windows[0].FiresByClock {
			r.fire()
		}
	case named:
		r.matcher.Offer(state.attempts, sequence.Input{Serial: state.serial, Sources: sources, Horizon: r.horizon()})
	}
	r.leave(s)
}

// horizon returns the earliest deadline that has not gone by. One at this instant has if the rule has had its turn.
func (r *rule) horizon() int64 {
	if r.stage.cause.rank > r.plan.ClockRank {
		return r.env.Now + 1
	}
	return r.env.Now
}

// age brings a session up to the present, and reports whether it is still within the rule's ttl.
func (r *rule) age(state *session) bool {
	remembered := r.env.Now <= timer.After(state.lastEvent, r.TTL)
	if !remembered {
		state.truth = truth{}
	}
	for i := range r.windows {
		spec, w := r.windows[i].Spec, &state.windows[i]
		if spec.Slide(w, r.env.Now) && remembered && r.When != nil {
			state.untested = true
		}
		if !remembered && spec.Kind == network.Last {
			spec.Clear(w)
		}
	}
	return remembered
}

// fill lets the event into the windows of the given sources, and reports whether there were any.
func (r *rule) fill(state *session, windows []windowCode, sources sequence.Set) (gained bool) {
	for i := range windows {
		if w := &windows[i]; sources.Has(w.source) {
			w.Add(&state.windows[i], &r.env, state.serial)
			r.trace(Note{Kind: Entered, Source: w.source})
			gained = true
		}
	}
	return gained
}

// leave arms the timer of the session at hand, or removes the session if nothing in it matters any more.
func (r *rule) leave(s *keys.Session[session]) {
	expires := r.expires(s.State)
	if expires < r.env.Now {
		r.disarm(s)
		r.sessions.remove(s)
		return
	}
	if r.byClock {
		r.arm(s, r.nextDue(s.State))
	}
	r.sessions.markChanged(s, expires)
}

// expires returns the last instant at which a session differs from a blank one.
func (r *rule) expires(state *session) int64 {
	expires, forgotten := state.quietUntil, timer.After(state.lastEvent, r.TTL)
	if state.attempts != nil {
		expires = max(expires, state.attempts.Expires())
	}
	for i := range r.windows {
		spec := r.windows[i].Spec
		last := spec.Expires(&state.windows[i])
		if spec.Kind == network.Last {
			last = min(last, forgotten)
		}
		expires = max(expires, last)
	}
	if state.holds || state.untested {
		expires = max(expires, forgotten)
	}
	return expires
}
