package eval

import (
	"fmt"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/stdlib"
)

// A Compiler makes closures for the expressions of one program.
type Compiler struct {
	// Aggregate numbers an aggregate for [Host.Aggregate]. It may use the Compiler for the aggregate's argument.
	Aggregate func(*network.Expr) int

	program *network.Program
	library *stdlib.Library
	bodies  map[bodyUse]Func   // of the program's functions
	indexes map[int]tableIndex // of its fixed tables
	err     error

	extents  map[int]extent      // of the functions' bodies
	rowLists map[int]value.Value // of the fixed tables
	inLoop   bool                // what is being compiled runs for each item of a `for` or an `each`
}

// NewCompiler returns a compiler for expressions that the checker made, or that passed the program's validation.
func NewCompiler(p *network.Program, lib *stdlib.Library) *Compiler {
	return &Compiler{
		program: p, library: lib, bodies: map[bodyUse]Func{}, indexes: map[int]tableIndex{},
		extents: map[int]extent{}, rowLists: map[int]value.Value{},
	}
}

// Err returns the first reason why an expression could not be compiled, such as a call of a function that
// this library lacks. That expression's closure gives a missing value.
func (c *Compiler) Err() error { return c.err }

func (c *Compiler) refuse(format string, args ...any) Func {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
	return constant(missing)
}

func constant(v value.Value) Func { return func(*Env) value.Value { return v } }

func (c *Compiler) funcs(exprs []*network.Expr) []Func {
	funcs := make([]Func, len(exprs))
	for i, e := range exprs {
		funcs[i] = c.Func(e)
	}
	return funcs
}

// Func compiles an expression.
func (c *Compiler) Func(e *network.Expr) Func {
	if f := leaf(e); f != nil {
		return f
	}
	switch e.Op {
	case network.OpAggregate:
		return c.aggregate(e)
	case network.OpRow:
		if len(e.Args) == 0 {
			return c.rows(e)
		}
		return c.row(e)
	case network.OpCall:
		if c.isJSONLength(e) {
			return c.jsonLength(e)
		}
		return c.call(e)
	case network.OpApply:
		if c.bodyExtent(e.Index).loops {
			return metered(c.apply(e))
		}
		return c.apply(e)
	case network.OpFold:
		return c.fold(e)
	case network.OpWhole:
		return c.whole(e)
	case network.OpOrder:
		return c.order(e)
	case network.OpField:
		return c.field(e)
	case network.OpIndex:
		return c.index(e)
	case network.OpList:
		return c.compound(e, value.OfList, "[…]")
	case network.OpRecord:
		return c.compound(e, value.OfRecord, "{…}")
	case network.OpText:
		return c.text(e)
	case network.OpWiden:
		return c.widen(e)
	case network.OpIf:
		return c.choice(e)
	case network.OpCoalesce:
		return c.coalesce(e)
	case network.OpAdd, network.OpSubtract, network.OpMultiply, network.OpDivide, network.OpRemainder:
		return c.arithmetic(e)
	case network.OpNegate:
		return c.negate(e)
	}
	if test := c.condition(e); test != nil {
		return func(env *Env) value.Value { return value.OfBool(test(env)) }
	}
	return c.refuse("unknown operator %d", e.Op)
}

// leaf compiles an expression that only reads something, and returns nil for any other.
func leaf(e *network.Expr) Func {
	i := e.Index
	switch e.Op {
	case network.OpConst:
		return constant(e.Value)
	case network.OpThis:
		return func(env *Env) value.Value { return env.This }
	case network.OpItem:
		return func(env *Env) value.Value { return env.Item }
	case network.OpPrev:
		return func(env *Env) value.Value {
			if env.PrevType != i {
				return missing
			}
			return env.Prev
		}
	case network.OpEvent:
		return func(env *Env) value.Value { return env.Events[i] }
	case network.OpKey:
		return func(env *Env) value.Value { return env.Key[i] }
	case network.OpLet:
		return func(env *Env) value.Value { return env.Lets[i] }
	case network.OpParam:
		return func(env *Env) value.Value { return env.stack[env.frame+i] }
	case network.OpVar:
		return func(env *Env) value.Value { return env.vars[len(env.vars)-1-i] }
	case network.OpState:
		return func(env *Env) value.Value { return env.Host.State(i) }
	case network.OpNow:
		return func(env *Env) value.Value { return value.OfTime(env.Now) }
	case network.OpStarted:
		return func(env *Env) value.Value { return value.OfTime(env.Started) }
	}
	return nil
}

func (c *Compiler) aggregate(e *network.Expr) Func {
	if c.Aggregate == nil {
		return c.refuse("the aggregate %s is outside a rule", e.Name)
	}
	defer c.looping(false)() // how often its argument is worked out depends on how the collection is kept
	n := c.Aggregate(e)
	read := func(env *Env) value.Value { return env.Host.Aggregate(n) }
	if e.ListsEvents() || e.HasFreeVar() {
		return c.scanning(e, read)
	}
	return read
}

func (c *Compiler) choice(e *network.Expr) Func {
	condition, then, otherwise := c.Test(e.Args[0]), c.Func(e.Args[1]), c.Func(e.Args[2])
	return func(env *Env) value.Value {
		if condition(env) {
			return then(env)
		}
		return otherwise(env)
	}
}

func (c *Compiler) coalesce(e *network.Expr) Func {
	first, fallback := c.Func(e.Args[0]), c.Func(e.Args[1])
	return func(env *Env) value.Value {
		if v := first(env); !v.IsMissing() {
			return v
		}
		return fallback(env)
	}
}
