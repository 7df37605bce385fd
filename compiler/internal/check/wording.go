package check

import (
	"fmt"
	"strings"

	"cep/internal/phrase"
	"cep/lang/ast"
	"cep/lang/value"
)

// listing spells names as "`a`, `b` and `c`", and cuts a long list short.
func listing(names []string) string {
	const most = 8
	if len(names) == 0 {
		return "none"
	}
	if len(names) > most {
		return fmt.Sprintf("`%s` and %d more", strings.Join(names[:most-1], "`, `"), len(names)-most+1)
	}
	last := "`" + names[len(names)-1] + "`"
	if len(names) == 1 {
		return last
	}
	return "`" + strings.Join(names[:len(names)-1], "`, `") + "` and " + last
}

// described spells a type with its article: "an int", "a list [string]", "a Login event".
func described(t *value.Type) string {
	text := shortened(t.WithOptional(false).String())
	switch {
	case t.Kind == value.Missing:
		return "null"
	case t.Name != "":
		text += " event"
	case t.Kind == value.List || t.Kind == value.Record:
		text = t.Kind.String() + " " + text
	}
	if strings.ContainsRune("aeiouAEIO", rune(text[0])) {
		return "an " + text
	}
	return "a " + text
}

// describedKey spells a key as "the key (user: string)".
func describedKey(key []value.Field) string {
	if len(key) == 0 {
		return "no key"
	}
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = part.Name + ": " + part.Type.WithOptional(false).String()
	}
	return "the key (" + shortened(strings.Join(parts, ", ")) + ")"
}

// quoted returns the source text of a node, to be shown in a repair.
func quoted(n ast.Node) string {
	text := n.Loc().Source()
	if len(text) > 40 || strings.Contains(text, "\n") {
		return "…"
	}
	return text
}

func shortened(text string) string { return phrase.Short(text, 60) }

// opening returns the first word of a clause, which is where messages about the whole of it point.
func opening(n ast.Node) *ast.Name {
	span := n.Loc()
	text := span.Source()
	if end := strings.IndexFunc(text, func(r rune) bool { return r < 'a' || r > 'z' }); end > 0 {
		text, span.End = text[:end], span.Start+end
	}
	return &ast.Name{Span: span, Text: text}
}
