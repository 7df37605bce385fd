package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
	"cep/stdlib/aggregate"
)

// A variable is a name that a `for` or an `each` binds.
type variable struct {
	name *ast.Name
	typ  *value.Type // nil after a mistake in what it goes through
}

// variableNamed returns how many variables are nearer than the one of that name, or -1 if there is none.
func (s *scope) variableNamed(name string) int {
	for i, v := range slices.Backward(s.vars) {
		if v.name.Text == name {
			return len(s.vars) - 1 - i
		}
	}
	return -1
}

func (s *scope) variable(n *ast.Name, index int) *network.Expr {
	v := s.vars[len(s.vars)-1-index]
	s.use(n, v.name)
	if v.typ == nil {
		return nil
	}
	return &network.Expr{Op: network.OpVar, Type: v.typ, Index: index, Name: n.Text}
}

// comprehension checks `[… for …]`.
func (s *scope) comprehension(n *ast.For) *network.Expr {
	loops, yielded := s.loops(n)
	if yielded == nil {
		return nil
	}
	def := aggregate.Lookup("collect")
	if s.bounded(def.ResultType(yielded.Type), n) == nil {
		return nil
	}
	return s.folded(def, loops, yielded)
}

// loops checks `VALUE for …`, and returns the OpFors, which yield nothing yet, and the value.
func (s *scope) loops(n *ast.For) (loops []*network.Expr, yielded *network.Expr) {
	return s.loopsYielding(n, s.expr)
}

// loopsYielding is loops with another way to check the value.
func (s *scope) loopsYielding(n *ast.For, check func(ast.Expr) *network.Expr) (loops []*network.Expr, yielded *network.Expr) {
	outer := len(s.vars)
	for _, loop := range n.Loops {
		loops = append(loops, s.enter(loop, n.Span))
	}
	yielded = check(n.Value)
	s.vars = s.vars[:outer]
	if slices.Contains(loops, nil) {
		return nil, nil
	}
	return loops, yielded
}

// each checks the action of that name.
func (s *scope) each(n *ast.Each) network.Action {
	outer := len(s.vars)
	loop := s.enter(n.Loop, n.Span)
	if len(n.Actions) == 0 {
		s.report(diag.Incomplete, opening(n), "this `each` does nothing").Helpf("put an `emit` or a `set` between its braces")
	}
	body := s.actions(n.Actions)
	s.vars = s.vars[:outer]
	return network.Action{Type: -1, State: -1, Each: s.finish(loop, n.Loop), Body: body}
}

// enter checks one loop, and leaves its variables in scope. An editor is to offer them in the given span.
func (s *scope) enter(n *ast.Loop, visible diag.Span) *network.Expr {
	over := s.goneThrough(n)
	item := s.itemType(n, over)
	loop := &network.Expr{Op: network.OpFor, Type: nullType, Index: 1, Name: n.Name.Text}
	if n.Key != nil {
		if n.Key.Text == n.Name.Text {
			s.duplicate(n.Name, n.Key)
		}
		s.vars = append(s.vars, variable{n.Key, stringType})
		loop.Index, loop.Name = 2, n.Key.Text+", "+n.Name.Text
	}
	s.vars = append(s.vars, variable{n.Name, item})
	s.indexVariables(visible, s.vars[len(s.vars)-loop.Index:])

	condition := always()
	if n.Cond != nil {
		condition = s.condition(n.Cond, "the condition of `if`")
	}
	if item == nil || condition == nil {
		return nil
	}
	loop.Args = []*network.Expr{over, condition}
	return loop
}

func always() *network.Expr { return literal(value.OfBool(true), boolType) }

// goneThrough checks what follows `in`, where a collection or a fixed table may stand as a whole.
func (s *scope) goneThrough(n *ast.Loop) *network.Expr {
	if name, ok := ast.Unparen(n.Over).(*ast.Name); ok && s.variableNamed(name.Text) < 0 {
		local := s.localType(name.Text)
		if src := s.sourceNamed(name.Text); src != nil && src != s.source && src.isCollection() && !hasItems(local) {
			return s.eventsOf(src, name)
		}
	}
	if t, name := s.tableNamed(n.Over); t != nil {
		return s.rowsOf(t, name)
	}
	if n.Key != nil {
		return s.recordAsMap(s.expr(n.Over))
	}
	return s.expr(n.Over)
}

func hasItems(t *value.Type) bool { return t != nil && (t.Elem != nil || t.Kind == value.JSON) }

func (s *scope) eventsOf(src *source, n *ast.Name) *network.Expr {
	s.use(n, src.decl.Name)
	if src.event == nil || !s.mayReadOuter(n) || !s.depend(reads{now: src.readsNow}, n) {
		return nil
	}
	return &network.Expr{
		Op: network.OpAggregate, Type: value.ListOf(src.record()), Name: "events", Index: src.index,
		Args: []*network.Expr{operation(network.OpItem, src.record())},
	}
}

func (s *scope) rowsOf(t *table, n *ast.Name) *network.Expr {
	s.use(n, &t.entity)
	if t.isLive() {
		s.report(diag.BadLoop, n, "`%s` is a live table, whose rows have no order and no bound, so nothing can go through it", n.Text).
			Helpf("look a row up with `%s[KEY]`, or keep the events in a window, as in `with w: %s over sliding(1h)`", n.Text, t.decl.Type.Text)
		return nil
	}
	if !s.reach(reads{tables: []*table{t}}, n, t.described()) || !s.resolve(t, n.Span) {
		return nil
	}
	return reference(network.OpRow, value.ListOf(t.event.out.Record), t.index)
}

// itemType returns the type of a loop's last variable, or nil if the loop cannot go through that.
func (s *scope) itemType(n *ast.Loop, over *network.Expr) *value.Type {
	if over == nil {
		return nil
	}
	word, text := opening(n).Text, quoted(n.Over)
	switch t := over.Type; {
	case t.Kind == value.JSON:
		return optionalJSON
	case t.Kind == value.List && n.Key == nil, t.Kind == value.Map && n.Key != nil:
		return t.Elem
	case t.Kind == value.List:
		s.report(diag.BadLoop, n.Key, "two names are for the keys and values of a map, but this is %s", described(t)).
			Helpf("write `%s %s in %s`", word, n.Name.Text, text)
	case t.Kind == value.Map:
		s.report(diag.BadLoop, n.Name, "a map has keys and values, and each needs a name").Helpf("write `%s k, v in %s`", word, text)
	default:
		s.report(diag.BadLoop, n.Over, "`%s` cannot go through %s", word, described(t)).Helpf("%s", loopCure(t, text))
	}
	return nil
}

func loopCure(t *value.Type, text string) string {
	switch {
	case t.Kind == value.String:
		return "cut a text up with `strings.split(" + text + ", \",\")`, or read the JSON in it with `json.parse(" + text + ")`"
	case t.Name != "":
		return "name one of its lists, as in `" + text + ".FIELD`; only a source with a window or a repetition has many events"
	}
	return "it takes a list, a map, a json, a collection or a fixed table"
}

// strayFor reports a `for` as the argument of something that is no aggregate.
func (s *scope) strayFor(n *ast.For) {
	s.report(diag.BadLoop, n, "only an aggregate takes a bare `for`").Helpf("make a list of it: `[%s]`", quoted(n))
}
