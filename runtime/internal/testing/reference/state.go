package reference

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

// A place is one key of a state or of a table.
type place struct {
	index int
	key   string
}

func placeOf(index int, key []value.Value) place {
	return place{index, string(value.Append(nil, value.OfList(key)))}
}

// A variable is a state that has been set for a key.
type variable struct {
	value   value.Value
	touched int64 // when its ttl began
}

// variable returns nil for a state that has never been set, or whose ttl has passed.
func (w *world) variable(state int, key []value.Value) *variable {
	v := w.variables[placeOf(state, key)]
	if v == nil || w.now > after(v.touched, w.States[state].TTL) {
		return nil
	}
	return v
}

func (w *world) state(state int, key []value.Value) value.Value {
	if v := w.variable(state, key); v != nil {
		return v.value
	}
	return w.States[state].Initial
}

// set changes a state, and tells the rules that watch it.
func (w *world) set(state int, key []value.Value, to value.Value) {
	old := w.variable(state, key)
	w.variables[placeOf(state, key)] = &variable{to, w.now}
	if old != nil && value.Compare(old.value, to) == 0 {
		return
	}
	for _, r := range w.rules {
		if r.watches(state) {
			s := r.sessionOf(key)
			s.renew()
			s.remembered, s.changed = true, true
		}
	}
}

// renewStates starts the ttl again for every state that the rule reads or sets.
func (s *session) renewStates() {
	for state := range s.world.States {
		if v := s.world.variable(state, s.key); v != nil && s.uses(state) {
			v.touched = s.world.now
		}
	}
}

func (r *rule) uses(state int) bool {
	found := slices.ContainsFunc(r.AllActions(), func(a network.Action) bool { return a.State == state })
	r.Walk(func(e *network.Expr) { found = found || e.Op == network.OpState && e.Index == state })
	return found
}

func (w *world) fillFixedTables() {
	for i, table := range w.Tables {
		for _, row := range table.Rows {
			w.putRow(i, &Event{Type: table.Type, Fields: row.Elems()})
		}
	}
}

func (w *world) updateTables(e *Event) {
	for i, table := range w.Tables {
		if !table.Fixed && table.Type == e.Type {
			w.testDelete(i, e)
			w.putRow(i, e)
		}
	}
}

// testDelete works out `delete when` for its faults. A table that no rule reads is not filled, and so has none.
func (w *world) testDelete(index int, e *Event) {
	isRead := false
	for _, r := range w.rules {
		r.Walk(func(node *network.Expr) { isRead = isRead || node.Op == network.OpRow && node.Index == index })
	}
	table := w.Tables[index]
	if key, ok := e.pick(table.Key); ok && isRead && table.Delete != nil {
		w.evalOn(e, table.Delete, w.witness(e.Time, -1, key, true))
	}
}

// putRow keeps the newest event for a key, even one that deletes the row: an older one must not bring the row back.
func (w *world) putRow(table int, e *Event) {
	key, ok := e.pick(w.Tables[table].Key)
	if old := w.rows[placeOf(table, key)]; ok && (old == nil || old.Time <= e.Time) {
		w.rows[placeOf(table, key)] = e
	}
}

func (w *world) row(index int, key []value.Value) value.Value {
	table, e := w.Tables[index], w.rows[placeOf(index, key)]
	switch {
	case e == nil, !table.Fixed && w.now > after(e.Time, table.TTL):
		return missing
	case table.Delete != nil && w.evalOn(e, table.Delete, nil).Bool():
		return missing
	}
	return e.record()
}
