package value

import (
	"slices"
	"strings"
)

// Kind tells apart the language's sorts of value.
type Kind uint8

// The kinds. Their numbers are stored in compiled programs and checkpoints, so new ones go last.
const (
	Missing Kind = iota // as a type, that of `null` and of the elements of `[]`
	Bool
	Int
	Float
	Decimal
	String
	Time
	Duration
	List
	Map
	Record
	JSON
)

var kindNames = [...]string{
	"null", "bool", "int", "float", "decimal", "string", "time", "duration", "list", "map", "record", "json",
}

// String returns the kind's name in the language.
func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return "unknown"
	}
	return kindNames[k]
}

// IsNumber reports whether k is int, float or decimal.
func (k Kind) IsNumber() bool { return k == Int || k == Float || k == Decimal }

// IsScalar reports whether values of the kind have an order, and so can be keys.
func (k Kind) IsScalar() bool { return k >= Bool && k <= Duration }

// A Type describes values. Types are shared, and never changed once made.
type Type struct {
	Kind     Kind
	Optional bool
	Elem     *Type   // of a list or a map
	Fields   []Field // of a record
	Name     string  // of the event type, if the record is an event
}

// A Field is one named part of a record.
type Field struct {
	Name   string
	Type   *Type
	Hidden bool // left out of JSON, as are the time and key that an inferred event type is given
}

// Of returns the type of a scalar kind, of json, or of null.
func Of(k Kind) *Type { return &Type{Kind: k, Optional: k == Missing} }

// ListOf returns the type [elem].
func ListOf(elem *Type) *Type { return &Type{Kind: List, Elem: elem} }

// MapOf returns the type map[elem].
func MapOf(elem *Type) *Type { return &Type{Kind: Map, Elem: elem} }

// WithOptional returns t, with or without room for a missing value.
func (t *Type) WithOptional(optional bool) *Type {
	if t.Optional == optional {
		return t
	}
	changed := *t
	changed.Optional = optional
	return &changed
}

// FieldIndex returns the place of a record's field, or -1.
func (t *Type) FieldIndex(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
}

// Same reports whether two types are equal but for what may be missing, at any depth.
func (t *Type) Same(u *Type) bool {
	if t == u {
		return true
	}
	if t == nil || u == nil || t.Kind != u.Kind || t.Name != u.Name {
		return false
	}
	return t.Elem.Same(u.Elem) && slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool {
		return a.Name == b.Name && a.Type.Same(b.Type)
	})
}

// String spells the type as a program would.
func (t *Type) String() string {
	if t.Optional && t.Kind != Missing {
		return t.spelling() + "?"
	}
	return t.spelling()
}

func (t *Type) spelling() string {
	switch {
	case t.Name != "":
		return t.Name
	case t.Kind == List:
		return "[" + t.Elem.String() + "]"
	case t.Kind == Map:
		return "map[" + t.Elem.String() + "]"
	case t.Kind == Record:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.Name + ": " + f.Type.String()
		}
		return "{ " + strings.Join(fields, ", ") + " }"
	}
	return t.Kind.String()
}
