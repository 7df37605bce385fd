package lsp

import (
	"slices"
	"strings"

	"cep/compiler"
	"cep/lang/diag"
	"cep/lang/parser"
)

// A Colour is a token that an editor sets off from the others.
type Colour struct {
	diag.Span
	Class string // comment, string, number, attribute, keyword, type or function
}

// symbolClasses gives the class of each kind of name that has one.
var symbolClasses = map[string]string{
	"event": "type", "rule": "function", "func": "function", "function": "function", "aggregate": "function",
}

// Colours returns those of a file, in order. Few keywords are reserved, so it takes the index to tell a field
// that is called `from` from the keyword. Where a mistake has left a gap in the index, the tokens around a word tell.
func Colours(file *diag.File, index *compiler.Index) (colours []Colour) {
	names := map[int]string{} // their kinds, by offset
	for _, use := range index.Uses {
		if use.Span.File.Name == file.Name && use.Span.Source() == use.Symbol.Name {
			names[use.Span.Start] = use.Symbol.Kind
		}
	}
	keywords, tokens := allKeywords(), parser.Tokens(file)
	textAt := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		return tokens[i].Source()
	}
	for i, token := range tokens {
		class := literalClass(token.Source())
		switch word, kind := token.Source(), names[token.Start]; {
		case class != "":
		case kind != "":
			class = symbolClasses[kind]
		case textAt(i-1) == "." || textAt(i+1) == ":":
		case keywords[word]:
			class = "keyword"
		case types.about[word] != "":
			class = "type"
		case windows.about[word] != "" && textAt(i+1) == "(":
			class = "function"
		}
		if class != "" {
			colours = append(colours, Colour{token, class})
		}
	}
	return colours
}

// literalClass returns the class that a token has wherever it stands, if any.
func literalClass(token string) string {
	switch {
	case isComment(token):
		return "comment"
	case isQuoted(token):
		return "string"
	case strings.IndexAny(token, "0123456789") == 0:
		return "number"
	case strings.HasPrefix(token, "@"):
		return "attribute"
	}
	return ""
}

func allKeywords() map[string]bool {
	all := map[string]bool{}
	for _, word := range slices.Concat(optionWords, ruleWords, operatorWords) {
		all[word] = true
	}
	declarations, clauses := parser.Keywords()
	for _, described := range []map[string]string{declarations, clauses, stepWords.about} {
		for word := range described {
			all[word] = true
		}
	}
	return all
}
