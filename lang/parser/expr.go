package parser

import (
	"fmt"

	"cep/lang/ast"
	"cep/lang/diag"
)

// A precedence says how tightly an operator binds.
type precedence int

const (
	loosest precedence = iota // if
	disjunction
	conjunction
	negation
	comparison
	coalescing
	additive
	multiplicative
	prefix
)

// binding returns the precedence of the binary operator that starts with the
// given token, or loosest if none does. After an operand, `not` starts `not in`.
func binding(spelling string) precedence {
	switch ast.Op(spelling) {
	case ast.Or:
		return disjunction
	case ast.And:
		return conjunction
	case ast.Eq, ast.Ne, ast.Lt, ast.Le, ast.Gt, ast.Ge, ast.In, ast.Not:
		return comparison
	case ast.Coalesce:
		return coalescing
	case ast.Add, ast.Sub:
		return additive
	case ast.Mul, ast.Div, ast.Rem:
		return multiplicative
	default:
		return loosest
	}
}

// wholeExpr reads an expression that is not part of another.
func (p *parser) wholeExpr(weakest precedence) ast.Expr {
	e := p.expr(weakest)
	p.checkHeight(e)
	return e
}

// checkHeight refuses a tree that is too high for later passes to recurse over.
func (p *parser) checkHeight(e ast.Node) {
	// Each level takes at least a byte, so nearly all expressions need no walk.
	if at := e.Loc(); at.End-at.Start > maxHeight && higher(e, maxHeight) {
		p.fail(diag.TooDeep, at, fmt.Sprintf("this expression chains more than %d operators", maxHeight),
			nestingHelp+", or test against a list with `in`")
	}
}

// higher reports whether the tree under root has more than the given number of levels.
func higher(root ast.Node, levels int) bool {
	found := levels < 0
	ast.Inspect(root, func(n ast.Node) bool {
		if n != root && !found {
			found = higher(n, levels-1)
		}
		return n == root && !found
	})
	return found
}

// expr reads an expression whose operators bind at least as tightly as weakest.
func (p *parser) expr(weakest precedence) ast.Expr {
	x := p.unary(weakest)
	for compared := false; ; {
		level := binding(p.peek().Value)
		if level == loosest || level < weakest {
			return x
		}
		first := p.lex.Next()
		op := ast.Op(first.Value)
		if op == ast.Not {
			p.expect("in")
			op = ast.NotIn
		}
		at := p.since(first)
		if compared && level == comparison {
			p.fail(diag.ChainedComparison, at, "comparisons cannot be chained", "join two with `and`, as in `1 < x and x < 9`")
		}
		compared = level == comparison
		y := p.expr(level + 1)
		x = &ast.Binary{Span: x.Loc().To(y.Loc()), Op: op, OpSpan: at, X: x, Y: y}
	}
}

func (p *parser) unary(weakest precedence) ast.Expr {
	first := p.peek()
	var level precedence
	switch first.Value {
	case "if":
		level = loosest
	case "not":
		level = negation
	case "-":
		level = prefix
	default:
		return p.postfix(p.primary())
	}
	if level < weakest {
		p.fail(diag.UnexpectedToken, p.span(first), fmt.Sprintf("`%s` binds more loosely than the operator before it", first.Value),
			fmt.Sprintf("put parentheses around it: `(%s …)`", first.Value))
	}
	defer p.nest("expression", nestingHelp)()
	if level == loosest {
		return p.conditional()
	}
	p.lex.Next()
	x := p.expr(level)
	return &ast.Unary{Span: p.since(first), Op: ast.Op(first.Value), X: x}
}

// conditional reads a chain of `else if` in a loop, since its author sees no nesting in it.
func (p *parser) conditional() ast.Expr {
	outer := p.shape
	p.shape = "if EXPR then EXPR else EXPR"
	var chain []*ast.If
	for p.accept("if") {
		link := &ast.If{Span: p.span(p.previous())}
		link.Cond = p.expr(loosest)
		p.expect("then")
		link.Then = p.expr(loosest)
		p.expect("else")
		chain = append(chain, link)
	}
	rest := p.expr(loosest)
	for i := len(chain) - 1; i >= 0; i-- {
		chain[i].Else, chain[i].End = rest, rest.Loc().End
		rest = chain[i]
	}
	p.shape = outer
	return rest
}

func (p *parser) postfix(x ast.Expr) ast.Expr {
	for {
		switch p.peek().Value {
		case ".":
			p.lex.Next()
			if p.peek().Type != word {
				p.failExpecting("a name after `.`")
			}
			field := p.name(*p.lex.Next())
			x = &ast.Select{Span: x.Loc().To(field.Span), X: x, Field: field}
		case "[":
			index := p.index()
			x = &ast.Index{Span: x.Loc().To(p.span(p.previous())), X: x, Index: index}
		case "(":
			x = p.call(x)
		default:
			return x
		}
	}
}

func (p *parser) call(callee ast.Expr) *ast.Call {
	call := &ast.Call{}
	switch callee := callee.(type) {
	case *ast.Name:
		call.Func = callee
	case *ast.Select:
		module, ok := callee.X.(*ast.Name)
		if !ok {
			p.fail(diag.UnexpectedToken, callee.Field.Span, "values have no methods",
				"call a library function with the value first, as in `strings.lower(x)`")
		}
		call.Module, call.Func = module, callee.Field
	default:
		p.fail(diag.UnexpectedToken, p.span(p.peek()), "only a function can be called", "is an operator missing before this `(`?")
	}
	p.each(")", func() { call.Args = append(call.Args, p.item()) })
	call.Span = callee.Loc().To(p.span(p.previous()))
	return call
}

func (p *parser) primary() ast.Expr {
	first := p.peek()
	switch first.Type {
	case word:
		return p.name(*p.lex.Next())
	case number:
		return p.number(p.lex.Next())
	case quoted:
		return p.string(p.lex.Next())
	}
	switch first.Value {
	case "true", "false":
		return &ast.Bool{Span: p.span(p.lex.Next()), Value: first.Value == "true"}
	case "null":
		return &ast.Null{Span: p.span(p.lex.Next())}
	case "(":
		return p.paren()
	case "[":
		return p.list()
	case "{":
		return p.record()
	}
	p.failExpecting("an expression")
	return nil
}

func (p *parser) paren() *ast.Paren {
	defer p.nest("expression", nestingHelp)()
	first := p.lex.Next()
	x := p.expr(loosest)
	p.expect(")")
	return &ast.Paren{Span: p.since(first), X: x}
}

// index reads [EXPR], or the parts of a compound key, which it returns as a list.
func (p *parser) index() ast.Expr {
	first := p.peek()
	switch second := p.peekSecond(); second.Value {
	case "]":
		p.lex.Next()
		p.failExpecting("an expression")
	case "*":
		p.fail(diag.UnexpectedToken, p.span(second), "`[*]` is only for the path of `@from`",
			"go through the items with `for`, as in `[i.sku for i in items]`")
	}
	var parts []ast.Expr
	p.each("]", func() { parts = append(parts, p.expr(loosest)) })
	if len(parts) == 1 {
		return parts[0]
	}
	return &ast.List{Span: p.since(first), Items: parts}
}

// each reads an opening bracket, then items with commas between, then the closing bracket.
func (p *parser) each(closing string, item func()) {
	defer p.nest("expression", nestingHelp)()
	p.lex.Next()
	for !p.accept(closing) {
		item()
		if !p.accept(",") && p.peek().Value != closing {
			p.failExpecting("`,` or `" + closing + "`")
		}
	}
}

func (p *parser) list() *ast.List {
	first := p.peek()
	var items []ast.Expr
	p.each("]", func() { items = append(items, p.item()) })
	for _, item := range items {
		if _, isFor := item.(*ast.For); isFor && len(items) > 1 {
			p.fail(diag.UnexpectedToken, item.Loc(), "a `for` must be alone between `[` and `]`",
				"for several values of each item, write `[{ a: i.a, b: i.b } for i in items]`")
		}
	}
	return &ast.List{Span: p.since(first), Items: items}
}

func (p *parser) record() *ast.Record {
	first := p.peek()
	var entries []*ast.Entry
	p.each("}", func() { entries = append(entries, p.entry()) })
	return &ast.Record{Span: p.since(first), Entries: entries}
}

func (p *parser) entry() *ast.Entry {
	first := p.peek()
	if first.Type != word && first.Type != label {
		p.failExpecting("a field or `}`")
	}
	name := p.name(*p.lex.Next())
	if first.Type == label {
		value := p.expr(loosest)
		return &ast.Entry{Span: p.since(first), Name: name, Value: value}
	}
	if next := p.peek().Value; next == "." || next == "(" || next == "[" || next == "=" || binding(next) != loosest {
		p.fail(diag.UnexpectedToken, name.Span, "this field needs a name", "write `NAME: EXPR`; only a lone name stands for itself")
	}
	return &ast.Entry{Span: name.Span, Name: name, Value: name}
}
