package parser

import (
	"cmp"

	"github.com/alecthomas/participle/v2/lexer"

	"cep/lang/ast"
	"cep/lang/diag"
)

// sources reads SOURCE, or several with `and` or `or` between them.
func (p *parser) sources() []*ast.Source {
	sources := []*ast.Source{p.source()}
	for p.accept("and") || p.accept("or") {
		join := ast.Op(p.previous().Value)
		next := p.source()
		next.Join = join
		sources = append(sources, next)
	}
	return sources
}

func (p *parser) source() *ast.Source {
	if kind := p.peek().Type; kind != word && kind != label && p.peek().Value != "(" {
		p.failExpecting("the name of an event type")
	}
	s := read[*ast.Source, source](p)
	p.refuseHabits(s)
	return s
}

// misplacedWords has the repair for a word that was taken for a type, although a source follows it.
var misplacedWords = map[string]string{
	"every": "remove it: every event that fits starts an attempt, and `reuse` lets matches overlap",
	"any":   "it stands once, directly after `on` or `then`, and covers the whole step",
	"next":  "it stands once, directly after `on` or `then`, as in `then next A or B` and `then next no A`",
	"no":    "it stands once, after `then` or `then next`, as in `then no A or B`",
}

// refuseHabits explains what other pattern languages would go on with after a source.
func (p *parser) refuseHabits(s *ast.Source) {
	bareWord := "" // the type's name, if that is all of the source
	if s.Type != nil && s.Span == s.Type.Span {
		bareWord = s.Type.Text
	}
	switch next := p.peek(); {
	case next.Value == "|":
		p.fail(diag.UnexpectedToken, p.span(next), "`|` does not join sources", "write `or`")
	case next.Value == "?" && s.Repeat != nil && s.Repeat.End == s.End:
		p.fail(diag.UnexpectedToken, p.span(next), "a repetition cannot have a `?` after it",
			"remove it: a repetition already gives way to the next step, and `while true` makes it greedy")
	case bareWord == "every" && next.Type == number:
		p.fail(diag.UnexpectedToken, s.Span, "`every` is a trigger of its own", "write `every "+next.Value+"` with no `on`, below the rule's `with` clauses")
	case misplacedWords[bareWord] != "" && startsSource(next) && !p.startsLine(next):
		p.fail(diag.UnexpectedToken, s.Span, "`"+bareWord+"` cannot stand here", misplacedWords[bareWord])
	}
}

type source struct {
	Name       lexer.Token `parser:"@Label?"`
	Type       lexer.Token `parser:"( @Word"`
	Filter     ast.Expr    `parser:"  ('(' @@ ')')?"`
	Group      group       `parser:"| @@ )"`
	Key        *sourceKey  `parser:"@@?"`
	Repeat     *repeat     `parser:"@@?"`
	Gap        *gap        `parser:"@@?"`
	Conditions []condition `parser:"(@@+"`
	LateGap    *gap        `parser:" @@?)?"`
	Window     *window     `parser:"('over' @@)?"`
}

type condition struct {
	Tokens []lexer.Token
	Word   string   `parser:"@('while' | 'until')"`
	Cond   ast.Expr `parser:"@@"`
}

type sourceKey struct {
	Tokens []lexer.Token
	First  lexer.Token `parser:"'by' @Word"`
	More   []named     `parser:"(',' @@)*"`
}

type repeat struct {
	Tokens []lexer.Token
	Sign   string   `parser:"  @('+' | '*' | '?')"`
	Min    ast.Expr `parser:"| '{' @@"`
	Open   bool     `parser:"  ('}' | ',' (@'}'"`
	Max    ast.Expr `parser:"              | @@ '}'))"`
}

// operand marks the fields whose expression ends before an `and` or an `or`,
// which there join sources.
type operand interface{ ast.Expr }

type gap struct {
	Tokens []lexer.Token
	First  operand `parser:"'gap' @@"`
	Second operand `parser:"('..' @@)?"`
}

type window struct {
	Tokens []lexer.Token
	Kind   lexer.Token `parser:"@Word"`
	Args   []ast.Expr  `parser:"'(' @@ (',' @@)* ')'"`
	Offset operand     `parser:"('offset' @@)?"`
}

func (g source) node(p *parser, at diag.Span) *ast.Source {
	s := &ast.Source{Span: at, Name: p.name(g.Name), Type: p.name(g.Type), Filter: g.Filter, Key: p.key((*key)(g.Key))}
	if r := g.Repeat; r != nil {
		s.Repeat = &ast.Repeat{Span: p.covering(r.Tokens), Kind: r.kind(), Min: r.Min, Max: r.Max}
	}
	s.Group, _ = g.Group.(*ast.Group)
	s.Condition = p.condition(g.Conditions)
	if g.Gap != nil && g.LateGap != nil {
		p.fail(diag.UnexpectedToken, p.covering(g.LateGap.Tokens), "this source already has a `gap`", "remove one")
	}
	if r := cmp.Or(g.Gap, g.LateGap); r != nil {
		s.Gap = &ast.Gap{Span: p.covering(r.Tokens), Max: r.First}
		if r.Second != nil {
			s.Gap.Min, s.Gap.Max = r.First, r.Second
		}
	}
	if w := g.Window; w != nil {
		s.Window = &ast.Window{Span: p.covering(w.Tokens), Kind: p.name(w.Kind), Args: w.Args, Offset: w.Offset}
	}
	return s
}

func (p *parser) condition(all []condition) *ast.Condition {
	if len(all) == 0 {
		return nil
	}
	if len(all) > 1 {
		p.fail(diag.BadCondition, p.span(&all[1].Tokens[0]), "a repetition has one `while` or one `until`",
			"join the conditions with `and` or `or`; one on each event alone goes in the filter")
	}
	return &ast.Condition{Span: p.covering(all[0].Tokens), Until: all[0].Word == "until", Cond: all[0].Cond}
}

func (g *repeat) kind() ast.RepeatKind {
	switch {
	case g.Sign != "":
		return ast.RepeatKind(g.Sign)
	case g.Open:
		return ast.AtLeast
	case g.Max != nil:
		return ast.Between
	}
	return ast.Exactly
}
