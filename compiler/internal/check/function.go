package check

import (
	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// A function is one that the program declares.
//
// One that reads a table, a state or the time is written out in each rule that calls it. So the functions of
// a compiled program read only their parameters, and all that a rule depends on stands in the rule.
type function struct {
	entity
	decl   *ast.Func
	index  int // given once its body is checked, and so after those of all that it calls
	out    *network.Func
	result *value.Type
	params namespace[int]
	reads  reads
}

func (f *function) define(c *checker) bool {
	f.out = &network.Func{Name: f.name.Text}
	ok := true
	for i, p := range f.decl.Params {
		t := c.typeOf(p.Type)
		isNew := f.params.add(c, p.Name, i)
		ok = ok && isNew && t != nil
		f.out.Params = append(f.out.Params, t)
	}
	c.indexFunction(f)
	s := &scope{checker: c, place: "a function", function: f}
	f.result = c.typeOf(f.decl.Result)
	if f.result == nil {
		s.expr(f.decl.Body)
		return false
	}
	f.out.Body = s.typed(f.decl.Body, f.result, "the result of `"+f.name.Text+"`")
	f.reads = s.reads
	if !ok || f.out.Body == nil {
		return false
	}
	if f.reads.anything() {
		return c.fitsInline(f)
	}
	f.index = len(c.program.Funcs)
	c.program.Funcs = append(c.program.Funcs, f.out)
	c.funcSteps = append(c.funcSteps, c.measure(f.out.Body).steps)
	return true
}

func (c *checker) fitsInline(f *function) bool {
	fits := c.measure(f.out.Body).steps <= maxWrittenOut
	if !fits {
		c.report(diag.TooLarge, f.name, "`%s` reads tables, states or the time, and takes more than %d steps", f.name.Text, maxWrittenOut).
			Helpf("read them in the rule, and pass the values as arguments")
	}
	return fits
}

// apply checks a call of one of the program's functions.
func (s *scope) apply(f *function, call *ast.Call) *network.Expr {
	s.use(call.Func, &f.entity)
	args, ok := s.exprs(call.Args)
	isUsable, inReach := s.resolve(f, call.Func.Span), true
	if f.reads.anything() { // even if it is broken: the cause may be a cycle through what it reads
		inReach = s.reach(f.reads, call.Func, "a function of tables, states or the time")
	}
	if !ok || !isUsable || !inReach {
		return nil
	}
	if len(args) != len(f.out.Params) {
		s.report(diag.BadArguments, call, "`%s` takes %s, not %d", f.name.Text, phrase.Count(len(f.out.Params), "argument"), len(args)).
			Helpf("it is declared as `%s`", f.signature())
		return nil
	}
	optional := f.out.Body.Type.Optional
	for i, want := range f.out.Params {
		optional = optional || args[i].Type.Optional && !want.Optional
		args[i] = s.assign(args[i], want, call.Args[i], "`"+f.decl.Params[i].Name.Text+"` of `"+f.name.Text+"`")
		ok = ok && args[i] != nil
	}
	if !ok {
		return nil
	}
	t := optionalIf(optional, f.result)
	if !f.reads.anything() {
		return &network.Expr{Op: network.OpApply, Type: t, Index: f.index, Args: args}
	}
	if !s.admit(f.out.Body, call) {
		return nil
	}
	return s.writeOut(f, args, t, call)
}

// writeOut returns the function's body as an expression of type t, with the arguments in place of the parameters.
func (s *scope) writeOut(f *function, args []*network.Expr, t *value.Type, call *ast.Call) *network.Expr {
	lacking := literal(value.OfBool(false), boolType)
	for i, arg := range args {
		if !f.out.Params[i].Optional {
			lacking = operation(network.OpOr, boolType, lacking, operation(network.OpIsMissing, boolType, arg))
		}
	}
	body := rewrite(f.out.Body, 0, func(leaf *network.Expr, bound int) *network.Expr {
		if leaf.Op == network.OpParam {
			return retyped(s.shifted(args[leaf.Index], bound, call), f.out.Params[leaf.Index])
		}
		return retyped(leaf, leaf.Type)
	})
	return operation(network.OpIf, t, lacking, missing(t), body)
}

// retyped returns e with a type that it is assignable to. As a copy, it is no longer open to conversion as a literal.
func retyped(e *network.Expr, t *value.Type) *network.Expr {
	copied := *e
	copied.Type = optionalIf(e.Type.Optional, t)
	return &copied
}

func (f *function) signature() string {
	text := f.name.Text + "("
	for i, p := range f.decl.Params {
		if i > 0 {
			text += ", "
		}
		text += p.Name.Text + ": " + quoted(p.Type)
	}
	return text + "): " + quoted(f.decl.Result)
}
