package eval

import (
	"cep/compiler/network"
	"cep/internal/cidr"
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

// rows compiles the list of a fixed table's rows.
func (c *Compiler) rows(e *network.Expr) Func {
	if _, ok := c.rowLists[e.Index]; !ok {
		c.rowLists[e.Index] = value.OfList(rowsThatCount(c.program.Tables[e.Index]))
	}
	return constant(c.rowLists[e.Index])
}

// rowsThatCount leaves out each row that a later one of the same key replaces.
func rowsThatCount(t *network.Table) []value.Value {
	keys, latest := make([]string, len(t.Rows)), make(map[string]int, len(t.Rows))
	for i, row := range t.Rows {
		keys[i] = keyOf(t, row)
		latest[keys[i]] = i
	}
	rows := make([]value.Value, 0, len(latest))
	for i, row := range t.Rows {
		if latest[keys[i]] == i {
			rows = append(rows, row)
		}
	}
	return rows
}

func keyOf(t *network.Table, row value.Value) string {
	if t.ByNetwork {
		prefix, _ := cidr.Key(row.Field(t.Key[0]).Str())
		return prefix.String()
	}
	var key []byte
	for _, field := range t.Key {
		key = value.Append(key, row.Field(field))
	}
	return string(key)
}
