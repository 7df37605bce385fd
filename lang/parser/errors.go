package parser

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"cep/lang/diag"
)

// A bailout is the panic that abandons a declaration. It never leaves the package.
type bailout struct{ mistake *diag.Diagnostic }

func (p *parser) fail(code *diag.Code, at diag.Span, message, help string) {
	panic(bailout{&diag.Diagnostic{Code: code, Span: at, Message: message, Help: help}})
}

// try runs parse and returns the mistake that stopped it, if any.
func (p *parser) try(parse func()) (mistake *diag.Diagnostic) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case bailout:
			mistake, p.nesting = cause.mistake, 0
		default:
			panic(cause)
		}
	}()
	parse()
	return nil
}

// nextInGrammar finds, in a message of participle's, the token that its grammar wanted.
var nextInGrammar = regexp.MustCompile(`\(expected (?:"([^"]+)"|<(\w+)>)`)

// refuse words an error of participle's, which has left the cursor at the token to blame.
func (p *parser) refuse(err error) {
	wanted := ""
	if unexpected, ok := errors.AsType[*participle.UnexpectedTokenError](err); ok {
		unexpected.Unexpected.Value = "" // or the program's own text could match
		switch m := nextInGrammar.FindStringSubmatch(unexpected.Message()); {
		case m == nil:
		case m[1] != "":
			wanted = "`" + m[1] + "`"
		case m[2] == "label":
			p.failLabel("a name")
		default:
			wanted = "a name"
		}
	}
	p.failExpecting(wanted)
}

// failLabel refuses the current token where a name and a colon should stand.
func (p *parser) failLabel(wanted string) {
	if t := p.peek(); t.Type == word && !p.atDecl() {
		p.fail(diag.UnexpectedToken, p.span(t), fmt.Sprintf("expected `:` after `%s`", t.Value), p.shapeHelp())
	}
	p.failExpecting(wanted)
}

// failExpecting refuses the current token. If wanted is empty, the help has to do.
func (p *parser) failExpecting(wanted string) {
	panic(bailout{p.unexpected(wanted)})
}

// failWord refuses the current token where one of some keywords should stand.
func (p *parser) failWord(wanted string, keywords []string) {
	t, mistake := p.peek(), p.unexpected(wanted)
	continuesLine := !t.EOF() && !p.startsLine(t)
	switch _, isClause := clauseForms[t.Value]; {
	case t.Type == invalid || t.Value == "=" || t.Value == "@was" || p.atDecl() || p.atLoop(t) || p.atTextOperator():
	case t.Type == label && slices.Contains(keywords, t.Value[:len(t.Value)-1]):
		mistake.Helpf("remove the `:`")
	case t.Value == "@meta":
		mistake.Helpf("it follows the rule's name, as in `rule r @meta({ severity: \"high\" }) { … }`")
	case t.Value == "if" && wanted == anAction:
		mistake.Helpf("to act on only some items, write `each i in items if EXPR { … }`")
	case isClause && wanted == "a declaration" && !continuesLine:
		mistake.Helpf("`%s` belongs between the braces of a rule", t.Value)
	case isClause && wanted == anAction:
		mistake.Helpf("only `emit`, `set` and `each` stand here; `%s` belongs outside these braces", t.Value)
	case continuesLine && p.shape != "" && p.previous().Value != "{":
		mistake.Suggest(t.Value, keywords)
	case !t.EOF():
		mistake.Helpf("it starts with one of `%s`", strings.Join(keywords, "`, `")).Suggest(t.Value, keywords)
	}
	panic(bailout{mistake})
}

func (p *parser) unexpected(wanted string) *diag.Diagnostic {
	t := p.peek()
	if t.Type == invalid {
		return p.explainInvalid(t)
	}
	mistake := &diag.Diagnostic{Code: diag.UnexpectedToken, Span: p.span(t), Help: p.shapeHelp()}
	mistake.Message = "unexpected " + p.describe(t)
	if wanted != "" {
		mistake.Message = fmt.Sprintf("expected %s, found %s", wanted, p.describe(t))
	}
	switch {
	case t.EOF() && p.lex.RawCursor() > 0:
		// Point at the last thing written and not at the blank lines after it.
		end := p.span(p.previous()).End
		mistake.Span = p.file.Span(end, end)
	case p.atLoop(t) || p.lex.RawCursor() > 0 && p.atLoop(p.previous()):
		mistake.Helpf(strayForHelp)
	case t.Value == "@was":
		mistake.Helpf(wasHelp)
	case t.Type == keyword && wanted == "a name":
		mistake.Helpf("`%s` is a reserved word; choose another name", t.Value)
	case p.atTextOperator():
		mistake.Helpf("this test is a function: write `%s`", textOperators[strings.ToLower(t.Value)])
	case t.Value == "=" && !strings.Contains(p.shape, " = "):
		mistake.Helpf("to compare two values, write `==`")
	case t.Type == number && p.follows(offsetAsArgument, t):
		mistake.Helpf("`offset` has no comma before it and stands outside the brackets, as in `tumbling(1d) offset 5h`")
	case t.Value == ":" && p.follows(offsetInHours, t):
		mistake.Helpf("an offset is a duration, as in `offset 5h` or `offset 5h30m`")
	}
	if strings.HasSuffix(wanted, "`}`") && (t.EOF() || p.atDecl()) {
		mistake.Helpf("a `{` above is never closed")
	}
	return mistake
}

var (
	offsetAsArgument = regexp.MustCompile(`,\s*offset\s+$`)
	offsetInHours    = regexp.MustCompile(`\boffset\s+\d+$`)
)

// follows reports whether the few words before a token fit a pattern.
func (p *parser) follows(before *regexp.Regexp, t *lexer.Token) bool {
	const reach = 40
	start := p.span(t).Start
	return before.MatchString(p.file.Text[max(0, start-reach):start])
}

func (p *parser) shapeHelp() string {
	if p.shape == "" {
		return ""
	}
	return "write `" + p.shape + "`"
}

func (p *parser) describe(t *lexer.Token) string {
	const longest = 40
	switch {
	case t.EOF() && t.Pos.Offset < len(p.file.Text):
		return "the end of `${…}`"
	case t.EOF():
		return "the end of the file"
	case t.Type == quoted:
		return "a string"
	case len(t.Value) > longest:
		return "`" + strings.ToValidUTF8(t.Value[:longest], "") + "…`"
	}
	return "`" + t.Value + "`"
}

// textOperators are the words with which SQL, Esper and Drools compare texts, each with the call that does it here.
var textOperators = map[string]string{
	"contains":    `strings.contains(text, "part")`,
	"startswith":  `strings.starts_with(text, "start")`,
	"starts_with": `strings.starts_with(text, "start")`,
	"endswith":    `strings.ends_with(text, "end")`,
	"ends_with":   `strings.ends_with(text, "end")`,
	"like":        `strings.like(text, "a%")`,
	"ilike":       `strings.like(strings.lower(text), "a%")`,
	"matches":     wholeRegexCall,
	"regexp":      wholeRegexCall,
	"rlike":       regexCall,
}

const (
	regexCall = `regex.match(text, "pattern")`
	// Drools' matches and Esper's regexp test the whole text, and regex.match any part of it.
	wholeRegexCall = `regex.match(text, "^pattern$")`
)

// atTextOperator reports whether one of those words stands in the middle of a line, as an operator would.
func (p *parser) atTextOperator() bool {
	t := p.peek()
	return textOperators[strings.ToLower(t.Value)] != "" && !p.startsLine(t)
}

// habits are the spellings of other languages and of word processors.
var habits = map[string]string{
	"&&": "write `and`", "&": "write `and`", "||": "write `or`", "!": "write `not`", "<>": "write `!=`",
	"=~": "write `" + regexCall + "`", "~": "write `" + regexCall + "`", "!~": "write `not " + regexCall + "`",
	"->": "a function's result follows `:`, and a later step `then`",
	"=>": "a function's body follows `=`, and a rule acts with `emit`",
	";":  "remove it: nothing ends a declaration or clause",
	"#":  "a comment starts with `//`",
	"^":  "write `math.pow(x, y)`",
	"@":  "an attribute's name follows the `@` directly, as in `@key`",
	"'":  quoteHelp, "‘": quoteHelp, "’": quoteHelp, "“": quoteHelp, "”": quoteHelp,
}

const (
	quoteHelp   = `write text in straight double quotes: "text"`
	nestingHelp = "name its parts with `let`, `const` or `func`"
)

func (p *parser) explainInvalid(t *lexer.Token) *diag.Diagnostic {
	var list diag.List
	at := p.span(t)
	switch {
	case strings.HasPrefix(t.Value, "/*"):
		return list.Add(diag.Unclosed, at, "this comment never ends").Helpf("close it with `*/`")
	case t.Value[0] == '`':
		return list.Add(diag.Unclosed, at, "this string never ends").Helpf("close it with a backtick")
	case t.Value[0] == '"' && strings.Count(t.Value, `"${`) > maxNesting:
		return list.Add(diag.TooDeep, at, "strings are nested more than %d deep", maxNesting).Helpf(nestingHelp)
	case t.Value[0] == '"' && strings.Count(t.Value, "${") > strings.Count(t.Value, "}"):
		return list.Add(diag.Unclosed, at, "a `${` in this string is never closed").
			Helpf("close it with `}`, or write `\\${` for the characters themselves")
	case t.Value[0] == '"':
		return list.Add(diag.Unclosed, at, "this string does not end on its line").Helpf("close it with `\"`")
	case len(t.Value) > maxNameBytes:
		return list.Add(diag.SourceTooLarge, at, "this name is longer than %d bytes", maxNameBytes)
	case habits[t.Value] != "":
		return list.Add(diag.BadCharacter, at, "`%s` is not part of the language", t.Value).Helpf("%s", habits[t.Value])
	}
	return list.Add(diag.BadCharacter, at, "the character %#U is not part of the language", []rune(t.Value)[0]).
		Helpf("remove it, or put it in a string or a comment")
}

// nest counts one more level of brackets or prefixes. The caller defers the result.
func (p *parser) nest(what, help string) (leave func()) {
	p.nesting++
	if p.nesting > maxNesting {
		p.fail(diag.TooDeep, p.span(p.peek()), fmt.Sprintf("this %s is nested more than %d deep", what, maxNesting), help)
	}
	return func() { p.nesting-- }
}
