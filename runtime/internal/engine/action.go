package engine

import (
	"fmt"
	"strings"

	"cep/compiler/eval"
	"cep/compiler/network"
)

// An action is an `emit`, a `set` or an `each`, compiled.
type action struct {
	network.Action
	fields []eval.Func
	value  eval.Func
	each   eval.Test // goes through the items, and reports whether the firing may go on
}

func (r *ruleCode) compileActions(actions []network.Action, c *eval.Compiler) []action {
	compiled := make([]action, len(actions))
	for i, a := range actions {
		compiled[i] = action{Action: a, fields: make([]eval.Func, len(a.Fields))}
		if a.Each != nil {
			compiled[i].each = r.compileEach(a, c)
		}
		if a.Value != nil {
			compiled[i].value = c.Func(a.Value)
		}
		for j, field := range a.Fields {
			if field != nil {
				compiled[i].fields[j] = c.Func(field)
			}
		}
	}
	return compiled
}

func (r *ruleCode) compileEach(a network.Action, c *eval.Compiler) eval.Test {
	r.hasEach = true
	return c.Loop(a.Each, func() eval.Test {
		wanted, body := c.Test(a.Each.Args[1]), r.compileActions(a.Body, c)
		return func(env *eval.Env) bool {
			running := env.Host.(*rule)
			return running.countItem() && (!wanted(env) || running.run(body))
		}
	})
}

func (r *rule) act(actions []action) {
	r.firings++
	r.trace(Note{Kind: Acted})
	r.done, r.stepsCounted = tally{}, r.env.Steps
	if !r.hasEach || r.stage.cause.path == "" {
		r.run(actions)
		return
	}
	earlier := r.cascade.of(&r.stage.cause, r.key)
	r.done = *earlier
	r.run(actions)
	r.countSteps()
	*earlier = r.done
}

// run does some of a firing's actions, and reports whether the limits let it do them all.
func (r *rule) run(actions []action) bool {
	for i := range actions {
		switch a := &actions[i]; {
		case a.each != nil:
			if !a.each(&r.env) {
				return false
			}
		case !r.countAction():
			return false
		case a.Type >= 0:
			r.emit(a)
		default:
			r.set(a)
		}
	}
	return true
}

// A tally is what a firing has done. The compiler cannot bound that of a rule with `each`, so it is counted.
type tally struct {
	actions, items int
	bytes          int   // of the events that it has emitted
	steps          int64 // of its `for`s, and for the weight of operands
}

func (r *rule) countAction() bool {
	if r.done.actions == network.MaxCascade {
		return r.stop("done %d actions", network.MaxCascade)
	}
	r.done.actions++
	return true
}

func (r *rule) countItem() bool {
	r.countSteps()
	r.done.items++
	switch {
	case r.done.items > network.MaxSteps:
		return r.stop("gone through %d items", network.MaxSteps)
	case r.done.steps > network.MaxEachSteps:
		return r.stop("spent %d steps", network.MaxEachSteps)
	case r.done.bytes > network.MaxEachBytes:
		return r.stop("emitted %d MiB", network.MaxEachBytes>>20)
	}
	return true
}

func (r *rule) countSteps() {
	r.done.steps += r.env.Steps - r.stepsCounted
	r.stepsCounted = r.env.Steps
}

// stop reports that a firing has reached a limit, and returns false.
func (r *rule) stop(deed string, limit int) bool {
	r.fault(fmt.Sprintf("it has "+deed+", the most that one firing may lead to, so it stops at item %d of `each`; %s",
		limit, r.done.items, eachCure))
	return false
}

const eachCure = "narrow what `each` goes through, or emit one event that holds a list"

// A cascade gives one tally to all of a key's firings that follow from the same firing of another rule,
// since a chain of rules with `each` would multiply their limits. It has one for each key because a shard
// knows nothing of other shards' keys, and results may not depend on how keys are shared out.
type cascade struct {
	origin  Stamp
	tallies map[string]*tally
}

// of returns the tally of a key that a derived event has reached.
func (c *cascade) of(derived *cause, key string) *tally {
	if origin := (Stamp{derived.time, derived.path}).origin(); origin != c.origin {
		c.origin, c.tallies = Stamp{origin.Time, strings.Clone(origin.Path)}, map[string]*tally{}
	}
	if c.tallies[key] == nil {
		c.tallies[strings.Clone(key)] = new(tally)
	}
	return c.tallies[key]
}
