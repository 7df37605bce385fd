// Package recall works out what an edited program can have of what an earlier one stored.
//
// Stored rows hold only the fields that the earlier rule [Reads]. [Events] says which fields can be had from such a row,
// [Conversion] fits a stored value to its new type, and [Meaning] tells whether two programs work out the same thing.
// Errors are for users: each says why a part of the state cannot be kept.
package recall

import (
	"slices"

	"cep/lang/value"
)

// A Converter fits a value to another type. The result may borrow the value.
type Converter func(value.Value) value.Value

// Conversion returns the converter between two types, or false if a value of the one need not be a value of the other.
// A record's fields are found by name. It may lose some, and gain some that are optional.
func Conversion(from, to *value.Type) (Converter, bool) {
	switch {
	case from.Optional && !to.Optional:
		return nil, false
	case from.Kind == value.Missing || from.Same(to):
		return func(v value.Value) value.Value { return v }, true
	case from.Kind != to.Kind:
		return nil, false
	case to.Kind == value.Record:
		return recordConversion(from, to)
	}
	elem, ok := Conversion(from.Elem, to.Elem)
	return func(v value.Value) value.Value { return convertElems(v, elem) }, ok
}

func convertElems(v value.Value, convert Converter) value.Value {
	elems := v.Elems()
	switch v.Kind() {
	case value.List:
		list := make([]value.Value, len(elems))
		for i, elem := range elems {
			list[i] = convert(elem)
		}
		return value.OfList(list)
	case value.Map:
		entries := make(map[string]value.Value, len(elems)/2)
		for pair := range slices.Chunk(elems, 2) {
			entries[pair[0].Str()] = convert(pair[1])
		}
		return value.OfMap(entries)
	}
	return v
}

func recordConversion(from, to *value.Type) (Converter, bool) {
	places, converters := make([]int, len(to.Fields)), make([]Converter, len(to.Fields))
	for i, field := range to.Fields {
		ok := field.Type.Optional
		places[i] = from.FieldIndex(field.Name)
		if places[i] >= 0 {
			converters[i], ok = Conversion(from.Fields[places[i]].Type, field.Type)
		}
		if !ok {
			return nil, false
		}
	}
	return func(v value.Value) value.Value {
		if v.IsMissing() {
			return v
		}
		fields := make([]value.Value, len(places))
		for i, place := range places {
			if place >= 0 {
				fields[i] = converters[i](v.Field(place))
			}
		}
		return value.OfRecord(fields)
	}, true
}
