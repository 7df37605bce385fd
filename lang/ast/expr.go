package ast

import (
	"time"

	"cep/lang/diag"
)

// An Expr is one of *Name, *Number, *Duration, *Bool, *Null, *Text, *Template,
// *List, *For, *Record, *Paren, *Unary, *Binary, *If, *Select, *Index and *Call.
type Expr interface {
	Node
	expr()
}

// An Op is an operator, as it is spelled.
type Op string

// The operators. Sub is also the unary minus.
const (
	Or       Op = "or"
	And      Op = "and"
	Not      Op = "not"
	Eq       Op = "=="
	Ne       Op = "!="
	Lt       Op = "<"
	Le       Op = "<="
	Gt       Op = ">"
	Ge       Op = ">="
	In       Op = "in"
	NotIn    Op = "not in"
	Coalesce Op = "??"
	Add      Op = "+"
	Sub      Op = "-"
	Mul      Op = "*"
	Div      Op = "/"
	Rem      Op = "%"
)

// A Number is a numeric literal. It stays text because its type comes from its context.
type Number struct {
	diag.Span
	Text string // digits[.digits][e[+-]digits], without sign or underscores
}

// A Duration is a literal such as 1h30m.
type Duration struct {
	diag.Span
	Value time.Duration
}

// A Bool is `true` or `false`.
type Bool struct {
	diag.Span
	Value bool
}

// A Null is `null`.
type Null struct{ diag.Span }

// A Template is a string with at least one `${EXPR}` in it.
// It reads Texts[0], Exprs[0], Texts[1] and so on, and ends with a text.
type Template struct {
	diag.Span
	Texts []string
	Exprs []Expr
}

// A List is `[ITEM, …]`.
type List struct {
	diag.Span
	Items []Expr
}

// A For is `VALUE LOOP…`. It stands only as the one item of a *List, or as an argument of a *Call.
type For struct {
	diag.Span
	Value Expr
	Loops []*Loop
}

// A Loop is `for [KEY,] NAME in OVER [if COND]`, or the same with `each` for its first word.
type Loop struct {
	diag.Span
	Key, Name  *Name
	Over, Cond Expr
}

// A Record is `{ ENTRY, … }`.
type Record struct {
	diag.Span
	Entries []*Entry
}

// An Entry is `NAME: VALUE`, or a lone NAME, in which case Value is Name itself.
type Entry struct {
	diag.Span
	Name  *Name
	Value Expr
}

// IsShorthand reports whether the entry is a lone name.
func (e *Entry) IsShorthand() bool { return e.Value == Expr(e.Name) }

// A Paren is `(X)`.
type Paren struct {
	diag.Span
	X Expr
}

// A Unary is `not X` or `-X`.
type Unary struct {
	diag.Span
	Op Op
	X  Expr
}

// A Binary is `X OP Y`.
type Binary struct {
	diag.Span
	Op     Op
	OpSpan diag.Span
	X, Y   Expr
}

// An If is `if COND then THEN else ELSE`.
type If struct {
	diag.Span
	Cond, Then, Else Expr
}

// A Select is `X.FIELD`.
type Select struct {
	diag.Span
	X     Expr
	Field *Name
}

// An Index is `X[INDEX]`. In `X[A, B]`, a lookup by a compound key, Index is a *List.
type Index struct {
	diag.Span
	X, Index Expr
}

// A Call is `[MODULE.]FUNC(ARG, …)`.
type Call struct {
	diag.Span
	Module *Name
	Func   *Name
	Args   []Expr
}

// Unparen returns e without the parentheses around it.
func Unparen(e Expr) Expr {
	for {
		p, ok := e.(*Paren)
		if !ok {
			return e
		}
		e = p.X
	}
}

func (*Name) expr()     {}
func (*Number) expr()   {}
func (*Duration) expr() {}
func (*Bool) expr()     {}
func (*Null) expr()     {}
func (*Text) expr()     {}
func (*Template) expr() {}
func (*List) expr()     {}
func (*For) expr()      {}
func (*Record) expr()   {}
func (*Paren) expr()    {}
func (*Unary) expr()    {}
func (*Binary) expr()   {}
func (*If) expr()       {}
func (*Select) expr()   {}
func (*Index) expr()    {}
func (*Call) expr()     {}
