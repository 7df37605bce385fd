package engine

import (
	"unsafe"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/timer"
)

// An entry is a value as of some time: a state variable's, or a table's row.
type entry struct {
	value value.Value
	time  int64
}

// entryForm is the form of entries of one type.
type entryForm struct{ typ *value.Type }

func (entryForm) Blank() *entry      { return new(entry) }
func (entryForm) Reset(e *entry)     { *e = entry{} }
func (entryForm) Saved(*entry)       {}
func (entryForm) Bytes(e *entry) int { return int(unsafe.Sizeof(*e)) + e.value.Size() }

func (entryForm) Write(out *wire.Writer, e *entry, _ bool) {
	out.Int(e.time)
	out.Value(e.value)
}

func (f entryForm) Read(in *wire.Reader, _ string, e *entry) {
	e.time, e.value = in.Int(), in.Typed(f.typ).Clone()
}

// A variable is one state on one shard.
type variable struct {
	*network.State
	entries sessions[entry]
}

// variable returns a state of this stage's rules.
func (st *stage) variable(index int) *variable {
	shard := st.shard
	if shard.variables[index] == nil {
		v := &variable{State: shard.program.Net.States[index]}
		v.entries.init(st, entryForm{v.Type}, stateRecord, shard.program.Net.StatePrints[index])
		shard.variables[index], st.hasEntries = v, true
	}
	return shard.variables[index]
}

func (v *variable) get(key string, hash uint64, now int64) value.Value {
	if s := v.entries.find(key, hash); s != nil && now <= s.Expires {
		return s.State.value
	}
	return v.Initial
}

// set reports whether the value is new: different, or set for the first time.
func (v *variable) set(key string, hash uint64, now int64, to value.Value) bool {
	s := v.entries.find(key, hash)
	changed := s == nil || now > s.Expires || value.Compare(s.State.value, to) != 0
	if s == nil {
		s = v.entries.add(key, hash)
	}
	if s.State.time = now; changed {
		s.State.value = to.Clone()
	}
	v.entries.markChanged(s, timer.After(now, v.TTL))
	return changed
}

// renew makes a key's ttl run from now, unless it has run out.
func (v *variable) renew(key string, hash uint64, now int64) {
	if v.TTL == network.Forever {
		return
	}
	if s := v.entries.find(key, hash); s != nil && now <= s.Expires {
		v.entries.markChanged(s, timer.After(now, v.TTL))
	}
}
