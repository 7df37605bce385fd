package eval

import (
	"cep/compiler/network"
	"cep/lang/value"
)

// row compiles a look-up in a table. A fixed one is part of the program, so reading it needs no Host.
func (c *Compiler) row(e *network.Expr) Func {
	table, key := e.Index, c.funcs(e.Args)
	find := func(env *Env, parts []value.Value) value.Value { return env.Host.Row(table, parts) }
	if t := c.program.Tables[table]; t.Fixed {
		if c.indexes[table] == nil {
			c.indexes[table] = indexOf(t)
		}
		find = c.indexes[table].find
	}
	return func(env *Env) (row value.Value) {
		base := env.push(key)
		if parts := env.stack[base:]; !anyMissing(parts) {
			row = find(env, parts)
		}
		env.stack = env.stack[:base]
		return row
	}
}

// A tableIndex has the rows of a fixed table by the bytes of their keys.
type tableIndex map[string]value.Value

func indexOf(t *network.Table) tableIndex {
	index := make(tableIndex, len(t.Rows))
	var key []byte
	for _, row := range t.Rows {
		key = key[:0]
		for _, field := range t.Key {
			key = value.Append(key, row.Field(field))
		}
		index[string(key)] = row
	}
	return index
}

func (index tableIndex) find(env *Env, parts []value.Value) value.Value {
	env.tableKey = env.tableKey[:0]
	for _, part := range parts {
		env.tableKey = value.Append(env.tableKey, part)
	}
	return index[string(env.tableKey)]
}
