package check

import (
	"cmp"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
	"cep/stdlib"
	"cep/stdlib/aggregate"
)

// call checks a call. The program's own functions hide the built-in ones, so that a new built-in breaks nothing.
func (s *scope) call(n *ast.Call) *network.Expr {
	name := n.Func.Text
	if n.Module != nil {
		name = n.Module.Text + "." + name
	}
	if f, ok := s.functions.lookup(name); ok {
		return s.apply(f, n)
	}
	f := s.Library.Lookup(name)
	// A host may have had a function `top` before there was such an aggregate.
	if def := aggregate.Lookup(name); def != nil && (f == nil || !def.Ranks) {
		return s.aggregateCall(def, n)
	}
	if f != nil {
		return s.libraryCall(f, n)
	}
	s.unknownFunction(name, n)
	return nil
}

func (s *scope) unknownFunction(name string, n *ast.Call) {
	at := *n.Func
	if n.Module != nil {
		at.Span = n.Module.To(n.Func.Span)
	}
	d := s.unknown(diag.UnknownFunction, &at, "there is no function `%s`", name).
		Helpf("declare it with `func`; those of the library are called with their module, as in `strings.lower(text)`")
	s.suggest(d, name, func() []string { return slices.Concat(s.Library.Names(), aggregate.Names(), s.functions.spellings()) })
	args := "…"
	if n.Module != nil && (s.variableNamed(n.Module.Text) >= 0 || s.sourceNamed(n.Module.Text) != nil || s.localType(n.Module.Text) != nil) {
		args = n.Module.Text
		if len(n.Args) > 0 {
			args += ", …"
		}
	}
	s.suggestCall(d, n.Func.Text, args)
}

// suggestCall proposes the built-in function that has the given name in any module, if there is one.
func (s *scope) suggestCall(d *diag.Diagnostic, name, args string) {
	name = strings.ToLower(name)
	if name == "length" || name == "size" {
		name = "len"
	}
	var fits []string
	for _, full := range slices.Concat(aggregate.Names(), s.Library.Names()) {
		if full == name || strings.HasSuffix(full, "."+name) {
			fits = append(fits, full+"("+args+")")
		}
	}
	if fits != nil {
		d.Helpf("did you mean `%s`?", strings.Join(fits, "` or `"))
	}
}

func (s *scope) libraryCall(f *stdlib.Function, n *ast.Call) *network.Expr {
	if s.Index != nil {
		s.useBuiltIn(n.Func, "function", f.Name, strings.Join(f.Usage(), "\n"), nil)
	}
	args, ok := s.exprs(n.Args)
	if !ok {
		return nil
	}
	given, nodes := slices.Clone(args), n.Args
	if f.Intervals {
		if args, nodes = s.edges(f, n, args); args == nil {
			return nil
		}
	}
	signature := s.signature(f, args)
	if signature == nil {
		s.misfit(f, n, given)
		return nil
	}
	s.newCalls = s.newCalls || sinceVersion2()[signature]
	for i, arg := range args {
		args[i] = s.argument(f, signature, i, arg, nodes[i])
		if args[i] == nil {
			return nil
		}
	}
	return &network.Expr{Op: network.OpCall, Type: signature.ResultType(typesOf(args)), Name: f.Name, Args: args}
}

// signature picks the way to call f. Trying the conversion of a float tells whether only literals go into it.
func (s *scope) signature(f *stdlib.Function, args []*network.Expr) *stdlib.Signature {
	known := make([]stdlib.Arg, len(args))
	for i, arg := range args {
		known[i] = stdlib.Arg{Type: arg.Type, Literal: arg.Op == network.OpConst || arg.Op == network.OpList}
		if arg.Type.Kind == value.Float {
			known[i].Literal = s.convert(arg, decimalType) != nil
		}
	}
	best := f.Resolve(known)
	if best != nil && best.Takes(typesOf(args)) {
		return best
	}
	return cmp.Or(listSignature(f, known), best)
}

func typesOf(exprs []*network.Expr) []*value.Type {
	types := make([]*value.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

func (s *scope) argument(f *stdlib.Function, signature *stdlib.Signature, i int, arg *network.Expr, node ast.Expr) *network.Expr {
	param := signature.Params[i]
	want := cmp.Or(listFor(arg.Type, param.Type), signature.ParamType(i, arg.Type))
	if want != arg.Type {
		arg = s.assign(arg, want, node, "`"+param.Name+"` of `"+f.Name+"`")
	}
	if param.Prepare == nil {
		return arg
	}
	arg = s.finish(arg, node)
	if arg == nil || arg.Op != network.OpConst {
		return arg
	}
	if err := param.Check(arg.Value); err != nil {
		s.report(diag.BadConstant, node, "%v", err).Helpf("%s", exampleOf(f))
		return nil
	}
	return arg
}

func exampleOf(f *stdlib.Function) string {
	if len(f.Examples) == 0 {
		return "it is called as `" + f.Usage()[0] + "`"
	}
	return "an example is: " + f.Examples[0].Expr
}

func (s *scope) misfit(f *stdlib.Function, n *ast.Call, args []*network.Expr) {
	types := make([]string, len(args))
	for i, arg := range args {
		types[i] = shortened(arg.Type.WithOptional(false).String())
	}
	var at ast.Node = n
	if i := soleMisfit(f, args); i >= 0 {
		at = n.Args[i]
	}
	s.report(diag.BadArguments, at, "`%s` does not take (%s)", f.Name, shortened(strings.Join(types, ", "))).
		Helpf("it is called as `%s`", strings.Join(f.Usage(), "` or `"))
}

// soleMisfit returns the last argument without which the call would fit, or -1.
func soleMisfit(f *stdlib.Function, args []*network.Expr) int {
	if f.Intervals || !slices.ContainsFunc(f.Signatures, func(s stdlib.Signature) bool { return len(s.Params) == len(args) }) {
		return -1
	}
	known := make([]stdlib.Arg, len(args))
	for i, arg := range args {
		known[i].Type = arg.Type
	}
	for i, arg := range slices.Backward(args) {
		known[i].Type = nullType
		if f.Resolve(known) != nil {
			return i
		}
		known[i].Type = arg.Type
	}
	return -1
}

// edges replaces the two events that an interval relation is given by the start and the end of each.
func (s *scope) edges(f *stdlib.Function, n *ast.Call, args []*network.Expr) (expanded []*network.Expr, nodes []ast.Expr) {
	if len(args) < 2 {
		s.misfit(f, n, args)
		return nil, nil
	}
	for i, arg := range args[:2] {
		e, ok := s.events.lookup(arg.Type.Name)
		if !ok {
			s.report(diag.BadArguments, n.Args[i], "`%s` relates two events, but this is %s", f.Name, described(arg.Type)).
				Helpf("pass the events themselves; `@start` and `@end` mark their edges")
			return nil, nil
		}
		expanded = append(expanded, field(arg, e.out.Start), field(arg, e.out.End))
		nodes = append(nodes, n.Args[i], n.Args[i])
	}
	return append(expanded, args[2:]...), append(nodes, n.Args[2:]...)
}
