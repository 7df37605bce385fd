package eval

import (
	"fmt"

	"cep/compiler/network"
	"cep/lang/value"
)

// A meter holds the work of loops to network.MaxSteps, since the compiler cannot know how many items they will have.
//
// One allowance covers an outermost `for` with all that is inside it, or an outermost call of a function that has one.
// It does not cover more of an expression, because the plan may cut a filter into parts that an index skips,
// and the fault must come at the same item however a program runs.
type meter struct {
	limit int64 // that Env.Steps may reach, or 0 outside any `for`
	items int   // visited so far
}

// metered gives f an allowance, unless it runs within another's. Its result is missing if that ran out.
func metered(f Func) Func {
	return func(env *Env) value.Value {
		if env.meter.limit > 0 {
			return f(env)
		}
		env.meter = meter{limit: env.Steps + network.MaxSteps}
		result := f(env)
		if env.Steps > env.meter.limit {
			result = missing
		}
		env.meter = meter{}
		return result
	}
}

// spend counts steps, and reports whether the allowance has room for them. In an `each` there may be none.
func (env *Env) spend(steps int64, spelling string) bool {
	env.Steps += steps
	if env.meter.limit == 0 || env.Steps <= env.meter.limit {
		return true
	}
	if env.Fault == "" {
		env.fail(spelling, fmt.Errorf("overflow: the work passes %d steps at item %d", network.MaxSteps, env.meter.items))
	}
	return false
}

// scanning charges for an aggregate that goes through its collection each time: it lists the events, or reads a variable.
func (c *Compiler) scanning(e *network.Expr, read Func) Func {
	count := c.aggregate(&network.Expr{
		Op: network.OpAggregate, Type: value.Of(value.Int), Name: "count", Index: e.Index,
		Args: []*network.Expr{{Op: network.OpItem, Type: value.Of(value.Record)}},
	})
	cost := int64(c.extent(e.Args[0]).steps)
	return func(env *Env) value.Value {
		if env.meter.limit > 0 && !env.spend(cost*count(env).Int(), e.Name) {
			return missing
		}
		return read(env)
	}
}

// An extent is the size of an expression with its functions written out, and with one item for each `for`.
type extent struct {
	steps int
	loops bool
}

func (c *Compiler) extent(e *network.Expr) extent {
	total := extent{steps: 1, loops: e.Op == network.OpFold}
	include := func(part extent) { total = extent{total.steps + part.steps, total.loops || part.loops} }
	if e.Op == network.OpApply {
		include(c.bodyExtent(e.Index))
	}
	for _, arg := range e.Args {
		include(c.extent(arg))
	}
	return total
}

func (c *Compiler) bodyExtent(function int) extent {
	if _, ok := c.extents[function]; !ok {
		c.extents[function] = c.extent(c.program.Funcs[function].Body)
	}
	return c.extents[function]
}
