package engine

import (
	"fmt"

	"cep/lang/value"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/timer"
)

// Fire is the firing of an attempt.
func (r *rule) Fire(timedOut bool) bool {
	accepted := true
	if timedOut {
		r.bindLets()
		r.actUnlessThrottled(r.otherwise)
	} else if accepted = r.accepts(); accepted {
		r.actUnlessThrottled(r.actions)
	}
	if r.stage.cause.event == nil {
		r.endFiring()
	}
	return accepted
}

// Capped reports that a key has as many attempts as it may, or that they hold as many copies of events.
func (r *rule) Capped(byCopies bool) {
	r.trace(Note{Kind: Capped, Detail: Detail{Copies: byCopies}})
	if byCopies {
		r.fault(fmt.Sprintf("its attempts each keep the events of a repetition, and have %d in all, the most that one key may have; "+
			"it starts no more until some end, and may drop the youngest; "+
			"begin with a step that few events fit, give the repetition a maximum or shorten `within`", sequence.MaxCopies))
		return
	}
	r.fault(fmt.Sprintf("it has %d attempts, the most that one key may have, and starts no more until some end; "+
		"narrow its filters, join on an equality or shorten `within`", r.plan.Cap))
}

// CutShort counts an attempt that `within` has ended before its `deadline`.
func (r *rule) CutShort() { r.stage.shard.router.Counts.CutShort++ }

// fire is the firing of a window or a condition. It reports whether the rule acted.
func (r *rule) fire() bool { return r.accepts() && r.actUnlessThrottled(r.actions) }

// accepts works through `let` and `where`, and reports whether every `where` holds.
func (r *rule) accepts() bool {
	for i, clause := range r.clauses {
		v := clause(&r.env)
		r.env.Lets[i] = v
		if r.Clauses[i].Name == "" && !v.Bool() {
			r.trace(Note{Kind: Refused, Clause: i})
			return false
		}
	}
	return true
}

func (r *rule) bindLets() {
	for i, clause := range r.clauses {
		if r.Clauses[i].Name != "" {
			r.env.Lets[i] = clause(&r.env)
		}
	}
}

func (r *rule) actUnlessThrottled(actions []action) bool {
	if r.Throttle > 0 {
		quietUntil := r.quietUntil.In(r.session)
		if r.env.Now < quietUntil.get() {
			r.trace(Note{Kind: Throttled, Deadline: quietUntil.get()})
			return false
		}
		quietUntil.set(timer.After(r.env.Now, r.Throttle))
	}
	r.act(actions)
	return true
}

func (r *rule) set(a *action) {
	v, to := r.stage.variable(a.State), a.value(&r.env)
	if to.IsMissing() && !v.Type.Optional {
		r.fault(fmt.Sprintf("state %s was left as it was, since its new value is missing", v.Name))
		return
	}
	if v.set(r.key, r.hash, r.env.Now, to) {
		for _, watcher := range r.stage.shard.program.watchers[a.State] {
			whenOperator{rule: r.stage.shard.rule(watcher)}.poke(r.key, r.hash)
		}
	}
}

func (r *rule) reportFault() {
	cause := r.env.Fault
	r.env.Fault = ""
	r.fault(cause)
}

func (r *rule) fault(cause string) {
	st := r.stage
	key := value.CloneAll(r.env.Key)
	st.out.Faults = append(st.out.Faults, Fault{Stamp: st.stamp(stepResult, r.turn, r.emits), Rule: r.index, Key: key, Cause: cause})
}
