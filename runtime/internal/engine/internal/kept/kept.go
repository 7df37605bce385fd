// Package kept cuts events down to what a rule needs of them later: some fields, and the values that it joins on.
package kept

import (
	"cep/compiler/eval"
	"cep/internal/wire"
	"cep/lang/value"
)

// A Projection is some fields of one type of event. Their order is that of their names, which makes
// a stored event independent of how its type's other fields change.
type Projection struct {
	record *value.Type
	fields []int
	width  int
}

// NewProjection returns the projection of a record on the given fields.
func NewProjection(record *value.Type, fields []int) *Projection {
	p := &Projection{record: record, fields: fields}
	for _, field := range fields {
		p.width = max(p.width, field+1)
	}
	return p
}

// Width returns how many fields a kept event has room for. It ends with the last one that is kept.
func (p *Projection) Width() int { return p.width }

// Keep copies the projection's fields of an event into blank room, and returns them as a record that borrows nothing else.
func (p *Projection) Keep(room []value.Value, event value.Value) value.Value {
	fields := event.Elems()
	for _, i := range p.fields {
		room[i] = fields[i].Clone()
	}
	return value.OfRecord(room)
}

// Write writes a kept event.
func (p *Projection) Write(w *wire.Writer, event value.Value) {
	for _, i := range p.fields {
		w.Value(event.Field(i))
	}
}

// Read reads what Write wrote into blank room.
func (p *Projection) Read(r *wire.Reader, room []value.Value) value.Value {
	for _, i := range p.fields {
		room[i] = r.Typed(p.record.Fields[i].Type).Clone()
	}
	return value.OfRecord(room)
}

// AppendJoin appends the bytes by which one side of some equalities is hashed.
// It reports false if a part is missing, since then the equalities cannot hold.
func AppendJoin(dst []byte, parts []eval.Func, env *eval.Env) ([]byte, bool) {
	for _, part := range parts {
		v := part(env)
		if v.IsMissing() {
			return dst, false
		}
		dst = value.Append(dst, v)
	}
	return dst, true
}

// Passes reports whether all the tests hold.
func Passes(tests []eval.Test, env *eval.Env) bool {
	for _, test := range tests {
		if !test(env) {
			return false
		}
	}
	return true
}
