// Package ast is the syntax tree of a .cep file.
//
// The tree records what was written and judges nothing: a rule's clauses stand
// in the author's order, and whether they make sense together is for the checker
// to say. Every node embeds its span. An optional part that was left out is nil.
// The parser bounds the depth of the tree, so a pass over it may recurse freely.
package ast

import "cep/lang/diag"

// A Node is any part of the tree.
type Node interface{ Loc() diag.Span }

// A File is one parsed source file.
type File struct {
	Source   *diag.File
	Decls    []Decl
	Comments []diag.Span // in order, each with its // or /* */
}

// A Name is a word that the author chose. As an expression it is a bare name.
type Name struct {
	diag.Span
	Text string
}

// A Text is a string literal without interpolation, such as a path or a topic.
type Text struct {
	diag.Span
	Value string // with escapes resolved
}

// A Decl is one of *Import, *Const, *Func, *Event, *Channel, *State, *Table, *Rule and *BadDecl.
type Decl interface {
	Node
	decl()
}

// An Import is `import "PATH"`.
type Import struct {
	diag.Span
	Path *Text
}

// A Const is `const NAME = VALUE`.
type Const struct {
	diag.Span
	Name  *Name
	Value Expr
}

// A Func is `func NAME(PARAM, …): RESULT = BODY`.
type Func struct {
	diag.Span
	Name   *Name
	Params []*Param
	Result Type
	Body   Expr
}

// A Param is `NAME: TYPE`, a function's parameter or a field of a record type.
type Param struct {
	diag.Span
	Name *Name
	Type Type
}

// An Event is `event NAME ATTR… { FIELD… }`.
type Event struct {
	diag.Span
	Name   *Name
	Attrs  []*Attr
	Fields []*Field
}

// A Field is `NAME: TYPE ATTR… [= VALUE]`.
type Field struct {
	diag.Span
	Name  *Name
	Type  Type
	Attrs []*Attr
	Value Expr // nil unless the field is computed
}

// An Attr is `@NAME` or `@NAME("ARG", …)`. The parser accepts any name.
type Attr struct {
	diag.Span
	Name *Name // without the @
	Args []*Text
}

// A Channel is `channel NAME: TYPE | …` and its options, each at most once.
type Channel struct {
	diag.Span
	Name       *Name
	Types      []*Name
	From       *Text
	To         *Text
	Tag        *Text
	Format     *Text
	Lateness   Expr
	Replicated *Name // the word itself
	Passive    *Name // the word itself
}

// A State is `state NAME [WAS]: TYPE [= INIT] [KEY] [TTL]`, where WAS is `@was("OLD")`.
type State struct {
	diag.Span
	Name *Name
	Was  *Attr
	Type Type
	Init Expr
	Key  *Key
	TTL  *TTL
}

// A Table is `table NAME [WAS]: TYPE [KEY] [TTL] [delete when EXPR] [from "PATH"]`.
type Table struct {
	diag.Span
	Name       *Name
	Was        *Attr
	Type       *Name
	Key        *Key
	TTL        *TTL
	DeleteWhen Expr
	From       *Text
}

// A Key is `by FIELD, …`, or `global` if it has no fields. That of a table may be `by network(FIELD)`.
type Key struct {
	diag.Span
	Fields  []*Name
	Network *Name // the word itself
}

// A Rule is `rule NAME [WAS] [META] [KEY] { CLAUSE… }`, with those three in any order.
type Rule struct {
	diag.Span
	Name    *Name
	Was     *Attr
	Meta    *Meta
	Key     *Key
	Clauses []Clause
}

// A Meta is `@meta(VALUE)`.
type Meta struct {
	diag.Span
	Value Expr
}

// A BadDecl stands for a declaration that did not parse and has been reported.
// Uses of its name deserve no further errors.
type BadDecl struct {
	diag.Span
	Keyword string // "event", "rule" and so on; empty if there was none
	Name    *Name  // nil if the parser did not get that far
}

func (*Import) decl()  {}
func (*Const) decl()   {}
func (*Func) decl()    {}
func (*Event) decl()   {}
func (*Channel) decl() {}
func (*State) decl()   {}
func (*Table) decl()   {}
func (*Rule) decl()    {}
func (*BadDecl) decl() {}
