package story

import (
	"slices"
	"strings"

	"cep/internal/escape"
	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// maxSuggested is how many keys are suggested when no event has the one that was asked for.
const maxSuggested = 5

// A key names a chapter. The zero key is that of a rule that has none.
type key struct {
	json  string // as results have it
	typed string // as one gives it to --key
}

// noKey is the chapter of rows that may bear on any key, since theirs is missing or cannot be read.
var noKey = key{json: "null"}

func keyOf(parts []value.Value) key {
	switch {
	case len(parts) == 0:
		return key{}
	case slices.ContainsFunc(parts, value.Value.IsMissing):
		return noKey
	}
	k := key{json: escape.Line(keyJSON(parts)), typed: keyText(parts)}
	isAmbiguous := len(parts) > 1 && strings.Count(k.typed, ",") >= len(parts) ||
		strings.HasPrefix(k.typed, `"`) && strings.HasSuffix(k.typed, `"`)
	if isAmbiguous || !isLegible(k.typed) {
		k.typed = k.json
	}
	return k
}

// isLegible reports whether a reader can see all of a text.
func isLegible(text string) bool {
	return text != "" && text == strings.TrimSpace(text) && text == escape.Line(text)
}

func keyText(parts []value.Value) string {
	text := value.Text(parts[0])
	for _, part := range parts[1:] {
		text += "," + value.Text(part)
	}
	return text
}

func keyJSON(parts []value.Value) string {
	if len(parts) == 1 {
		return string(value.AppendJSON(nil, parts[0], nil))
	}
	return engine.KeyText(parts)
}

func pick(fields []value.Value, places []int) []value.Value {
	parts := make([]value.Value, len(places))
	for i, place := range places {
		parts[i] = fields[place]
	}
	return parts
}

// asked reports whether the question is about a key. It notes a few that it is not about, to suggest them.
func (l *Listener) asked(parts []value.Value) bool {
	switch {
	case l.question.Key == nil:
		return true
	case len(parts) == 0 || slices.ContainsFunc(parts, value.Value.IsMissing):
		return false
	}
	wanted := *l.question.Key
	mayBeJSON := strings.HasPrefix(wanted, `"`) || strings.HasPrefix(wanted, "[")
	if keyText(parts) == wanted || mayBeJSON && escape.Line(keyJSON(parts)) == escape.Line(wanted) {
		return true
	}
	if len(l.otherKeys) < maxSuggested && !slices.Contains(l.otherKeys, keyJSON(parts)) {
		l.otherKeys = append(l.otherKeys, keyJSON(parts))
	}
	return false
}
