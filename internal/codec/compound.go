package codec

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"cep/lang/value"
)

// convertCompound reads a list, a map or a record. A CSV cell holds one as JSON.
func (d *Decoder) convertCompound(c cell, t *value.Type, f *field) (value.Value, *Problem) {
	if c.kind == plainText {
		text := strings.TrimSpace(c.text)
		end, kind := scanValue(text, 0, 1)
		if end != len(text) || kind&(jsonArray|jsonObject) == 0 {
			return value.Value{}, &Problem{Value: c.shown(), Cause: "not " + kindNames[t.Kind] + " in JSON"}
		}
		c = cell{text, kind}
	}
	switch {
	case t.Kind == value.List && c.kind == jsonArray:
		return d.convertList(c.text, t, f)
	case t.Kind == value.Map && c.kind == jsonObject:
		return d.convertMap(c.text, t, f)
	case t.Kind == value.Record && c.kind == jsonObject:
		return d.convertRecord(c.text, t, f)
	}
	return value.Value{}, &Problem{Value: c.shown(), Cause: mismatch(c, t.Kind).Error()}
}

func (d *Decoder) convertList(text string, t *value.Type, f *field) (value.Value, *Problem) {
	base := len(d.stack)
	for i := skipSpace(text, 1); text[i] != ']'; {
		var c cell
		c, i = d.nextPart(text, i)
		elem, problem := d.convert(c, t.Elem, f)
		if problem != nil {
			problem.Field = fmt.Sprintf("[%d]%s", len(d.stack)-base, problem.Field)
			d.stack = d.stack[:base]
			return value.Value{}, problem
		}
		d.stack = append(d.stack, elem)
	}
	elems := d.arena.take(len(d.stack) - base)
	copy(elems, d.stack[base:])
	d.stack = d.stack[:base]
	return value.OfList(elems), nil
}

func (d *Decoder) convertMap(text string, t *value.Type, f *field) (value.Value, *Problem) {
	entries := map[string]value.Value{}
	for i := skipSpace(text, 1); text[i] != '}'; {
		var key, c cell
		key, i = d.nextPart(text, i)
		c, i = d.nextPart(text, i)
		if key.kind == notUnicode {
			c = key
		} else if _, twice := entries[key.text]; twice {
			c.kind = repeated
		}
		elem, problem := d.convert(c, t.Elem, f)
		if problem != nil {
			problem.Field = "[" + quoted(key.text) + "]" + problem.Field
			return value.Value{}, problem
		}
		entries[key.text] = elem
	}
	return value.OfMap(entries), nil
}

func (d *Decoder) convertRecord(text string, t *value.Type, f *field) (value.Value, *Problem) {
	var room [16]cell
	cells := append(room[:0], make([]cell, len(t.Fields))...)
	for name, c := range d.members(text) {
		if i := t.FieldIndex(name); i >= 0 {
			cells[i].set(c)
		} else if i := slices.IndexFunc(t.Fields, func(f value.Field) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
			cells[i].noteMiscased(name)
		}
	}
	values := d.arena.take(len(cells))
	for i, part := range t.Fields {
		var problem *Problem
		if part.Hidden {
			values[i] = value.Value{}
		} else if values[i], problem = d.convert(cells[i], part.Type, f); problem != nil {
			problem.Field = "." + part.Name + problem.Field
			return value.Value{}, problem
		}
	}
	return value.OfRecord(values), nil
}

// members yields the members of the JSON object, already checked, with which a text starts.
func (d *Decoder) members(text string) iter.Seq2[string, cell] {
	return func(yield func(string, cell) bool) {
		for i := skipSpace(text, 1); text[i] != '}'; {
			var name, c cell
			name, i = d.nextPart(text, i)
			c, i = d.nextPart(text, i)
			if !yield(name.text, c) {
				return
			}
		}
	}
}

// nextPart returns the name or value at i in JSON that is already checked, and where the next one or the closing bracket is.
func (d *Decoder) nextPart(text string, i int) (cell, int) {
	end, kind := scanValue(text, i, 0)
	next := skipSpace(text, end)
	if text[next] == ',' || text[next] == ':' {
		next = skipSpace(text, next+1)
	}
	return d.jsonCell(text[i:end], kind), next
}
