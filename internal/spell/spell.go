// Package spell writes the parts of a compiled program much as their author did.
// A .cepx file holds no source, so pictures and explanations have only this to show.
package spell

import (
	"fmt"
	"strings"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/lang/parser"
	"cep/lang/value"
)

// Expr spells an expression of a rule, which may be nil if e reads only the event being tested.
func Expr(p *network.Program, rule *network.Rule, e *network.Expr) string {
	return speller{program: p, rule: rule}.expr(e)
}

// Each spells the head of an `each`.
func Each(p *network.Program, rule *network.Rule, a network.Action) string {
	return "each " + speller{program: p, rule: rule}.loop(a.Each)
}

// Repetition spells how many events a step takes, or nothing if that is simply one.
func Repetition(step network.Step) string {
	switch {
	case step.Max == network.Unlimited:
		return fmt.Sprintf("{%d,}", step.Min)
	case step.Min != step.Max:
		return fmt.Sprintf("{%d,%d}", step.Min, step.Max)
	case step.Many:
		return fmt.Sprintf("{%d}", step.Min)
	}
	return ""
}

var windowNames = map[network.WindowKind]string{
	network.Sliding: "sliding", network.Last: "last", network.Tumbling: "tumbling",
	network.Hopping: "hopping", network.Session: "session", network.Prior: "prior", network.Latest: "latest",
}

// Over spells what follows a source's `over`.
func Over(p *network.Program, source *network.Source) string {
	w := source.Window
	args := append(FieldNames(p.Types[source.Type], source.Latest), phrase.Duration(w.Size))
	switch {
	case w.Kind == network.Last:
		args[0] = fmt.Sprint(w.Size)
	case w.Kind == network.Hopping:
		args = append(args, phrase.Duration(w.Step))
	case w.Zone != "":
		args = append(args, w.Zone)
	}
	return windowNames[w.Kind] + "(" + strings.Join(args, ", ") + ")" + offset(w)
}

// FieldNames returns the names of some of a type's fields.
func FieldNames(t *network.EventType, fields []int) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = t.Record.Fields[field].Name
	}
	return names
}

// Every spells that trigger.
func Every(w *network.Window) string {
	text := "every " + phrase.Duration(w.Size)
	if w.Zone != "" {
		text += fmt.Sprintf(", %q", w.Zone)
	}
	return text + offset(w)
}

func offset(w *network.Window) string {
	if w.Offset == 0 {
		return ""
	}
	return " offset " + phrase.Duration(w.Offset)
}

type speller struct {
	program *network.Program
	rule    *network.Rule
	item    string // the collection of the innermost aggregate
}

var infix = map[network.Op]string{
	network.OpAnd: "and", network.OpOr: "or", network.OpCoalesce: "??", network.OpIn: "in",
	network.OpEqual: "==", network.OpLess: "<", network.OpLessEqual: "<=", network.OpGreater: ">", network.OpGreaterEqual: ">=",
	network.OpAdd: "+", network.OpSubtract: "-", network.OpMultiply: "*", network.OpDivide: "/", network.OpRemainder: "%",
}

func (s speller) each(exprs []*network.Expr) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = s.expr(e)
	}
	return texts
}

func (s speller) list(exprs []*network.Expr) string { return strings.Join(s.each(exprs), ", ") }

// operand spells e so that an operator beside it cannot be misread.
func (s speller) operand(e *network.Expr) string {
	switch {
	case e.Op == network.OpWiden || e.Op == network.OpWhole || isTruth(e):
		return s.operand(e.Args[0])
	case infix[e.Op] != "" || e.Op == network.OpIf || e.Op == network.OpNot || e.Op == network.OpIsMissing:
		return "(" + s.expr(e) + ")"
	}
	return s.expr(e)
}

// isTruth reports whether e is a json as a condition. Spelled `x == true`, it would also hold for the string "true".
func isTruth(e *network.Expr) bool {
	return e.Op == network.OpEqual && e.Args[1].Value.Kind() == value.JSON && e.Args[1].Value.Str() == "true"
}

func (s speller) expr(e *network.Expr) string {
	if isTruth(e) {
		return s.expr(e.Args[0])
	}
	if op := infix[e.Op]; op != "" {
		if e.Args[0].Op == network.OpOrder { // which is compared with 0
			e = e.Args[0]
		}
		return s.operand(e.Args[0]) + " " + op + " " + s.operand(e.Args[1])
	}
	switch e.Op {
	case network.OpRow:
		if len(e.Args) == 0 {
			return s.program.Tables[e.Index].Name
		}
		return s.program.Tables[e.Index].Name + "[" + s.list(e.Args) + "]"
	case network.OpAggregate:
		return s.aggregate(e)
	case network.OpFold:
		return s.fold(e)
	case network.OpFor:
		return s.loops(e, e.Yielded())
	case network.OpCall:
		return e.Name + "(" + s.list(e.Args) + ")"
	case network.OpApply:
		return s.program.Funcs[e.Index].Name + "(" + s.list(e.Args) + ")"
	case network.OpField:
		field := e.Args[0].Type.Fields[e.Index].Name
		if of := e.Args[0].Op; of == network.OpThis || of == network.OpItem && s.item == "" {
			return field
		}
		return s.operand(e.Args[0]) + "." + field
	case network.OpIndex:
		return s.index(e.Args[0], e.Args[1])
	case network.OpList:
		return "[" + s.list(e.Args) + "]"
	case network.OpRecord:
		if len(e.Args) > 0 && e.Type.Fields[0].Name == "" { // the list by which `top` ranks
			return "[" + s.list(e.Args) + "]"
		}
		return "{ " + s.list(e.Args) + " }"
	case network.OpText:
		return strings.Join(s.each(e.Args), " + ")
	case network.OpWiden, network.OpWhole:
		return s.expr(e.Args[0])
	case network.OpIf:
		return "if " + s.expr(e.Args[0]) + " then " + s.expr(e.Args[1]) + " else " + s.expr(e.Args[2])
	case network.OpNot:
		return s.negation(e.Args[0])
	case network.OpNegate:
		return "-" + s.operand(e.Args[0])
	case network.OpIsMissing:
		return s.operand(e.Args[0]) + " == null"
	}
	return s.leaf(e)
}

func (s speller) aggregate(e *network.Expr) string {
	s.item = s.rule.Sources[e.Index].Name
	if e.ListsEvents() {
		return s.item
	}
	return e.Name + "(" + s.list(e.Args) + ")"
}

func (s speller) fold(e *network.Expr) string {
	switch {
	case e.Name == "collect":
		return "[" + s.list(e.Args) + "]"
	case e.Ranks():
		return e.Name + "(" + s.loops(e.Args[0], e.Args[0].Yielded().Args[0]) + ", " + s.expr(e.Args[1]) + ")"
	}
	return e.Name + "(" + s.list(e.Args) + ")"
}

// loops spells an OpFor, and those that follow it, after a value.
func (s speller) loops(e, yielded *network.Expr) string {
	var clauses string
	for ; e.Op == network.OpFor; e = e.Args[2] {
		clauses += " for " + s.loop(e)
	}
	return s.expr(yielded) + clauses
}

func (s speller) loop(e *network.Expr) string {
	text := e.Name + " in " + s.operand(e.Args[0])
	if condition := e.Args[1]; !condition.Value.Bool() {
		text += " if " + s.expr(condition)
	}
	return text
}

func (s speller) index(whole, index *network.Expr) string {
	if whole.Type.Kind == value.JSON && index.Value.Kind() == value.String && parser.IsName(index.Value.Str()) {
		return s.operand(whole) + "." + index.Value.Str()
	}
	return s.operand(whole) + "[" + s.expr(index) + "]"
}

// negation undoes the checker's rewriting of != as not ==.
func (s speller) negation(e *network.Expr) string {
	switch {
	case e.Op == network.OpNot:
		return s.expr(e.Args[0])
	case e.Op == network.OpIsMissing:
		return s.operand(e.Args[0]) + " != null"
	case e.Op == network.OpEqual && !isTruth(e):
		return s.operand(e.Args[0]) + " != " + s.operand(e.Args[1])
	}
	return "not " + s.operand(e)
}

func (s speller) leaf(e *network.Expr) string {
	switch e.Op {
	case network.OpConst:
		return constant(e.Value, e.Type)
	case network.OpItem:
		return s.item
	case network.OpPrev:
		return "prev"
	case network.OpEvent:
		return s.rule.Sources[e.Index].Name
	case network.OpKey:
		return s.rule.Key[e.Index].Name
	case network.OpLet:
		return s.rule.Clauses[e.Index].Name
	case network.OpState:
		return s.program.States[e.Index].Name
	case network.OpVar:
		return e.Name
	case network.OpNow:
		return "now"
	case network.OpStarted:
		return "started"
	}
	return "this"
}

func constant(v value.Value, t *value.Type) string {
	switch v.Kind() {
	case value.Duration:
		return value.Text(v)
	case value.List:
		items := make([]string, len(v.Elems()))
		for i, item := range v.Elems() {
			items[i] = constant(item, t.Elem)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return string(value.AppendJSON(nil, v, t))
}
