package keys

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/quagmt/udecimal"

	"cep/lang/value"
)

// Parse returns the key of these fields that a text names, if it names one. The text is as [AppendText] gives it, or it
// is the texts of several parts with commas between them, if they have none of their own.
//
// A part must be spelled just as results spell it. Otherwise "007", which is one rule's string, would also be another's 7.
func Parse(text string, fields []value.Field) (key string, ok bool) {
	texts := []string{text}
	if len(fields) > 1 {
		texts = split(text)
	}
	if len(texts) != len(fields) {
		return "", false
	}
	parts := make([]value.Value, len(fields))
	for i, field := range fields {
		parts[i] = parsePart(texts[i], field.Type.Kind)
		if parts[i].IsMissing() || value.Text(parts[i]) != texts[i] {
			return "", false
		}
	}
	return new(Builder).Of(parts, All(len(parts))), true
}

func split(text string) []string {
	var list []json.RawMessage
	if json.Unmarshal([]byte(text), &list) != nil {
		return strings.Split(text, ",")
	}
	texts := make([]string, len(list))
	for i, element := range list {
		if element[0] != '"' || json.Unmarshal(element, &texts[i]) != nil {
			texts[i] = string(element)
		}
	}
	return texts
}

// parsePart may return any value for a text that is none of that kind, since such a value is spelled otherwise.
func parsePart(text string, kind value.Kind) value.Value {
	switch kind {
	case value.String:
		return value.OfString(text)
	case value.Bool:
		return value.OfBool(text == "true")
	case value.Int:
		n, _ := strconv.ParseInt(text, 10, 64)
		return value.OfInt(n)
	case value.Float:
		f, _ := strconv.ParseFloat(text, 64)
		return value.OfFloat(f)
	case value.Decimal:
		d, _ := udecimal.Parse(text)
		return value.OfDecimal(d)
	case value.Time:
		t, _ := time.Parse(time.RFC3339Nano, text)
		return value.OfTime(t.UnixNano())
	case value.Duration:
		nanos, _ := value.ParseDuration(text)
		return value.OfDuration(nanos)
	}
	return value.Value{}
}
