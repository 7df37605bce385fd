package parser

import "cep/lang/ast"

func (p *parser) typ() ast.Type {
	first := p.peek()
	t := p.requiredType()
	if p.accept("?") {
		return &ast.OptionalType{Span: p.since(first), Elem: t}
	}
	return t
}

func (p *parser) requiredType() ast.Type {
	first := p.peek()
	switch {
	case first.Value == "[":
		elem := p.elemType()
		return &ast.ListType{Span: p.since(first), Elem: elem}
	case p.accept("map"):
		elem := p.elemType()
		return &ast.MapType{Span: p.since(first), Elem: elem}
	case first.Value == "{":
		return p.recordType()
	case first.Type != word:
		p.failExpecting("a type")
	}
	return p.name(*p.lex.Next())
}

const typeNestingHelp = "reach into deep data with `@from(\"a.b.c\")`"

// elemType reads [TYPE].
func (p *parser) elemType() ast.Type {
	defer p.nest("type", typeNestingHelp)()
	p.expect("[")
	elem := p.typ()
	p.expect("]")
	return elem
}

func (p *parser) recordType() *ast.RecordType {
	defer p.nest("type", typeNestingHelp)()
	first := p.lex.Next()
	var fields []*ast.Param
	for !p.accept("}") {
		fields = append(fields, p.param("a field or `}`"))
		p.accept(",")
	}
	return &ast.RecordType{Span: p.since(first), Fields: fields}
}

// param reads NAME: TYPE.
func (p *parser) param(wanted string) *ast.Param {
	if p.peek().Type != label {
		p.failLabel(wanted)
	}
	first := p.lex.Next()
	t := p.typ()
	return &ast.Param{Span: p.since(first), Name: p.name(*first), Type: t}
}
