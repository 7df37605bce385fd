package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// A scope is a place where an expression stands, which decides what its names can mean.
type scope struct {
	*checker
	place     string // in words, outside a rule
	constant  bool   // its value must be known when compiling
	function  *function
	vars      []variable // of the loops around it, the innermost last
	this      *event     // whose fields are bare names
	computing *ast.Field // the computed field of this

	rule      *rule
	source    *source      // whose filter it is
	aggregate *aggregation // the innermost one whose argument it is
	watching  bool         // it is the condition of `when`
	timedOut  bool         // it is in `timeout`, where steps may not have been reached
	reads     reads

	repeating  *step // whose `while` or `until` it is
	inDeadline bool
}

// typed checks a whole expression that must have the given type. What it is for is said in words.
func (s *scope) typed(node ast.Expr, want *value.Type, what string) *network.Expr {
	return s.finish(s.assign(s.expr(node), want, node, what), node)
}

// condition types an expression that is tested. It is not finished, since it may be part of another.
func (s *scope) condition(node ast.Expr, what string) *network.Expr {
	e := s.expr(node)
	if isJSON(e) {
		return truth(e)
	}
	return s.assign(e, boolType, node, what)
}

// test checks a whole expression that is tested.
func (s *scope) test(node ast.Expr, what string) *network.Expr {
	return s.finish(s.condition(node, what), node)
}

func (s *scope) exprs(nodes []ast.Expr) (all []*network.Expr, ok bool) {
	all = make([]*network.Expr, len(nodes))
	for i, node := range nodes {
		all[i] = s.expr(node)
	}
	return all, !slices.Contains(all, nil)
}

// expr types an expression. Its number literals are still open to their context.
func (s *scope) expr(node ast.Expr) *network.Expr {
	if s.errors > maxErrors {
		return nil
	}
	s.depth++
	defer func() { s.depth-- }()
	switch n := node.(type) {
	case *ast.Number:
		return s.number(n, "")
	case *ast.Duration:
		return literal(value.OfDuration(int64(n.Value)), durationType)
	case *ast.Bool:
		return literal(value.OfBool(n.Value), boolType)
	case *ast.Text:
		return literal(value.OfString(n.Value), stringType)
	case *ast.Null:
		return missing(nullType)
	case *ast.Name:
		return s.name(n, nil)
	case *ast.Paren:
		return s.expr(n.X)
	case *ast.Template:
		return s.template(n)
	case *ast.List:
		return s.list(n)
	case *ast.For:
		s.strayFor(n)
	case *ast.Record:
		return s.record(n)
	case *ast.Unary:
		return s.unary(n)
	case *ast.Binary:
		return s.binary(n)
	case *ast.If:
		return s.choice(n)
	case *ast.Select:
		return s.selection(n)
	case *ast.Index:
		return s.element(n)
	case *ast.Call:
		return s.call(n)
	}
	return nil
}

func literal(v value.Value, t *value.Type) *network.Expr {
	return &network.Expr{Op: network.OpConst, Type: t, Value: v}
}

func missing(t *value.Type) *network.Expr { return literal(value.Value{}, t.WithOptional(true)) }

func operation(op network.Op, t *value.Type, args ...*network.Expr) *network.Expr {
	return &network.Expr{Op: op, Type: t, Args: args}
}

func reference(op network.Op, t *value.Type, index int) *network.Expr {
	return &network.Expr{Op: op, Type: t, Index: index}
}

func field(record *network.Expr, index int) *network.Expr {
	t := optionalIf(record.Type.Optional, record.Type.Fields[index].Type)
	return &network.Expr{Op: network.OpField, Type: t, Index: index, Args: []*network.Expr{record}}
}

func (s *scope) template(n *ast.Template) *network.Expr {
	values, ok := s.exprs(n.Exprs)
	if !ok {
		return nil
	}
	text := operation(network.OpText, stringType)
	for i, part := range n.Texts {
		if part != "" {
			text.Args = append(text.Args, literal(value.OfString(part), stringType))
		}
		if i < len(values) {
			text.Args = append(text.Args, values[i])
		}
	}
	return text
}

// soleFor returns the `for` of an expression that is written `[… for …]`.
func soleFor(node ast.Expr) (*ast.For, bool) {
	if list, ok := node.(*ast.List); ok && len(list.Items) == 1 {
		loops, ok := list.Items[0].(*ast.For)
		return loops, ok
	}
	return nil, false
}

func (s *scope) list(n *ast.List) *network.Expr {
	if loops, ok := soleFor(n); ok {
		return s.comprehension(loops)
	}
	items, ok := s.exprs(n.Items)
	if !ok {
		return nil
	}
	elem := nullType
	for i, item := range items {
		if i == 0 {
			elem = item.Type
		} else if both := commonOperand(elem, item.Type); both != nil {
			elem = both
		}
	}
	for i, item := range items {
		items[i] = s.assign(item, elem, n.Items[i], "an item of this list")
		if items[i] == nil {
			return nil
		}
	}
	if t := s.bounded(value.ListOf(elem), n); t != nil {
		return operation(network.OpList, t, items...)
	}
	return nil
}

func (s *scope) record(n *ast.Record) *network.Expr {
	entries, ok := s.entries(n)
	if !ok {
		return nil
	}
	record := operation(network.OpRecord, &value.Type{Kind: value.Record})
	for _, entry := range entries.all {
		record.Args = append(record.Args, entry.value)
		record.Type.Fields = append(record.Type.Fields, value.Field{Name: entry.Name.Text, Type: entry.value.Type})
	}
	if s.bounded(record.Type, n) == nil {
		return nil
	}
	s.defineFields(record.Type, entries.names)
	return record
}

// An entry is one `NAME: VALUE` of a record or an `emit`.
type entry struct {
	*ast.Entry
	value *network.Expr
}

func (s *scope) entries(n *ast.Record) (entries namespace[entry], ok bool) {
	if !s.fewFields(len(n.Entries), n) {
		return entries, false
	}
	ok = true
	for _, e := range n.Entries {
		v := s.expr(e.Value)
		isNew := entries.add(s.checker, e.Name, entry{e, v})
		ok = ok && isNew && v != nil
	}
	return entries, ok
}

func (s *scope) choice(n *ast.If) *network.Expr {
	condition := s.condition(n.Cond, "the condition of `if`")
	then, otherwise := s.expr(n.Then), s.expr(n.Else)
	if condition == nil || then == nil || otherwise == nil {
		return nil
	}
	a, b, t := s.unify(then, otherwise)
	if t == nil {
		s.report(diag.TypeMismatch, n.Else, "`then` gives %s, but `else` gives %s", described(then.Type), described(otherwise.Type)).
			Helpf("%s", cure(otherwise.Type, then.Type, n.Else, "both must have one type, or one be `null`"))
		return nil
	}
	return operation(network.OpIf, t, condition, a, b)
}

func (s *scope) selection(n *ast.Select) *network.Expr {
	var record *network.Expr
	name, isName := ast.Unparen(n.X).(*ast.Name)
	if isName {
		record = s.name(name, n.Field)
	} else {
		record = s.expr(n.X)
	}
	switch {
	case record == nil:
		return nil
	case isName && record.Op == network.OpPrev:
		return s.previousField(record, n.Field)
	case isJSON(record):
		return jsonPart(record, literal(value.OfString(n.Field.Text), stringType))
	case record.Type.Kind != value.Record:
		s.noFields(record.Type, n)
		return nil
	}
	i := s.fieldOf(record.Type, n.Field)
	switch {
	case i < 0:
		return nil
	case record.Op == network.OpConst && !record.Value.IsMissing():
		return s.part(record, i)
	}
	return field(record, i)
}

func (s *scope) noFields(t *value.Type, n *ast.Select) {
	d, text := s.report(diag.UnknownField, n.Field, "%s has no fields", described(t)), quoted(n.X)
	switch {
	case t.Kind == value.Map:
		d.Helpf("write `%s[%q]`", text, n.Field.Text)
	case t.Kind == value.List && (t.Elem.Kind == value.JSON || t.Elem.FieldIndex(n.Field.Text) >= 0):
		d.Helpf("go through its items, as in `[i.%s for i in %s]`, or pick one, as in `%[2]s[0].%[1]s`", n.Field.Text, text)
		if s.aggregate != nil {
			d.Helpf("go through its items, as in `%s`", s.aggregate.withFor(n.X))
		}
	case t.Kind == value.List:
		d.Helpf("pick an item first, as in `%s[0]`, or count them with `len(%[1]s)`", text)
	default:
		s.suggestCall(d.Helpf("only events and records have fields"), n.Field.Text, text)
	}
}

func (s *scope) element(n *ast.Index) *network.Expr {
	if t, name := s.tableNamed(n.X); t != nil {
		return s.row(t, name, n.Index)
	}
	whole, index := s.recordAsMap(s.expr(n.X)), s.expr(n.Index)
	if whole == nil {
		return nil
	}
	switch whole.Type.Kind {
	case value.JSON:
		return s.jsonElement(whole, index, n)
	case value.List:
		index = s.assignExactly(index, intType, n.Index, "an index of a list")
	case value.Map:
		index = s.assign(index, stringType, n.Index, "a key of a map")
	default:
		s.report(diag.BadOperands, n.X, "%s cannot be indexed", described(whole.Type)).
			Helpf("`[…]` is for lists, maps, json and tables; a field is read with a dot, and a part of a text with `strings.slice`")
		return nil
	}
	if index == nil {
		return nil
	}
	return operation(network.OpIndex, whole.Type.Elem.WithOptional(true), whole, index)
}
