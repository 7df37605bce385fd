package engine

import (
	"fmt"
	"slices"

	"cep/compiler/eval"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/slab"
)

// emit works out an event, and copies it to where it is needed: the output if it is a result, and the stage's
// list if a rule wants it. Neither allocates, but for a new piece of a slab now and then.
func (r *rule) emit(a *action) {
	st := r.stage
	st.draft = slices.Grow(st.draft[:0], len(a.fields))[:len(a.fields)]
	if r.workOut(a, st.draft) {
		r.emits++
		r.send(a.Type, st.draft)
	}
	clear(st.draft)
}

// send passes on an event whose fields are borrowed.
func (r *rule) send(typ int, fields []value.Value) {
	st, shard := r.stage, r.stage.shard
	if r.hasEach {
		r.done.bytes += eval.Size(value.OfRecord(fields))
	}
	code := &shard.program.types[typ]
	lasts := code.outbound >= 0 || r.traced
	if code.outbound >= 0 {
		fields = r.addResult(typ, fields)
	}
	if r.traced {
		fields = r.traceEmit(typ, fields, code.outbound >= 0)
	}
	if !code.isRead {
		return
	}
	st.emitted = append(st.emitted, emitted{})
	e := &st.emitted[len(st.emitted)-1]
	e.Time, e.Type, e.Fields = r.env.Now, typ, fields
	e.turn, e.number = r.turn, r.emits
	switch room := r.route(&e.Event, code.shortcut); {
	case len(e.Hits) == 0:
		e.Fields, st.emitted = nil, st.emitted[:len(st.emitted)-1]
	case !lasts:
		e.Fields = room.Values(fields)
	}
}

// route sets the hits of an emitted event, and returns where it is to be kept.
func (r *rule) route(e *Event, s *shortcut) *slab.Slab {
	st, router := r.stage, r.stage.shard.router
	if s != nil && s.stage == st.index && !lacksKey(e.Fields, s.key) {
		start := len(st.hits)
		for _, input := range s.inputs {
			st.hits = append(st.hits, Hit{input, r.hash})
		}
		e.Hits = st.hits[start:]
		return &st.scratch
	}
	st.hits = router.Route(e, st.hits)
	if cause := router.Fault(); cause != "" {
		st.out.Faults = append(st.out.Faults, Fault{Stamp: st.stamp(stepResult, r.turn, r.emits), Rule: -1, Cause: cause})
	}
	return st.roomFor(e.Hits)
}

// roomFor returns where an emitted event is kept. One that a later stage wants must outlive the scratch.
func (st *stage) roomFor(hits []Hit) *slab.Slab {
	for _, hit := range hits {
		if st.shard.program.inputs[hit.input].Stage > st.index {
			return &st.out.room
		}
	}
	return &st.scratch
}

// addResult appends a result to the output, and returns its copy of the fields.
func (r *rule) addResult(typ int, fields []value.Value) []value.Value {
	st, out := r.stage, r.stage.out
	result := Result{
		Stamp: st.stamp(stepResult, r.turn, r.emits), Rule: r.index, Type: typ,
		Key: out.room.Values(r.env.Key), Fields: out.room.Values(fields),
	}
	id := st.ordinals.identify(st.shard.program, &result)
	result.ID = out.room.Text(id[:])
	out.Results = append(out.Results, result)
	return result.Fields
}

// traceEmit tells of an emit, and returns a copy of its fields that lasts. The listener knows the event by their address.
func (r *rule) traceEmit(typ int, fields []value.Value, isResult bool) []value.Value {
	out, traced := r.stage.out, Result{Rule: r.index, Type: typ}
	if isResult {
		traced = out.Results[len(out.Results)-1]
	} else {
		traced.Fields = out.room.Values(fields)
	}
	r.tell(Note{Kind: Emitted, Result: &traced})
	return traced.Fields
}

// workOut fills in the blank fields of an emit's event. It reports false if one that the type requires is missing.
func (r *rule) workOut(a *action, fields []value.Value) bool {
	for i, field := range a.fields {
		if field != nil {
			fields[i] = field(&r.env)
		}
	}
	code := &r.stage.shard.program.types[a.Type]
	if len(code.computed) > 0 {
		this := r.env.This
		r.env.This = value.OfRecord(fields)
		for _, field := range code.computed {
			fields[field.index] = field.compute(&r.env)
		}
		r.env.This = this
	}
	if i := lackingKey(fields, code.required); i >= 0 {
		typ := r.stage.shard.program.Net.Types[a.Type]
		r.fault(fmt.Sprintf("%s was not emitted, since its field `%s` is missing", typ.Name, typ.Record.Fields[i].Name))
		return false
	}
	return true
}
