package eval

import (
	"cep/compiler/network"
	"cep/internal/cidr"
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
		find = c.indexes[table]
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

// A tableIndex finds a fixed table's row by the parts of a key, of which none is missing.
type tableIndex = func(env *Env, parts []value.Value) value.Value

func indexOf(t *network.Table) tableIndex {
	if t.ByNetwork {
		return indexByNetwork(t)
	}
	rows := make(map[string]value.Value, len(t.Rows))
	var key []byte
	for _, row := range t.Rows {
		key = key[:0]
		for _, field := range t.Key {
			key = value.Append(key, row.Field(field))
		}
		rows[string(key)] = row
	}
	return func(env *Env, parts []value.Value) value.Value {
		env.tableKey = env.tableKey[:0]
		for _, part := range parts {
			env.tableKey = value.Append(env.tableKey, part)
		}
		return rows[string(env.tableKey)]
	}
}

func indexByNetwork(t *network.Table) tableIndex {
	places := new(cidr.Map[int32])
	for i, row := range t.Rows {
		if prefix, err := cidr.Key(row.Field(t.Key[0]).Str()); err == nil { // which a missing key is not
			places.Put(prefix, int32(i))
		}
	}
	return func(_ *Env, parts []value.Value) value.Value {
		if address, ok := cidr.Address(parts[0].Str()); ok {
			if i, found := places.Narrowest(address); found {
				return t.Rows[i]
			}
		}
		return missing
	}
}
