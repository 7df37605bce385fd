package parser

import (
	"fmt"

	"github.com/alecthomas/participle/v2/lexer"

	"cep/lang/ast"
	"cep/lang/diag"
)

// declWords are the keys of declForms. They stand apart because the parsers in that map need them, and Go refuses
// a variable whose value refers to itself.
var declWords = []string{"event", "rule", "channel", "const", "func", "state", "table", "import"}

var declForms = map[string]form[ast.Decl]{
	"import":  {read[ast.Decl, importDecl], `import "PATH"`},
	"const":   {read[ast.Decl, constDecl], "const NAME = EXPR"},
	"func":    {read[ast.Decl, funcDecl], "func NAME(NAME: TYPE, …): TYPE = EXPR"},
	"event":   {read[ast.Decl, eventDecl], "event Name { NAME: TYPE … }"},
	"channel": {read[ast.Decl, channelDecl], `channel NAME: Type | … [from "TOPIC" | to "TOPIC"] [format "NAME"] [tag "FIELD"] [lateness DURATION] [replicated] [passive]`},
	"state":   {read[ast.Decl, stateDecl], "state NAME: TYPE = EXPR [by FIELD, … | global] ttl DURATION"},
	"table":   {read[ast.Decl, tableDecl], `table NAME: Type by FIELD, … [ttl DURATION] [delete when EXPR] [from "PATH"]`},
	"rule":    {read[ast.Decl, ruleDecl], "rule NAME [by FIELD, … | global] [@meta({ NAME: EXPR, … })] { on … emit … }"},
}

// text marks the fields that hold a string without interpolation, always an *ast.Text.
type text interface{ ast.Node }

func asText(t text) *ast.Text {
	node, _ := t.(*ast.Text) // nil if it was left out
	return node
}

// named is a word where a grammar collects several.
type named struct {
	Word lexer.Token `parser:"@Word"`
}

func (p *parser) names(first lexer.Token, more []named) []*ast.Name {
	if first.Value == "" {
		return nil
	}
	names := []*ast.Name{p.name(first)}
	for _, n := range more {
		names = append(names, p.name(n.Word))
	}
	return names
}

type importDecl struct {
	Path text `parser:"'import' @@"`
}

func (g importDecl) node(_ *parser, at diag.Span) ast.Decl {
	return &ast.Import{Span: at, Path: asText(g.Path)}
}

type constDecl struct {
	Name  lexer.Token `parser:"'const' @Word"`
	Value ast.Expr    `parser:"'=' @@"`
}

func (g constDecl) node(p *parser, at diag.Span) ast.Decl {
	return &ast.Const{Span: at, Name: p.name(g.Name), Value: g.Value}
}

type funcDecl struct {
	Name lexer.Token `parser:"'func' @Word '('"`
}

type funcBody struct {
	Result ast.Type `parser:"')' ':' @@"`
	Body   ast.Expr `parser:"'=' @@"`
}

func (g funcDecl) node(p *parser, at diag.Span) ast.Decl {
	var params []*ast.Param
	for more := p.peek().Value != ")"; more; more = p.accept(",") {
		params = append(params, p.param("a parameter"))
	}
	if p.peek().Value != ")" {
		p.failExpecting("`,` or `)`")
	}
	f := read[*ast.Func, funcBody](p)
	f.Span, f.Name, f.Params = at.To(f.Span), p.name(g.Name), params
	return f
}

func (g funcBody) node(_ *parser, at diag.Span) *ast.Func {
	return &ast.Func{Span: at, Result: g.Result, Body: g.Body}
}

type eventDecl struct {
	Name  lexer.Token `parser:"'event' @Word"`
	Attrs []attr      `parser:"@@* '{'"`
}

func (g eventDecl) node(p *parser, at diag.Span) ast.Decl {
	event := &ast.Event{Name: p.name(g.Name), Attrs: p.attrs(g.Attrs)}
	p.shape = "NAME: TYPE [@ATTRIBUTE…] [= EXPR]"
	for !p.accept("}") {
		if p.peek().Type != label {
			p.failLabel("a field or `}`")
		}
		event.Fields = append(event.Fields, read[*ast.Field, field](p))
		p.accept(",")
	}
	event.Span = at.To(p.span(p.previous()))
	return event
}

type field struct {
	Name  lexer.Token `parser:"@Label"`
	Type  ast.Type    `parser:"@@"`
	Attrs []attr      `parser:"@@*"`
	Value ast.Expr    `parser:"('=' @@"`
	After []attr      `parser:" @@*)?"`
}

func (g field) node(p *parser, at diag.Span) *ast.Field {
	attrs := append(p.attrs(g.Attrs), p.attrs(g.After)...)
	return &ast.Field{Span: at, Name: p.name(g.Name), Type: g.Type, Attrs: attrs, Value: g.Value}
}

type attr struct {
	Tokens []lexer.Token
	Name   lexer.Token `parser:"@Attribute"`
	Args   []text      `parser:"('(' @@ (',' @@)* ')')?"`
}

func (p *parser) attrs(captured []attr) []*ast.Attr {
	var attrs []*ast.Attr
	for _, g := range captured {
		a := &ast.Attr{Span: p.covering(g.Tokens), Name: p.name(g.Name)}
		for _, arg := range g.Args {
			a.Args = append(a.Args, asText(arg))
		}
		attrs = append(attrs, a)
	}
	return attrs
}

type channelDecl struct {
	Name    lexer.Token     `parser:"'channel' @Label"`
	Type    lexer.Token     `parser:"@Word"`
	More    []named         `parser:"('|' @@)*"`
	Options []channelOption `parser:"@@*"`
}

type channelOption struct {
	Tokens     []lexer.Token
	From       text        `parser:"  'from' @@"`
	To         text        `parser:"| 'to' @@"`
	Tag        text        `parser:"| 'tag' @@"`
	Format     text        `parser:"| 'format' @@"`
	Lateness   ast.Expr    `parser:"| 'lateness' @@"`
	Replicated lexer.Token `parser:"| @'replicated'"`
	Passive    lexer.Token `parser:"| @'passive'"`
}

func (g channelDecl) node(p *parser, at diag.Span) ast.Decl {
	c := &ast.Channel{Span: at, Name: p.name(g.Name), Types: p.names(g.Type, g.More)}
	for _, o := range g.Options {
		once(p, o.Tokens, &c.From, asText(o.From))
		once(p, o.Tokens, &c.To, asText(o.To))
		once(p, o.Tokens, &c.Tag, asText(o.Tag))
		once(p, o.Tokens, &c.Format, asText(o.Format))
		once(p, o.Tokens, &c.Lateness, o.Lateness)
		once(p, o.Tokens, &c.Replicated, p.name(o.Replicated))
		once(p, o.Tokens, &c.Passive, p.name(o.Passive))
	}
	return c
}

// once stores the part that an option gave, if it gave this one, and refuses a second.
func once[T comparable](p *parser, option []lexer.Token, part *T, given T) {
	var absent T
	if given == absent {
		return
	}
	if *part != absent {
		p.fail(diag.UnexpectedToken, p.covering(option), fmt.Sprintf("`%s` is given twice", option[0].Value), "remove one of them")
	}
	*part = given
}

type stateDecl struct {
	Heading heading       `parser:"'state' @@"`
	Type    ast.Type      `parser:"@@"`
	Init    ast.Expr      `parser:"('=' @@)?"`
	Options []stateOption `parser:"@@*"`
}

type stateOption struct {
	Tokens []lexer.Token
	Key    *key       `parser:"  @@"`
	TTL    *ttlClause `parser:"| @@"`
}

func (g stateDecl) node(p *parser, at diag.Span) ast.Decl {
	s := &ast.State{Span: at, Type: g.Type, Init: g.Init}
	s.Name, s.Was = g.Heading.parts()
	for _, o := range g.Options {
		once(p, o.Tokens, &s.Key, p.key(o.Key))
		once(p, o.Tokens, &s.TTL, p.ttl(o.TTL))
	}
	return s
}

type tableDecl struct {
	Heading heading       `parser:"'table' @@"`
	Type    lexer.Token   `parser:"@Word"`
	Options []tableOption `parser:"@@*"`
}

type tableOption struct {
	Tokens     []lexer.Token
	Key        *tableKey  `parser:"  @@"`
	TTL        *ttlClause `parser:"| @@"`
	DeleteWhen ast.Expr   `parser:"| 'delete' 'when' @@"`
	From       text       `parser:"| 'from' @@"`
}

func (g tableDecl) node(p *parser, at diag.Span) ast.Decl {
	t := &ast.Table{Span: at, Type: p.name(g.Type)}
	t.Name, t.Was = g.Heading.parts()
	for _, o := range g.Options {
		once(p, o.Tokens, &t.Key, p.tableKey(o.Key))
		once(p, o.Tokens, &t.TTL, p.ttl(o.TTL))
		once(p, o.Tokens, &t.DeleteWhen, o.DeleteWhen)
		once(p, o.Tokens, &t.From, asText(o.From))
	}
	return t
}

type key struct {
	Tokens []lexer.Token
	First  lexer.Token `parser:"'global' | 'by' @Word"`
	More   []named     `parser:"(',' @@)*"`
}

func (p *parser) key(g *key) *ast.Key {
	if g == nil {
		return nil
	}
	return &ast.Key{Span: p.covering(g.Tokens), Fields: p.names(g.First, g.More)}
}

type tableKey struct {
	Tokens []lexer.Token
	Key    *key        `parser:"@@"`
	Inner  lexer.Token `parser:"('(' @Word ')')?"`
}

func (p *parser) tableKey(g *tableKey) *ast.Key {
	if g == nil {
		return nil
	}
	k := p.key(g.Key)
	if g.Inner.Value == "" {
		return k
	}
	if len(k.Fields) != 1 || k.Fields[0].Text != "network" {
		p.fail(diag.UnexpectedToken, p.covering(g.Tokens), "a table's key is some of its fields, or one `network(FIELD)`",
			"a computed field can hold any other key")
	}
	return &ast.Key{Span: p.covering(g.Tokens), Network: k.Fields[0], Fields: []*ast.Name{p.name(g.Inner)}}
}

type ruleDecl struct {
	Name    lexer.Token  `parser:"'rule' @Word"`
	Options []ruleOption `parser:"@@* '{'"`
}

type ruleOption struct {
	Tokens    []lexer.Token
	Key       *key        `parser:"  @@"`
	Was       *wasAttr    `parser:"| @@"`
	Attribute lexer.Token `parser:"| @Attribute"`
	Value     ast.Expr    `parser:"  ('(' @@ ')')?"`
}

func (p *parser) meta(g ruleOption) *ast.Meta {
	const help = "write `@meta({ severity: \"high\" })`"
	switch {
	case g.Attribute.Value == "":
		return nil
	case g.Attribute.Value != "@meta":
		p.fail(diag.BadAttribute, p.span(&g.Attribute), fmt.Sprintf("a rule has no attribute `%s`", g.Attribute.Value), help+" or `@was(\"OLD\")`")
	case g.Value == nil:
		p.fail(diag.BadAttribute, p.span(&g.Attribute), "`@meta` takes a record", help)
	}
	return &ast.Meta{Span: p.covering(g.Tokens), Value: g.Value}
}

func (g ruleDecl) node(p *parser, at diag.Span) ast.Decl {
	rule := &ast.Rule{Name: p.name(g.Name)}
	for _, o := range g.Options {
		once(p, o.Tokens, &rule.Key, p.key(o.Key))
		once(p, o.Tokens, &rule.Meta, p.meta(o))
		if o.Was != nil {
			once(p, o.Tokens, &rule.Was, o.Was.node(p, at))
		}
	}
	for !p.accept("}") {
		rule.Clauses = append(rule.Clauses, p.clause())
	}
	rule.Span = at.To(p.span(p.previous()))
	return rule
}
