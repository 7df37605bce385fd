package eval

import (
	"cep/compiler/network"
	"cep/internal/loose"
	"cep/lang/value"
)

// Loop compiles the going through of an OpFor, and leaves its condition and value to compileTurn. The result binds
// the variables to each item and takes a turn, until one returns false. It reports whether it came to the end.
func (c *Compiler) Loop(e *network.Expr, compileTurn func() Test) Test {
	over, isJSON := c.operand(e, 0), e.Args[0].Type.Kind == value.JSON
	defer c.looping(true)()
	turn := compileTurn()
	visit := throughElems
	switch {
	case isJSON && e.Index == 1:
		visit = throughItems
	case isJSON:
		visit = throughMembers
	}
	names := e.Index
	return func(env *Env) bool {
		items, base := over(env), len(env.vars)
		for range names {
			env.vars = append(env.vars, missing)
		}
		ended := visit(items, base, env, turn)
		env.vars = env.vars[:base]
		if base == 0 {
			clear(env.memos)
		}
		return ended
	}
}

// The functions below go through one sort of value each. Their variables are those of env.vars from base on.

func throughElems(listOrMap value.Value, base int, env *Env, turn Test) bool {
	names := len(env.vars) - base
	for elems := listOrMap.Elems(); len(elems) > 0; elems = elems[names:] {
		copy(env.vars[base:], elems)
		if !turn(env) {
			return false
		}
	}
	return true
}

func throughItems(json value.Value, base int, env *Env, turn Test) bool {
	for item := range loose.Items(json.Str()) {
		env.vars[base] = value.OfJSON(item)
		if !turn(env) {
			return false
		}
	}
	return true
}

func throughMembers(json value.Value, base int, env *Env, turn Test) bool {
	for name, member := range loose.Members(json.Str()) {
		env.vars[base], env.vars[base+1] = value.OfString(name), value.OfJSON(member)
		if !turn(env) {
			return false
		}
	}
	return true
}
