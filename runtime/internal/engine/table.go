package engine

import (
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/timer"
)

// tableCode is what all copies of a table share.
type tableCode struct {
	*network.Table
	deletes eval.Test
}

func compileTable(t *network.Table, c *eval.Compiler) *tableCode {
	code := &tableCode{Table: t}
	if t.Delete != nil {
		code.deletes = c.Test(t.Delete)
	}
	return code
}

// rowOf returns what the table holds after an event: that event, or nothing if it deletes its row.
func (t *tableCode) rowOf(event value.Value, env *eval.Env) value.Value {
	if env.This = event; t.deletes != nil && t.deletes(env) {
		return value.Value{}
	}
	return event
}

// A table is one stage's copy of a live table. A row that was deleted stays as a missing value,
// so that an older event which comes late does not bring it back.
type table struct {
	*tableCode
	rows sessions[entry]
	env  eval.Env
	keys keys.Builder
}

func (st *stage) table(index int) *table {
	if st.tables[index] == nil {
		net := st.shard.program.Net
		t := &table{tableCode: st.shard.program.tables[index]}
		t.rows.init(st, entryForm{net.Types[t.Type].Record}, tableRecord, net.TablePrints[index])
		st.tables[index], st.hasEntries = t, true
	}
	return st.tables[index]
}

func (t *table) take(d *delivery) {
	s := t.rows.find(d.key, d.hash)
	if s == nil {
		s = t.rows.add(d.key, d.hash)
	} else if s.State.time > d.event.Time {
		return
	}
	*s.State = entry{t.rowOf(value.OfRecord(d.event.Fields), &t.env).Clone(), d.event.Time}
	t.rows.markChanged(s, timer.After(d.event.Time, t.TTL))
}

func (t *table) row(parts []value.Value, now int64) value.Value {
	t.keys.Reset()
	key := t.keys.Of(parts, keys.All(len(parts)))
	if s := t.rows.find(key, keys.Hash(key)); s != nil && now <= s.Expires {
		return s.State.value
	}
	return value.Value{}
}
