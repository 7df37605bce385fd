package loose

import "strings"

// AsString returns what a string says, or the canonical text of a number or a bool.
func AsString(text string) (string, bool) {
	switch Type(text) {
	case "string":
		return unquote(text), true
	case "bool":
		return text, true
	case "number":
		var room [32]byte
		n, _ := ParseNumber(text)
		if canonical := n.Append(room[:0]); string(canonical) != text {
			return string(canonical), true
		}
		return text, true
	}
	return "", false
}

// AsNumber returns a number, or the one that a string spells.
func AsNumber(text string) (Number, bool) { return ParseNumber(spelled(text)) }

// AsBool returns a bool, or the one that a string spells.
func AsBool(text string) (truth, ok bool) { return ParseBool(spelled(text)) }

// ParseBool reads true or false, in any letter case.
func ParseBool(word string) (truth, ok bool) {
	truth = strings.EqualFold(word, "true")
	return truth, truth || len(word) == len("false") && strings.EqualFold(word, "false")
}

// spelled returns what a string says, less the space around that, and any other value as it is.
func spelled(text string) string {
	if strings.HasPrefix(text, `"`) {
		return strings.TrimSpace(unquote(text))
	}
	return text
}
