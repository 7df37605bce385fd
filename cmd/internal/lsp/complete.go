package lsp

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"cep/compiler"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/parser"
	"cep/lang/value"
	"cep/stdlib"
	"cep/stdlib/aggregate"
)

// itemKinds are the protocol's numbers for the icons beside completions.
var itemKinds = map[string]int{
	"function": 3, "func": 3, "aggregate": 3, "field": 5, "key": 5,
	"param": 6, "state": 6, "table": 6, "source": 6, "let": 6, "item": 6,
	"type": 7, "module": 9, "attribute": 10, "keyword": 14, "format": 20, "origin": 20, "const": 21, "event": 22,
}

// The words that the parser takes for names, by where they may stand.
var (
	optionWords   = strings.Fields("by global from to tag format lateness replicated passive ttl never delete when")
	ruleWords     = strings.Fields("now started prev by over gap while until offset never")
	operatorWords = strings.Fields("and or not in for if else true false null")
)

// A site is a place at which a word is being typed.
type site struct {
	before  []string           // the tokens to its left
	keyword string             // of the declaration that it is in, or may still belong to
	symbols []*compiler.Symbol // in scope, the innermost first
}

func (s *server) complete(doc *document, p params) (any, error) {
	items, typed := Complete(doc.file, offsetOf(doc.file, p.Position), func(mended string) *compiler.Index {
		texts := s.texts()
		texts[doc.file.Name] = mended
		return &s.compileAround(doc.file.Name, texts).index
	})
	// Editors differ on whether a $ is part of a word, so inside a string they are told what to replace.
	if isInString := typed.Start > 0 && isQuoted(doc.file.Text[typed.Start-1:]); isInString {
		for i := range items {
			items[i].TextEdit = &textEdit{rangeOf(typed), items[i].Label}
		}
	}
	return items, nil
}

// Complete returns the words that may stand at an offset, and what has been typed of one, which it would replace.
// It calls indexOf for the names of the program in which the file has another text.
func Complete(file *diag.File, cursor int, indexOf func(text string) *compiler.Index) (items []Completion, typed diag.Span) {
	start := len(strings.TrimRightFunc(file.Text[:cursor], inWord))
	end := len(file.Text) - len(strings.TrimLeftFunc(file.Text[cursor:], inWord))

	var at site
	for _, token := range parser.Tokens(file) {
		switch text := token.Source(); {
		case token.Start >= start:
		case token.End > cursor && isQuoted(text):
			return at.terms(text).items(), file.Span(token.Start+1, cursor)
		case token.End >= cursor && isComment(text):
			return []Completion{}, file.Span(start, cursor)
		case !isComment(text):
			at.before = append(at.before, file.Text[token.Start:min(token.End, start)])
		}
	}
	mended := mend(file, start, end)
	at.keyword = keywordAt(mended, start)
	at.symbols = inScope(indexOf(mended.Source.Text), file.Name, start)
	return at.items(), file.Span(start, cursor)
}

func isComment(token string) bool {
	return strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*")
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// mend returns the file with the word from start to end replaced so that the declaration
// around it parses, if a simple repair can do that. The compiler knows the names of no other.
func mend(file *diag.File, start, end int) *ast.File {
	line := file.Line(file.LineOf(start))
	before, after := file.Text[:start], file.Text[end:]
	var texts []string
	for _, filler := range []string{"", "x", "x)", "x))", "x}", "x)}", "x}}", "x]", "x]}", "x]}}"} {
		texts = append(texts, before+filler+after)
	}
	withoutLine := file.Text[:min(line.Start, start)] + strings.Repeat(" ", max(0, start-line.Start))
	texts = append(texts, withoutLine+file.Text[line.End:], withoutLine+"}"+file.Text[line.End:])

	var best *ast.File
	fewest := 0
	for _, text := range texts {
		tree, mistakes := parser.Parse(diag.NewFile(file.Name, text))
		if best == nil || len(mistakes) < fewest {
			best, fewest = tree, len(mistakes)
		}
		if fewest == 0 {
			break
		}
	}
	return best
}

// keywordAt returns the first word of the declaration that offset is in, or is on the last line of.
func keywordAt(tree *ast.File, offset int) string {
	for _, decl := range slices.Backward(tree.Decls) {
		at := decl.Loc()
		if at.Start >= offset {
			continue
		}
		if offset < at.End || tree.Source.LineOf(offset) == tree.Source.LineOf(at.End) {
			text := at.Source()
			return text[:len(text)-len(strings.TrimLeftFunc(text, inWord))]
		}
		break
	}
	return ""
}

// back returns the token that stands n places to the left.
func (at site) back(n int) string {
	if n > len(at.before) {
		return ""
	}
	return at.before[len(at.before)-n]
}

func (at site) items() []Completion {
	declarations, clauses := parser.Keywords()
	switch last := at.back(1); {
	case last == "@":
		return attributes.items()
	case last == ".":
		return at.members()
	case at.keyword == "":
		return keywords(declarations)
	case last == "by" && at.keyword == "table":
		return append(lookups.items(), at.values()...)
	case last == "over":
		return windows.items()
	case last == "then" && at.keyword == "rule":
		// It may be an `if`'s, so values are offered too.
		return slices.Concat(at.named(isEvent), stepWords.items(), at.named(isValue))
	case last == "on":
		return append(at.named(isEvent), stepWords.only("next", "any")...)
	case last == "next" && at.back(2) == "then":
		return append(at.named(isEvent), stepWords.only("no")...)
	case at.wantsEvent():
		return at.named(isEvent)
	case last == ":" && at.keyword != "rule" && at.keyword != "const":
		return append(types.items(), at.named(isEvent)...)
	case at.keyword == "rule":
		return slices.Concat(at.values(), keywords(clauses), words("keyword", ruleWords))
	case at.keyword == "channel" || at.keyword == "table" || at.keyword == "state":
		return append(words("keyword", optionWords), at.values()...)
	}
	return at.values()
}

func (at site) wantsEvent() bool {
	opener := at.back(1)
	if opener == ":" {
		opener = at.back(3)
	}
	return slices.Contains(strings.Fields("on then next any no unless with emit channel table |"), opener) || at.startsSource(1)
}

func isEvent(s *compiler.Symbol) bool { return s.Kind == "event" }
func isValue(s *compiler.Symbol) bool {
	return s.Kind != "event" && s.Kind != "rule" && s.Kind != "channel"
}

func (at site) named(wanted func(*compiler.Symbol) bool) []Completion {
	items, seen := []Completion{}, map[string]bool{}
	for _, s := range at.symbols {
		if wanted(s) && !seen[s.Name] {
			items, seen[s.Name] = append(items, Completion{Label: s.Name, Kind: itemKinds[s.Kind], Detail: s.Detail}), true
		}
	}
	return items
}

// values returns what may start an expression, or go on with one.
func (at site) values() []Completion {
	items := at.named(isValue)
	for _, name := range aggregate.Names() {
		items = append(items, Completion{Label: name, Kind: itemKinds["aggregate"], Documentation: aggregate.Lookup(name).Doc})
	}
	var modules []string
	for _, name := range stdlib.Standard().Names() {
		if module, _, ok := strings.Cut(name, "."); ok {
			modules = append(modules, module)
		}
	}
	return slices.Concat(items, functions(""), words("module", slices.Compact(modules)), words("keyword", operatorWords))
}

// members returns what may follow the dot: a record's fields, or else a module's functions.
func (at site) members() []Completion {
	t := at.typeEndingAt(2)
	if t == nil || t.Kind != value.Record && t.Kind != value.JSON {
		return functions(at.back(2) + ".")
	}
	items := []Completion{}
	for _, f := range t.Fields {
		if wordLike := strings.TrimFunc(f.Name, inWord) == ""; wordLike {
			items = append(items, Completion{Label: f.Name, Kind: itemKinds["field"], Detail: f.Name + ": " + f.Type.String()})
		}
	}
	return items
}

// typeEndingAt returns the type of the name, field, `first(w)` or `table[key]` whose last token is n to the left.
func (at site) typeEndingAt(n int) *value.Type {
	name := at.back(n)
	switch {
	case name == ")" && (at.back(n+3) == "first" || at.back(n+3) == "last"):
		return at.typeEndingAt(n + 1)
	case name == "]":
		for depth := 1; depth > 0 && at.back(n) != ""; {
			n++
			depth += map[string]int{"]": 1, "[": -1}[at.back(n)]
		}
		t := at.typeEndingAt(n + 1)
		if t != nil && t.Elem != nil {
			return t.Elem
		}
		return t // a table has the type of its rows
	case at.back(n+1) == ".":
		if t := at.typeEndingAt(n + 2); t != nil && t.FieldIndex(name) >= 0 {
			return t.Fields[t.FieldIndex(name)].Type
		}
		return nil
	}
	for _, s := range at.symbols {
		if s.Name == name && isValue(s) {
			return s.Type
		}
	}
	return nil
}

// functions returns those of a module, named with its dot, or those of none.
func functions(module string) []Completion {
	items := []Completion{}
	for _, full := range stdlib.Standard().Names() {
		if name, ok := strings.CutPrefix(full, module); ok && !strings.Contains(name, ".") {
			f := stdlib.Standard().Lookup(full)
			items = append(items, Completion{Label: name, Kind: itemKinds["function"], Detail: f.Usage()[0], Documentation: f.Doc})
		}
	}
	return items
}

func words(kind string, labels []string) []Completion {
	items := make([]Completion, len(labels))
	for i, label := range labels {
		items[i] = Completion{Label: label, Kind: itemKinds[kind]}
	}
	return items
}

func keywords(shapes map[string]string) []Completion {
	items := words("keyword", slices.Sorted(maps.Keys(shapes)))
	for i := range items {
		items[i].Detail = shapes[items[i].Label]
	}
	return items
}
