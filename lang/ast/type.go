package ast

import "cep/lang/diag"

// A Type is one of *Name (int, Login), *ListType, *MapType, *RecordType and *OptionalType.
type Type interface {
	Node
	typ()
}

// A ListType is `[ELEM]`.
type ListType struct {
	diag.Span
	Elem Type
}

// A MapType is `map[ELEM]`.
type MapType struct {
	diag.Span
	Elem Type
}

// A RecordType is `{ NAME: TYPE, … }`.
type RecordType struct {
	diag.Span
	Fields []*Param
}

// An OptionalType is `ELEM?`. Elem is never optional itself.
type OptionalType struct {
	diag.Span
	Elem Type
}

func (*Name) typ()         {}
func (*ListType) typ()     {}
func (*MapType) typ()      {}
func (*RecordType) typ()   {}
func (*OptionalType) typ() {}
