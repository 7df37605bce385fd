package recall

import (
	"fmt"
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/row"
)

// Events makes events of an edited type out of rows that were stored for the earlier one.
// A field comes from a column, from the row's time or from the session's key. Any other is missing.
type Events struct {
	program   *network.Program // the earlier one
	old, next *network.EventType
	origins   []origin // for each field of the old type
	needed    []need
}

// An origin is where a field's value can be had. The zero origin is nowhere.
type origin struct {
	column  *row.Column
	packed  int  // from 1, its place among the values whose bytes the column holds
	keyPart int  // from 1
	isTime  bool // it is the row's
	merged  bool // it went into a stored value, and cannot be got back out
}

func (o origin) exists() bool { return o.column != nil || o.keyPart > 0 || o.isTime }

type need struct {
	field   int // of the new type
	from    *origin
	convert Converter
}

// NewEvents returns the Events of rows that hold nothing but their time. The key is the old type's fields that gave theirs.
func NewEvents(p *network.Program, old, next *network.EventType, key []int) *Events {
	e := &Events{program: p, old: old, next: next, origins: make([]origin, len(old.Fields))}
	if old.Time >= 0 {
		e.origins[old.Time].isTime = true
	}
	for part, field := range key {
		e.origins[field].keyPart = part + 1
	}
	return e
}

// Stored says that the rows have a field of the old type in a column.
func (e *Events) Stored(field int, c *row.Column) {
	e.origins[field].column, e.origins[field].packed = c, 0
}

// Projected says that the rows have some fields of the old type, as far as a projection has columns for them.
func (e *Events) Projected(fields []int, p *row.Projection) {
	for field, column := range p.Columns() {
		if slices.Contains(fields, field) {
			e.Stored(field, column)
		}
	}
}

// Packed says that a column has the bytes of some values one after another, or none if any of them is missing.
// Each is a field of the old type, or else -1. They can be had only if it is clear which one was missing.
func (e *Events) Packed(fields []int, c *row.Column) {
	mayLack := func(field int) bool { return field < 0 || e.old.Record.Fields[field].Type.Optional }
	if len(fields) > 1 && slices.ContainsFunc(fields, mayLack) {
		return
	}
	for i, field := range fields {
		if field >= 0 && e.old.Record.Fields[field].Type.Kind.IsScalar() {
			e.origins[field].column, e.origins[field].packed = c, i+1
		}
	}
}

// Merged says that some fields of the old type went into something that the rows hold, such as a sum.
func (e *Events) Merged(fields ...int) {
	for _, field := range fields {
		e.origins[field].merged = true
	}
}

// Need asks for some fields of the new type. An optional one that the rows know nothing of is missing in every event.
func (e *Events) Need(fields ...int) error {
	for _, field := range fields {
		if err := e.need(field); err != nil {
			return err
		}
	}
	return nil
}

func (e *Events) need(field int) error {
	wanted := e.next.Record.Fields[field]
	old := e.old.Record.FieldIndex(wanted.Name)
	if field == e.next.Time && (old < 0 || !e.origins[old].exists()) {
		old = e.old.Time
	}
	if old >= 0 && e.origins[old].isTime && e.origins[old].column == nil && e.isEmittedWithOtherTime() {
		e.origins[old].isTime = false
	}
	switch {
	case slices.ContainsFunc(e.needed, func(n need) bool { return n.field == field }):
		return nil
	case old >= 0 && e.origins[old].exists():
		stored := e.old.Record.Fields[old].Type
		convert, ok := Conversion(stored, wanted.Type)
		if !ok {
			return TypeChange(e.next.Name+"."+wanted.Name, stored, wanted.Type)
		}
		e.needed = append(e.needed, need{field, &e.origins[old], convert})
	case old >= 0 && e.origins[old].merged:
		return fmt.Errorf("it stored only what it worked out from %s.%s, and now needs the field itself", e.next.Name, wanted.Name)
	case !wanted.Type.Optional:
		return fmt.Errorf("it now reads %s.%s, which is required and was not stored", e.next.Name, wanted.Name)
	}
	return nil
}

// isEmittedWithOtherTime reports whether the time field of an event may differ from the time of its row.
// An emitted event happens when its rule fires, whatever that gives the field.
func (e *Events) isEmittedWithOtherTime() bool {
	givesOther := func(a network.Action) bool {
		return a.Type >= 0 && e.program.Types[a.Type] == e.old && (a.Fields[e.old.Time] == nil || a.Fields[e.old.Time].Op != network.OpNow)
	}
	return slices.ContainsFunc(e.program.Rules, func(r *network.Rule) bool { return slices.ContainsFunc(r.AllActions(), givesOther) })
}

// TypeChange returns the error for something whose stored values do not fit its new type.
func TypeChange(name string, from, to *value.Type) error {
	if from.String() == to.String() {
		return fmt.Errorf("the fields of %s, the type of %s, have changed", to.WithOptional(false), name)
	}
	return fmt.Errorf("the type of %s has changed from %s to %s", name, from, to)
}

// Event returns a row's event, with the fields that were asked for. It borrows the row and the key.
func (e *Events) Event(heap *row.Heap, r row.Row, time int64, key []value.Value) value.Value {
	fields := make([]value.Value, len(e.next.Fields))
	for _, n := range e.needed {
		switch {
		case n.from.packed > 0:
			fields[n.field] = row.NthValue([]byte(heap.Get(r, n.from.column).Str()), n.from.packed-1)
		case n.from.column != nil:
			fields[n.field] = n.convert(heap.Get(r, n.from.column))
		case n.from.isTime:
			fields[n.field] = value.OfTime(time)
		default:
			fields[n.field] = key[n.from.keyPart-1]
		}
	}
	return value.OfRecord(fields)
}
