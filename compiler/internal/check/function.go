package check

import (
	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// A function is one that the program declares.
type function struct {
	entity
	decl   *ast.Func
	index  int // given once its body is checked, and so after those of all that it calls
	out    *network.Func
	result *value.Type
	params namespace[int]
}

func (f *function) define(c *checker) bool {
	f.out = &network.Func{Name: f.name.Text}
	ok := true
	for i, p := range f.decl.Params {
		t := c.typeOf(p.Type)
		ok = f.params.add(c, p.Name, i) && t != nil && ok
		f.out.Params = append(f.out.Params, t)
	}
	c.indexFunction(f)
	s := &scope{checker: c, place: "a function", function: f}
	if f.result = c.typeOf(f.decl.Result); f.result == nil {
		s.expr(f.decl.Body)
		return false
	}
	f.out.Body = s.typed(f.decl.Body, f.result, "the result of `"+f.name.Text+"`")
	if !ok || f.out.Body == nil {
		return false
	}
	f.index = len(c.program.Funcs)
	c.program.Funcs = append(c.program.Funcs, f.out)
	c.funcSteps = append(c.funcSteps, c.measure(f.out.Body).steps)
	return true
}

// apply checks a call of one of the program's functions.
func (s *scope) apply(f *function, call *ast.Call) *network.Expr {
	s.use(call.Func, &f.entity)
	args, ok := s.exprs(call.Args)
	if !s.resolve(f, call.Func.Span) || !ok {
		return nil
	}
	if len(args) != len(f.out.Params) {
		s.report(diag.BadArguments, call, "`%s` takes %s, not %d", f.name.Text, plural(len(f.out.Params), "argument"), len(args)).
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
	return &network.Expr{Op: network.OpApply, Type: optionalIf(optional, f.result), Index: f.index, Args: args}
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
