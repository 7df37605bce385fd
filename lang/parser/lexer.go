package parser

import (
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"

	"cep/lang/diag"
)

// The types of token. Every token's Value is its spelling.
const (
	word      lexer.TokenType = iota + 1 // a name, or a keyword that is not reserved
	keyword                              // a reserved word
	label                                // any word and the colon after it
	attribute                            // @ and a word
	number                               // or a duration; literal.go tells which
	quoted                               // a string, with all that it interpolates
	symbol
	invalid // refused when the parser reaches it
)

var reserved = map[string]bool{
	"if": true, "then": true, "else": true, "or": true, "and": true, "not": true,
	"in": true, "true": true, "false": true, "null": true,
}

// definition names the types of token for the grammars.
type definition struct{}

func (definition) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": lexer.EOF, "Word": word, "Label": label, "Attribute": attribute}
}

func (definition) Lex(string, io.Reader) (lexer.Lexer, error) {
	return nil, errors.ErrUnsupported // the grammars are only ever given tokens
}

// A scanner cuts a file, or the inside of a `${…}`, into tokens. It stays one token ahead,
// because a colon changes the meaning of the word before it.
type scanner struct {
	*parser
	offset, end, line int
	last, ahead       lexer.Token
	comments          []diag.Span
}

// scan returns the tokens and the comments between two offsets.
func (p *parser) scan(start, end int) (*lexer.PeekingLexer, []diag.Span) {
	s := &scanner{parser: p, offset: start, end: end, line: p.file.LineOf(start)}
	s.advance()
	lex, _ := lexer.Upgrade(s) // Next returns no errors
	return lex, s.comments
}

// Tokens returns every word, literal, symbol and comment of a file, in order.
// It needs no valid program, and stops at the limit that Parse would report.
func Tokens(file *diag.File) []diag.Span {
	s := &scanner{parser: &parser{file: file}, offset: file.Line(1).Start, end: len(file.Text)}
	var spans []diag.Span
	_ = s.try(func() {
		for {
			s.advance()
			spans = append(spans, s.comments...)
			s.comments = s.comments[:0]
			if s.ahead.EOF() {
				return
			}
			spans = append(spans, s.span(&s.ahead))
		}
	})
	return spans
}

// Next implements lexer.Lexer.
func (s *scanner) Next() (lexer.Token, error) {
	t := s.advance()
	switch {
	case t.Type == word && s.ahead.Value == ":":
		t.Type, t.Value = label, t.Value+s.advance().Value
	case t.Type == word && reserved[t.Value] && s.last.Value != ".":
		t.Type = keyword
	case t.Value == "," && s.ahead.Value == ")" && s.last.Value != "(" && s.last.Value != ",":
		t = s.advance() // so no grammar needs to look past a comma
	}
	s.last = t
	return t, nil
}

func (s *scanner) advance() lexer.Token {
	t := s.ahead
	s.skipSpace()
	kind, length := classify(s.rest())
	s.ahead = lexer.Token{Type: kind, Pos: lexer.Position{Offset: s.offset, Line: s.line}}
	s.ahead.Value = s.take(length)
	s.tokens++
	if s.tokens > maxTokens {
		s.fail(diag.SourceTooLarge, s.span(&s.ahead), "this file has more than 2,000,000 words and symbols", splitHelp)
	}
	return t
}

func (s *scanner) rest() string { return s.file.Text[s.offset:s.end] }

func (s *scanner) take(length int) string {
	taken := s.rest()[:length]
	s.offset += length
	s.line += strings.Count(taken, "\n")
	return taken
}

// skipSpace passes over white space and comments, but for one that never ends.
func (s *scanner) skipSpace() {
	for {
		s.take(len(s.rest()) - len(strings.TrimLeftFunc(s.rest(), unicode.IsSpace)))
		length := commentLength(s.rest())
		if length == 0 {
			return
		}
		s.comments = append(s.comments, s.file.Span(s.offset, s.offset+length))
		s.take(length)
	}
}

func commentLength(text string) int {
	switch {
	case strings.HasPrefix(text, "//"):
		return lineLength(text)
	case strings.HasPrefix(text, "/*"):
		if i := strings.Index(text[2:], "*/"); i >= 0 {
			return i + len("/**/")
		}
	}
	return 0
}

// classify returns the type and the length of the token that text starts with.
func classify(text string) (lexer.TokenType, int) {
	switch {
	case text == "":
		return lexer.EOF, 0
	case isDigit(text[0]):
		return number, numberLength(text)
	case text[0] == '"' || text[0] == '`':
		length, closed := stringLength(text, 0)
		if !closed {
			return invalid, length
		}
		return quoted, length
	case text[0] == '@' && wordLength(text[1:]) > 0:
		return attribute, 1 + wordLength(text[1:])
	case strings.HasPrefix(text, "/*"):
		return invalid, len(text)
	}
	if length := wordLength(text); length > maxNameBytes {
		return invalid, length
	} else if length > 0 {
		return word, length
	}
	switch text[:min(2, len(text))] {
	case "==", "!=", "<=", ">=", "??", "..":
		return symbol, 2
	case "&&", "||", "<>", "->", "=>", "=~", "!~":
		return invalid, 2
	}
	if strings.IndexByte("(){}[],:.|?=<>+-*/%", text[0]) >= 0 {
		return symbol, 1
	}
	_, length := utf8.DecodeRuneInString(text)
	return invalid, length
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func wordLength(text string) int {
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !unicode.IsMark(r)) {
			return i
		}
	}
	return len(text)
}

// numberLength takes all that clings to a digit, so that 5min is one mistake and not two tokens.
func numberLength(text string) int {
	n := wordLength(text)
	for n+1 < len(text) && isDigit(text[n+1]) {
		exponent := (text[n] == '+' || text[n] == '-') && (text[n-1] == 'e' || text[n-1] == 'E')
		if text[n] != '.' && !exponent {
			break
		}
		n += 1 + wordLength(text[n+1:])
	}
	return n
}

func lineLength(text string) int {
	if i := strings.IndexAny(text, "\r\n"); i >= 0 {
		return i
	}
	return len(text)
}

// stringLength measures the string that text starts with, depth strings deep.
// One in double quotes that is not closed runs to the end of its line.
func stringLength(text string, depth int) (length int, closed bool) {
	if text[0] == '`' {
		if i := strings.IndexByte(text[1:], '`'); i >= 0 {
			return i + 2, true
		}
		return len(text), false
	}
	for i := 1; i < len(text) && text[i] != '\n' && depth <= maxNesting; i++ {
		switch {
		case text[i] == '"':
			return i + 1, true
		case text[i] == '\\' && !strings.HasPrefix(text[i+1:], "\n"):
			i++
		case strings.HasPrefix(text[i:], "${"):
			hole, ok := holeLength(text[i:], depth)
			if !ok {
				return i + lineLength(text[i:]), false
			}
			i += hole - 1
		}
	}
	return lineLength(text), false
}

// holeLength measures the ${…} that text starts with.
func holeLength(text string, depth int) (length int, closed bool) {
	braces := 0
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case '{':
			braces++
		case '}':
			braces--
			if braces == 0 {
				return i + 1, true
			}
		case '"', '`':
			inner, ok := stringLength(text[i:], depth+1)
			if !ok {
				return 0, false
			}
			i += inner - 1
		}
	}
	return 0, false
}
