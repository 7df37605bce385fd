package parser

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"cep/lang/ast"
	"cep/lang/diag"
)

const (
	onShape    = "on [next | any] [NAME:] Type[(FILTER)] [by FIELD] [REPETITION | over WINDOW]"
	thenShape  = "then [next | any | no] [NAME:] Type[(FILTER)] [by FIELD] [REPETITION] [gap DURATION]"
	groupShape = "(SOURCE then SOURCE …) [REPETITION] [gap DURATION]"
)

func (p *parser) on() *ast.Step {
	first := p.lex.Next()
	switch p.peek().Value {
	case "next":
		return p.stepAfterWord(first, ast.On, ast.OnNext)
	case "any":
		return p.stepAfterWord(first, ast.On, ast.OnAny)
	}
	return p.step(first, ast.On)
}

func (p *parser) then() *ast.Step {
	first := p.lex.Next()
	switch {
	case p.accept("next"):
		if p.peek().Value == "no" {
			return p.stepAfterWord(first, ast.ThenNext, ast.ThenNextNo)
		}
		return p.step(first, ast.ThenNext)
	case p.accept("any"):
		return p.step(first, ast.ThenAny)
	case p.accept("no"):
		return p.step(first, ast.ThenNo)
	case p.peek().Value == "not":
		p.fail(diag.UnexpectedToken, p.span(p.peek()), "a step cannot start with `not`", "for an event that must not come, write `then no`")
	}
	return p.step(first, ast.Then)
}

// step reads the sources of a step that began at first.
func (p *parser) step(first *lexer.Token, kind ast.StepKind) *ast.Step {
	sources := p.sources()
	return &ast.Step{Span: p.since(first), Kind: kind, Sources: sources}
}

// stepAfterWord reads the rest of a step, from a word that may be a keyword or the name of a type.
//
//	on any A and B          a keyword, since a source follows
//	on any emit …           a type, since none does
//	on any (A then B) or C  a keyword, since no filter follows
//	on any(a or b)          a type, since a filter clings to it
//	on any (a or b)         either, so the tree has both
func (p *parser) stepAfterWord(first *lexer.Token, asType, asKeyword ast.StepKind) *ast.Step {
	readType := func() *ast.Step { return p.step(first, asType) }
	readKeyword := func() *ast.Step {
		p.lex.Next()
		return p.step(first, asKeyword)
	}
	next := p.peekSecond()
	if startsSource(next) {
		return readKeyword()
	}
	if next.Value != "(" {
		return readType()
	}
	// An expression has no steps in it, so however groups nest, no token is read more than a few times.
	if !p.parsesAfterWord(func() { p.paren() }) {
		return readKeyword()
	}
	if p.clings(next) || !p.parsesAfterWord(func() { p.group() }) {
		return readType()
	}
	start := p.lex.MakeCheckpoint()
	asFilter := readType()
	p.lex.LoadCheckpoint(start)
	step := readKeyword()
	step.AsFilter = asFilter
	return step
}

// clings reports whether a token follows the current one with nothing between them.
func (p *parser) clings(next *lexer.Token) bool { return next.Pos.Offset == p.span(p.peek()).End }

// startsSource reports whether a token is a name that could not go on from the name of a type.
func startsSource(t *lexer.Token) bool {
	_, opensClause := clauseForms[t.Value]
	return t.Type == label || t.Type == word && !opensClause && !slices.Contains([]string{"by", "gap", "over"}, t.Value)
}

// parsesAfterWord reports whether parse would succeed after the current token. It takes none.
func (p *parser) parsesAfterWord(parse func()) bool {
	start, nesting, shape := p.lex.MakeCheckpoint(), p.nesting, p.shape
	p.lex.Next()
	mistake := p.try(parse)
	p.lex.LoadCheckpoint(start)
	p.nesting, p.shape = nesting, shape
	return mistake == nil
}

// A group marks the field that holds brackets with steps in them.
type group interface{ ast.Node }

func (p *parser) group() *ast.Group {
	first, outer := p.peek(), p.shape
	if first.Value != "(" {
		p.failExpecting("a name")
	}
	defer p.nest("group", "split the pattern into rules that read each other's events")()
	p.lex.Next()
	p.shape = groupShape
	p.checkFirstInGroup()
	steps := []*ast.Step{p.step(p.peek(), ast.FirstInGroup)}
	for p.peek().Value == "then" {
		steps = append(steps, p.then())
	}
	if !p.accept(")") {
		p.failExpecting("`then`, `and`, `or` or `)`")
	}
	p.shape = outer
	return &ast.Group{Span: p.since(first), Steps: steps}
}

// checkFirstInGroup refuses the words that open a step, directly after a bracket.
// But for `then` they may be the names of types, so they count only if a source or a group follows.
func (p *parser) checkFirstInGroup() {
	t, next := p.peek(), p.peekSecond()
	opensGroup := next.Value == "(" && !p.clings(next)
	if t.Value != "then" && !startsSource(next) && !opensGroup {
		return
	}
	switch t.Value {
	case "no":
		p.fail(diag.BadGroup, p.span(t), "a group cannot start with `no`: only an event can begin it",
			"put the `no` before the bracket, as in `then no A then (B then C)`")
	case "next", "any", "then":
		p.fail(diag.BadGroup, p.span(t), "a group starts with a source, and not with `"+t.Value+"`",
			"the words before the bracket govern its first step, as in `then next (A then B)`")
	}
}
