package engine

import (
	"fmt"
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/recall"
)

// An eventEdit says how an event that waits becomes one of its edited type. It has an entry for each field of that.
type eventEdit []fieldEdit

type fieldEdit struct {
	from    int              // the old field
	convert recall.Converter // nil if there is none, or its type does not fit
	lack    error            // why the event is lost, if the field is read and comes out missing
	// isStale says that it is computed, and no longer as it was. It is worked out again if it has its required inputs.
	isStale bool
	inputs  []int
}

func (e *Edit) compareEvents(before, after *network.EventType) eventEdit {
	fields := make(eventEdit, len(after.Fields))
	for i, field := range after.Record.Fields {
		f, name := &fields[i], after.Name+"."+field.Name
		f.lack = fmt.Errorf("the program now reads %s, which is required and was not stored", name)
		f.from = before.Record.FieldIndex(field.Name)
		if f.from < 0 {
			continue
		}
		stored := before.Record.Fields[f.from].Type
		if convert, fits := recall.Conversion(stored, field.Type.WithOptional(true)); fits {
			f.convert = convert
		} else {
			f.lack = recall.TypeChange(name, stored, field.Type)
		}
	}
	for i, field := range after.Fields {
		if f := &fields[i]; field.Computed != nil && i != after.Time {
			f.isStale = f.convert == nil ||
				recall.Meaning(e.Old.Net.Program, before.Fields[f.from].Computed) != recall.Meaning(e.Next.Net.Program, field.Computed)
			fields.noteInputs(after, i)
		}
	}
	return fields
}

// noteInputs notes the required fields that a computed one reads. If it reads one that is stale, so is it.
func (fields eventEdit) noteInputs(typ *network.EventType, computed int) {
	var reads kept.Reads
	reads.Add(typ.Fields[computed].Computed, func(e *network.Expr) bool { return e.Op == network.OpThis })
	for i, input := range typ.Record.Fields {
		if f := &fields[computed]; reads.Has(i) {
			f.isStale = f.isStale || fields[i].isStale
			if !input.Type.Optional {
				f.inputs = append(f.inputs, i)
			}
		}
	}
}

// Event returns an input event of the old program that has yet to run as one of the next, with no hits.
// It reports false if the next program takes no such input. An error says which field it needs and the event lacks.
func (e *Edit) Event(old Event) (next Event, taken bool, err error) {
	next = Event{Time: old.Time, Pos: old.Pos, Type: e.types[old.Type]}
	channel := e.channelFor(int(old.Pos.Channel), next.Type)
	if channel < 0 {
		return next, false, nil
	}
	typ, fields := e.Next.Net.Types[next.Type], e.events[next.Type]
	next.Fields = make([]value.Value, len(fields))
	for i, f := range fields {
		if f.convert != nil {
			next.Fields[i] = f.convert(old.Fields[f.from])
		}
	}
	next.Fields[typ.Time] = value.OfTime(old.Time)
	env, isMissing := eval.Env{This: value.OfRecord(next.Fields)}, func(i int) bool { return next.Fields[i].IsMissing() }
	for _, field := range e.Next.types[next.Type].computed {
		if f := fields[field.index]; (f.isStale || isMissing(field.index)) && !slices.ContainsFunc(f.inputs, isMissing) {
			next.Fields[field.index] = field.compute(&env)
		}
	}
	for _, i := range e.Next.types[next.Type].required {
		if e.Next.Net.Read[next.Type][i] && isMissing(i) {
			return next, false, fields[i].lack
		}
	}
	next.Pos.Channel, next.Pos.Order = uint16(channel), OrderOf(typ, next.Fields)
	return next, true, nil
}

// channelFor returns the inbound channel of the next program that carries a type, or -1. It prefers the old one's name.
func (e *Edit) channelFor(old, typ int) int {
	carries := func(c *network.Channel) bool { return c.From != "" && slices.Contains(c.Types, typ) }
	name := e.Old.Net.Channels[old].Name
	if i := slices.IndexFunc(e.Next.Net.Channels, func(c *network.Channel) bool { return c.Name == name && carries(c) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(e.Next.Net.Channels, carries)
}
