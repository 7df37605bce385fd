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
	for _, row := range t.Rows {
		rows[keyOf(t, row)] = row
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

// keyOf returns a text that is the same for two rows of a table exactly if their keys are.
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
