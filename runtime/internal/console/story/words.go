package story

import (
	"strconv"
	"strings"

	"cep/compiler/network"
	"cep/internal/escape"
	"cep/internal/phrase"
	"cep/internal/spell"
	"cep/lang/value"
)

// maxShown is how many characters are shown of an event, a value or an expression.
const maxShown = 400

// In a story's sentences, code stands between backticks. So that a user's own backtick cannot pass for one of those,
// it is kept as this character, which [shown] escapes wherever else it comes.
const usersBacktick = "\x00"

// shown makes a user's text fit to stand in a sentence.
func shown(text string) string {
	return strings.ReplaceAll(escape.Line(phrase.Short(text, maxShown)), "`", usersBacktick)
}

// plain returns a sentence as a terminal is to show it.
func plain(sentence string) string { return strings.ReplaceAll(sentence, usersBacktick, "`") }

// count is phrase.Count with no commas among the digits, since scripts read a story's counts.
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// show spells an event. Of one that is too long it keeps the fields that rules read, since those explain the story.
func (l *Listener) show(typ int, fields []value.Value) string {
	t, read := l.net.Types[typ], l.net.Read[typ]
	whole := value.AppendJSON([]byte(t.Name+" "), value.OfRecord(fields), t.Record)
	if len(whole) <= maxShown {
		return shown(string(whole))
	}
	var kept []string
	for i, field := range t.Record.Fields {
		if read[i] {
			kept = append(kept, string(value.AppendJSON([]byte(`"`+field.Name+`":`), fields[i], field.Type)))
		}
	}
	if len(kept) == 0 || len(kept) == len(fields) {
		return shown(string(whole))
	}
	return shown(t.Name + " {" + strings.Join(kept, ",") + ",…}")
}

func (l *Listener) spell(e *network.Expr) string {
	if l.spelled[e] == "" {
		l.spelled[e] = shown(spell.Expr(l.net.Program, l.rule, e))
	}
	return l.spelled[e]
}

// label returns a source's name, or its type's if it has none.
func (l *Listener) label(source int) string {
	if s := l.rule.Sources[source]; s.Name != "" {
		return s.Name
	}
	return l.net.Types[l.rule.Sources[source].Type].Name
}

func (l *Listener) sourceName(source int) string { return "`" + l.label(source) + "`" }
