package engine

import (
	"fmt"

	"cep/compiler/eval"
	"cep/lang/value"
)

func (r *rule) emit(a *action) {
	st, shard := r.stage, r.stage.shard
	fields, ok := r.fieldsOf(a)
	if !ok {
		return
	}
	r.emits++
	if r.hasEach {
		r.done.bytes += eval.Size(value.OfRecord(fields))
	}
	emitted := Result{Rule: r.index, Type: a.Type, Fields: fields}
	if shard.program.Outbound(a.Type) >= 0 {
		emitted.Stamp, emitted.Key = st.stamp(stepResult, r.turn, r.emits), value.CloneAll(r.env.Key)
		emitted.ID = st.ordinals.identify(shard.program, &emitted)
		st.out.Results = append(st.out.Results, emitted)
	}
	if shard.options.Trace != nil {
		traced := emitted
		r.trace(Note{Kind: Emitted, Result: &traced})
	}
	e := Event{Time: r.env.Now, Type: a.Type, Fields: fields}
	if shard.router.Route(&e, nil); len(e.Hits) > 0 {
		st.emitted = append(st.emitted, Derived{st.stamp(stepEvent, r.turn, r.emits), e})
	}
	if cause := shard.router.Fault(); cause != "" {
		st.out.Faults = append(st.out.Faults, Fault{Stamp: st.stamp(stepResult, r.turn, r.emits), Rule: -1, Cause: cause})
	}
}

// fieldsOf works out an emit's event. It reports false if a field that the type requires is missing.
func (r *rule) fieldsOf(a *action) ([]value.Value, bool) {
	program := r.stage.shard.program
	fields := make([]value.Value, len(a.fields))
	for i, field := range a.fields {
		if field != nil {
			fields[i] = field(&r.env).Clone()
		}
	}
	typ := program.Net.Types[a.Type]
	if typ.Inferred {
		return fields, true
	}
	this := r.env.This
	r.env.This = value.OfRecord(fields)
	for i, compute := range program.types[a.Type].computed {
		if compute != nil {
			fields[i] = compute(&r.env)
		}
	}
	r.env.This = this
	for i, f := range typ.Record.Fields {
		if fields[i].IsMissing() && !f.Type.Optional {
			r.fault(fmt.Sprintf("%s was not emitted, since its field `%s` is missing", typ.Name, f.Name))
			return nil, false
		}
	}
	return fields, true
}
