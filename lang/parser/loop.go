package parser

import (
	"regexp"

	"github.com/alecthomas/participle/v2/lexer"

	"cep/lang/ast"
	"cep/lang/diag"
)

// item reads an item of a list or an argument of a call, which `for` clauses may follow.
// No other word can follow an expression there, so `for` needs no reserving.
func (p *parser) item() ast.Expr {
	value := p.expr(loosest)
	if next := p.peek(); next.Value == "if" {
		p.fail(diag.UnexpectedToken, p.span(next), "an `if` cannot follow a value", choiceHelp)
	}
	if p.peek().Value != "for" {
		return value
	}
	outer := p.shape
	p.shape = "EXPR for NAME in LIST [if EXPR]"
	n := &ast.For{Value: value}
	for p.accept("for") {
		defer p.nest("expression", nestingHelp)() // each clause is inside those before it
		n.Loops = append(n.Loops, p.loop(p.span(p.previous())))
	}
	n.Span = value.Loc().To(p.span(p.previous()))
	p.shape = outer
	return n
}

// loop reads what follows a `for` or an `each`, which is at the given place.
func (p *parser) loop(at diag.Span) *ast.Loop {
	loop := &ast.Loop{Name: p.variable()}
	if p.accept(",") {
		loop.Key, loop.Name = loop.Name, p.variable()
	}
	p.expect("in")
	loop.Over = p.expr(loosest)
	if p.accept("if") {
		loop.Cond = p.expr(loosest)
	}
	switch next := p.peek(); next.Value {
	case "if":
		p.fail(diag.UnexpectedToken, p.span(next), "this already has an `if`", "join the two conditions with `and`")
	case "else":
		p.fail(diag.UnexpectedToken, p.span(next), "a loop has no `else`", choiceHelp)
	case "where":
		p.fail(diag.UnexpectedToken, p.span(next), "`where` tests a whole match, not an item", "write `if`")
	}
	loop.Span = at.To(p.span(p.previous()))
	return loop
}

func (p *parser) variable() *ast.Name {
	if p.peek().Type != word {
		p.failExpecting("a name for each item")
	}
	return p.name(*p.lex.Next())
}

var loopStart = regexp.MustCompile(`^for(\s*each)?\s+\w+(\s*,|\s+in\b)`)

// atLoop reports whether a token is the `for` of a loop, and not a name or the `for` of `when`.
func (p *parser) atLoop(t *lexer.Token) bool {
	return loopStart.MatchString(p.file.Text[t.Pos.Offset:])
}

const choiceHelp = "to choose a value, write `if c then a else b`; to leave items out, `[i for i in items if c]`"

const strayForHelp = "a `for` follows a value, between `[ ]` or in an aggregate, as in `[i.sku for i in items]`; " +
	"to act on each item, write `each i in items { … }`"
