package eval

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

// Test compiles an expression of type bool.
func (c *Compiler) Test(e *network.Expr) Test {
	if test := c.condition(e); test != nil {
		return test
	}
	if i, ok := fieldOfThis(e); ok {
		return func(env *Env) bool { return env.This.Field(i).Bool() }
	}
	f := c.Func(e)
	return func(env *Env) bool { return f(env).Bool() }
}

func fieldOfThis(e *network.Expr) (int, bool) {
	return e.Index, isFieldOfThis(e)
}

// condition compiles the operators whose result is never missing but true or false, and returns nil for others.
func (c *Compiler) condition(e *network.Expr) Test {
	switch e.Op {
	case network.OpAnd:
		left, right := c.Test(e.Args[0]), c.Test(e.Args[1])
		return func(env *Env) bool { return left(env) && right(env) }
	case network.OpOr:
		left, right := c.Test(e.Args[0]), c.Test(e.Args[1])
		return func(env *Env) bool { return left(env) || right(env) }
	case network.OpNot:
		if i, ok := fieldOfThis(e.Args[0]); ok {
			return func(env *Env) bool { return !env.This.Field(i).Bool() }
		}
		operand := c.Test(e.Args[0])
		return func(env *Env) bool { return !operand(env) }
	case network.OpIsMissing:
		operand := c.Func(e.Args[0])
		return func(env *Env) bool { return operand(env).IsMissing() }
	case network.OpIn:
		return c.membership(e)
	case network.OpEqual, network.OpLess, network.OpLessEqual, network.OpGreater, network.OpGreaterEqual:
		return c.comparison(e)
	}
	return nil
}

func (c *Compiler) membership(e *network.Expr) Test {
	item, container := e.Args[0], e.Args[1]
	sought := c.operand(e, 0)
	if members, ok := constantList(container); ok {
		return inSet(sought, item.Type.Kind, members)
	}
	within := c.operand(e, 1)
	if container.Type.Kind == value.Map {
		return func(env *Env) bool {
			key := sought(env)
			_, found := within(env).Lookup(key.Str())
			return found && !key.IsMissing()
		}
	}
	return func(env *Env) bool {
		v := sought(env)
		return env.listed(container, within(env).Elems(), v)
	}
}

func constantList(e *network.Expr) ([]value.Value, bool) {
	switch {
	case e.Op == network.OpList:
		return constants(e.Args)
	case e.Op == network.OpConst && e.Type.Kind == value.List:
		return slices.Clone(e.Value.Elems()), true
	}
	return nil, false
}

// inSet tests for one of some constants, at a cost that hardly grows with their number.
func inSet(sought Func, kind value.Kind, members []value.Value) Test {
	members = slices.DeleteFunc(members, value.Value.IsMissing)
	switch kind {
	case value.String:
		return inHashSet(sought, members, value.Value.Str)
	case value.Bool, value.Int, value.Float, value.Time, value.Duration:
		return inHashSet(sought, members, value.Value.Int) // equal floats have equal bits: there is no NaN or -0
	}
	slices.SortFunc(members, value.Compare)
	return func(env *Env) bool {
		_, found := slices.BinarySearchFunc(members, sought(env), value.Compare)
		return found
	}
}

func inHashSet[K comparable](sought Func, members []value.Value, key func(value.Value) K) Test {
	set := make(map[K]bool, len(members))
	for _, member := range members {
		set[key(member)] = true
	}
	return func(env *Env) bool {
		v := sought(env)
		return !v.IsMissing() && set[key(v)]
	}
}
