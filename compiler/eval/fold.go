package eval

import (
	"sync"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/stdlib"
	"cep/stdlib/aggregate"
)

// A gathering is what an OpFold has made of its values so far: a list of them, one of them, or an accumulator.
type gathering struct {
	list        sizedList
	picked      value.Value
	accumulator aggregate.Accumulator
}

// fold compiles an OpFold.
func (c *Compiler) fold(e *network.Expr) Func {
	switch e.Name {
	case "collect":
		return metered(c.collect(e.Args[0]))
	case "first", "last":
		return metered(c.pick(e))
	}
	return metered(c.accumulate(e))
}

// yield compiles an OpFor and those that follow it. Take is given each value, and returns whether more are wanted.
func (c *Compiler) yield(e *network.Expr, take func(*Env, value.Value) bool) Test {
	return c.Loop(e, func() Test { return c.turn(e, take) })
}

// turn compiles what an OpFor does with one item. The result reports whether the loop is to go on.
func (c *Compiler) turn(e *network.Expr, take func(*Env, value.Value) bool) Test {
	condition, body := e.Args[1], e.Args[2]
	cost := 0
	if condition.Op != network.OpConst {
		cost = c.extent(condition).steps
	}
	var inner Test
	if body.Op == network.OpFor {
		cost += 1 + c.extent(body.Args[0]).steps
		inner = c.yield(body, take)
	} else {
		cost += c.extent(body).steps
		compute := c.operand(e, 2)
		inner = func(env *Env) bool {
			v := compute(env)
			if v.IsMissing() {
				return true
			}
			return take(env, v)
		}
	}
	holds, spelling := c.Test(condition), "for "+e.Name
	return func(env *Env) bool {
		env.meter.items++
		if !env.spend(int64(cost), spelling) {
			return false
		}
		if !holds(env) {
			return true
		}
		return inner(env)
	}
}

// gather runs a compiled OpFor, which adds to what it is given.
func (env *Env) gather(values Test, into gathering) gathering {
	outer := env.gathering
	env.gathering = into
	values(env)
	into, env.gathering = env.gathering, outer
	return into
}

func (c *Compiler) collect(loop *network.Expr) Func {
	values := c.yield(loop, func(env *Env, v value.Value) bool { return env.gathering.list.add(v) })
	return func(env *Env) value.Value {
		list := env.gather(values, gathering{}).list
		if list.tooLarge() {
			return env.fail("[… for …]", stdlib.ErrTooLarge)
		}
		return value.OfList(list.elems)
	}
}

func (c *Compiler) pick(e *network.Expr) Func {
	goesOn := e.Name == "last"
	values := c.yield(e.Args[0], func(env *Env, v value.Value) bool {
		env.gathering.picked = v
		return goesOn
	})
	return func(env *Env) value.Value { return env.gather(values, gathering{}).picked }
}

func (c *Compiler) accumulate(e *network.Expr) Func {
	name, typ, rank := e.Name, e.Args[0].Type, 0.0
	if e.Ranks() {
		typ, rank = e.Args[0].Yielded().Args[0].Type, float64(e.Args[1].Value.Int())
	} else if len(e.Args) > 1 {
		rank = e.Args[1].Value.Float()
	}
	idle := &sync.Pool{New: func() any { return aggregate.New(name, typ, rank) }}
	stopsEarly, stopsAt := name == "any" || name == "all", name == "any" // `any` at a true value, and `all` at a false one
	values := c.yield(e.Args[0], func(env *Env, v value.Value) bool {
		env.gathering.accumulator.Add(v)
		return !stopsEarly || v.Bool() != stopsAt
	})
	return func(env *Env) value.Value {
		accumulator := idle.Get().(aggregate.Accumulator)
		env.gather(values, gathering{accumulator: accumulator})
		result, err := accumulator.Result()
		accumulator.Reset()
		idle.Put(accumulator)
		if err != nil {
			return env.fail(name, err)
		}
		return result
	}
}
