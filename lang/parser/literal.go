package parser

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"

	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// maxNumberBytes is far beyond what any type can hold, and keeps exact arithmetic cheap.
const maxNumberBytes = 400

const amount = `\d+(?:_\d+)*(?:\.\d+(?:_\d+)*)?`

var (
	numberSyntax   = regexp.MustCompile(`^` + amount + `(?:[eE][+-]?\d{1,3})?$`)
	durationSyntax = regexp.MustCompile(`^(?:` + amount + `\pL+)+$`)
)

func (p *parser) number(t *lexer.Token) ast.Expr {
	at, text := p.span(t), strings.ReplaceAll(t.Value, "_", "")
	switch {
	case len(t.Value) > maxNumberBytes:
		p.fail(diag.BadNumber, at, fmt.Sprintf("this number is longer than %d characters", maxNumberBytes), "")
	case durationSyntax.MatchString(t.Value):
		nanos, err := value.ParseDuration(text)
		if err != nil {
			p.fail(diag.BadNumber, at, p.describe(t)+" is not a duration", err.Error())
		}
		return &ast.Duration{Span: at, Value: time.Duration(nanos)}
	case !numberSyntax.MatchString(t.Value):
		p.fail(diag.BadNumber, at, p.describe(t)+" is neither a number nor a duration",
			"write a number as `12`, `0.5` or `1e6`, and a duration as `1h30m`")
	}
	if next := p.peek(); next.Type == word && next.Pos.Line == t.Pos.Line {
		if _, err := value.ParseDuration("1" + next.Value); err == nil {
			p.fail(diag.BadNumber, at.To(p.span(next)), "a unit follows its number without a space", "write `"+t.Value+next.Value+"`")
		}
	}
	for len(text) > 1 && text[0] == '0' && isDigit(text[1]) {
		text = text[1:]
	}
	return &ast.Number{Span: at, Text: text}
}

// text reads a string that must be known without running anything.
func (p *parser) text() *ast.Text {
	if p.peek().Type != quoted {
		p.failExpecting("text in double quotes")
	}
	t := p.lex.Next()
	plain, ok := p.string(t).(*ast.Text)
	if !ok {
		p.fail(diag.NotPlainText, p.span(t), "this text cannot hold `${…}`", "write the value out, or `\\${` for the characters themselves")
	}
	return plain
}

// string returns an *ast.Text, or an *ast.Template if the string interpolates.
func (p *parser) string(t *lexer.Token) ast.Expr {
	at := p.span(t)
	if t.Value[0] == '`' {
		// A file means the same whichever line ends it was saved with.
		return &ast.Text{Span: at, Value: strings.ReplaceAll(t.Value[1:len(t.Value)-1], "\r", "")}
	}
	if !strings.ContainsAny(t.Value, `\$`) {
		return &ast.Text{Span: at, Value: t.Value[1 : len(t.Value)-1]}
	}
	template := &ast.Template{Span: at}
	var text strings.Builder
	for i, end := at.Start+1, at.End-1; i < end; {
		switch rest := p.file.Text[i:end]; {
		case rest[0] == '\\':
			r, length := p.escape(i, rest)
			text.WriteRune(r)
			i += length
		case strings.HasPrefix(rest, "${"):
			length, _ := holeLength(rest, 0) // the scanner saw it closed
			template.Texts = append(template.Texts, text.String())
			template.Exprs = append(template.Exprs, p.hole(i+len("${"), i+length-len("}")))
			text.Reset()
			i += length
		default:
			text.WriteByte(rest[0])
			i++
		}
	}
	if template.Exprs == nil {
		return &ast.Text{Span: at, Value: text.String()}
	}
	template.Texts = append(template.Texts, text.String())
	return template
}

// hole parses the expression between two offsets in a string.
func (p *parser) hole(start, end int) ast.Expr {
	defer p.nest("expression", nestingHelp)()
	outer, shape := p.lex, p.shape
	defer func() { p.lex, p.shape = outer, shape }()
	p.lex, _ = p.scan(start, end)
	p.shape = "${EXPR}"
	e := p.expr(loosest)
	if !p.peek().EOF() {
		p.failExpecting("`}`")
	}
	return e
}

var escapes = map[byte]rune{'n': '\n', 'r': '\r', 't': '\t', '"': '"', '\\': '\\', '$': '$'}

// escape decodes the escape that text, found at offset, starts with.
func (p *parser) escape(offset int, text string) (r rune, length int) {
	if r, ok := escapes[text[1]]; ok {
		return r, 2
	}
	if text[1] == 'u' {
		if r, _, rest, err := strconv.UnquoteChar(text, '"'); err == nil {
			return r, len(text) - len(rest)
		}
		p.fail(diag.BadEscape, p.file.Span(offset, offset+2), "`\\u` is not followed by a character's four hexadecimal digits",
			"write `\\u00e9`, or the character itself")
	}
	_, length = utf8.DecodeRuneInString(text[1:])
	at := p.file.Span(offset, offset+1+length)
	p.fail(diag.BadEscape, at, fmt.Sprintf("unknown escape `%s`", at.Source()),
		"write `\\\\` for a backslash, or put the text in backticks, which have no escapes")
	return 0, 0
}
