package reference

import (
	"net/netip"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/value"
)

// An entryKey is one key of a state or of a table.
type entryKey struct {
	index int
	key   string
}

func entryKeyOf(index int, key []value.Value) entryKey {
	return entryKey{index, string(value.Append(nil, value.OfList(key)))}
}

// A variable is a state that has been set for a key.
type variable struct {
	value   value.Value
	touched int64 // when its ttl began
}

// variable returns nil for a state that has never been set, or whose ttl has passed.
func (w *world) variable(state int, key []value.Value) *variable {
	v := w.variables[entryKeyOf(state, key)]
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
	w.variables[entryKeyOf(state, key)] = &variable{to, w.now}
	if old != nil && same(old.value, to) {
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

// A tableRow is the newest event for a key.
type tableRow struct {
	*Event
	deletes bool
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
			w.testRow(i, e)
			w.putRow(i, e)
		}
	}
}

// testRow works out a row's key and `delete when` for their faults. A table that no rule reads is not filled, and so has none.
func (w *world) testRow(index int, e *Event) {
	table := w.Tables[index]
	key, hasKey := e.pick(table.Key)
	_, fits := rowKey(table, key)
	switch told := w.witness(e.Time, -1, key, true); {
	case !hasKey || !isRead(w.Program, index):
	case !fits:
		told.tell(overflow)
	case table.Delete != nil:
		w.evalOn(e, table.Delete, told)
	}
}

func isRead(p *network.Program, table int) (found bool) {
	for _, r := range p.Rules {
		r.Walk(func(node *network.Expr) { found = found || node.Op == network.OpRow && node.Index == table })
	}
	return found
}

// putRow keeps the newest event for a key, even one that deletes the row: an older one must not bring the row back.
func (w *world) putRow(table int, e *Event) {
	key, hasKey := e.pick(w.Tables[table].Key)
	key, fits := rowKey(w.Tables[table], key)
	if old := w.rows[entryKeyOf(table, key)]; hasKey && fits && (old == nil || !w.isOutdated(e, old.Event)) {
		deletes := w.Tables[table].Delete
		w.rows[entryKeyOf(table, key)] = &tableRow{e, deletes != nil && w.evalOn(e, deletes, nil).Bool()}
	}
}

// isOutdated reports whether an event is older than a row: by time or, if it came late, by `@order`.
func (w *world) isOutdated(e, row *Event) bool {
	if field := w.Types[e.Type].Order; e.Late && e.Time == row.Time && len(field) > 0 {
		return value.Compare(e.Fields[field[0]], row.Fields[field[0]]) < 0
	}
	return e.Time < row.Time
}

func (w *world) row(index int, key []value.Value) value.Value {
	if !w.Tables[index].ByNetwork {
		return w.rowAt(index, key)
	}
	address, err := netip.ParseAddr(strings.TrimSpace(key[0].Str()))
	if err != nil {
		return missing
	}
	// Every network that holds the address is tried, the narrowest first.
	for address, bits := address.Unmap(), address.Unmap().BitLen(); bits >= 0; bits-- {
		prefix := netip.PrefixFrom(address, bits).Masked()
		if row := w.rowAt(index, []value.Value{value.OfString(prefix.String())}); !row.IsMissing() {
			return row
		}
	}
	return missing
}

// rowKey returns the key under which a row is kept, and whether there is one. A network has one spelling, though it may
// be given with the bits of a host, in IPv6's form of IPv4, or as one address.
func rowKey(table *network.Table, key []value.Value) ([]value.Value, bool) {
	if !table.ByNetwork {
		return key, true
	}
	text := strings.TrimSpace(key[0].Str())
	prefix, _ := netip.ParsePrefix(text)
	if address, err := netip.ParseAddr(text); err == nil {
		prefix = netip.PrefixFrom(address, address.BitLen())
	}
	if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	return []value.Value{value.OfString(prefix.Masked().String())}, prefix.IsValid()
}

func (w *world) rowAt(index int, key []value.Value) value.Value {
	table, e := w.Tables[index], w.rows[entryKeyOf(index, key)]
	if e == nil || e.deletes || !table.Fixed && w.now > after(e.Time, table.TTL) {
		return missing
	}
	return e.record()
}
