package codec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"cep/lang/value"
)

var (
	errEncoding = errors.New("not valid UTF-8 text; if the file is in an older encoding such as Windows-1252, save it as UTF-8")
	errBool     = errors.New("not true or false")
)

// convert gives a cell a type, which is the field's or that of a part of it.
// The Field of a problem is the way from the cell to the part at fault.
func (d *Decoder) convert(c cell, t *value.Type, f *field) (value.Value, *Problem) {
	if f.shared && c.isScalar() && c.text != "" {
		c.kind = plainText
	}
	switch {
	case c.kind&(repeated|miscased) != 0:
		return value.Value{}, c.flaw()
	case t.Optional && (c.isEmpty() || f.meansMissing(c, t)):
		return value.Value{}, nil
	case c.isEmpty():
		return value.Value{}, &Problem{Cause: emptiness[c.kind] + f.ifOptional(t)}
	case t.Kind == value.JSON:
		return d.convertJSON(c)
	case c.kind == notUnicode:
		return value.Value{}, c.flaw()
	case !t.Kind.IsScalar():
		return d.convertCompound(c, t, f)
	}
	v, err := d.convertScalar(c, t.Kind, f)
	if err != nil {
		return v, &Problem{Value: c.shown(), Cause: err.Error() + f.missingCure(c, t)}
	}
	return v, nil
}

func (d *Decoder) convertJSON(c cell) (value.Value, *Problem) {
	if c.kind == plainText && !utf8.ValidString(c.text) {
		return value.Value{}, &Problem{Value: c.shown(), Cause: errEncoding.Error()}
	}
	return value.OfJSON(d.asJSON(c)), nil
}

var emptiness = map[cellKind]string{absent: "is missing", inArray: "is missing", jsonNull: "is null", plainText: "is empty"}

func (c cell) isEmpty() bool {
	return c.kind&^(jsonNull|inArray) == absent || c.kind == plainText && c.text == ""
}

// meansMissing reports whether a cell stands for no value, where a type has room for that.
func (f *field) meansMissing(c cell, t *value.Type) bool {
	switch {
	case !c.isScalar():
		return false
	case slices.Contains(f.missing, c.text):
		return true
	case t.Kind == value.String || t.Kind == value.JSON:
		return c.kind == plainText && c.text == "null"
	}
	return c.text == "" || c.kind == plainText && len(c.text) == len("null") && strings.EqualFold(c.text, "null")
}

func (f *field) ifOptional(t *value.Type) string {
	if f.isTime {
		return "; it is the event's time, which every row needs"
	}
	return fmt.Sprintf("; if that may be, declare it as `%s`", excerpt(t.WithOptional(true).String()))
}

// IsPlaceholder reports whether a text is one that people often write for "no value".
func IsPlaceholder(text string) bool {
	return len(text) < 5 && slices.Contains([]string{"na", "n/a", "#n/a", "nan", "none", "null", "nil", "-", "--", "?", `\n`}, strings.ToLower(text))
}

func (f *field) missingCure(c cell, t *value.Type) string {
	if !IsPlaceholder(c.text) || t.Kind == value.String || f.isTime {
		return ""
	}
	return fmt.Sprintf("; if it means no value, declare the field as `%s @missing(%q)`", t.WithOptional(true), c.text)
}

// accepted lists the cells that each scalar is read from. JSON has types of its own, which must agree with the declared ones.
var accepted = [...]cellKind{
	value.Bool:     plainText | jsonBool,
	value.Int:      plainText | jsonNumber,
	value.Float:    plainText | jsonNumber,
	value.Decimal:  plainText | jsonNumber | jsonString,
	value.String:   plainText | jsonString,
	value.Time:     plainText | jsonNumber | jsonString,
	value.Duration: plainText | jsonNumber | jsonString,
}

func (d *Decoder) convertScalar(c cell, kind value.Kind, f *field) (value.Value, error) {
	if c.kind&accepted[kind] == 0 {
		return value.Value{}, mismatch(c, kind)
	}
	if kind == value.String {
		if c.kind == plainText && !utf8.ValidString(c.text) {
			return value.Value{}, errEncoding
		}
		return value.OfString(c.text), nil
	}
	switch text := strings.TrimSpace(c.text); kind {
	case value.Bool:
		return parseBool(text)
	case value.Time:
		nanos, err := d.years.parse(f.format, text)
		return value.OfTime(nanos), err
	case value.Duration:
		nanos, err := value.ParseDuration(strings.ReplaceAll(text, "µs", "us")) // as Go prints it
		return value.OfDuration(nanos), err
	default:
		return parseNumber(text, kind, c.kind == plainText)
	}
}

func parseBool(text string) (value.Value, error) {
	switch {
	case text == "true" || text == "1":
		return value.OfBool(true), nil
	case text == "false" || text == "0" || strings.EqualFold(text, "false"):
		return value.OfBool(false), nil
	case strings.EqualFold(text, "true"):
		return value.OfBool(true), nil
	}
	return value.Value{}, fmt.Errorf("%w; to read other words, declare the field as a string and compare it", errBool)
}

var (
	cellNames = map[cellKind]string{
		jsonBool: "a bool", jsonNumber: "a number", jsonString: "a string", jsonArray: "a list", jsonObject: "an object", plainText: "text",
	}
	kindNames = map[value.Kind]string{
		value.Bool: "a bool", value.Int: "an int", value.Float: "a float", value.Decimal: "a decimal", value.String: "a string",
		value.Time: "a time", value.Duration: "a duration", value.List: "a list", value.Map: "an object", value.Record: "an object",
	}
)

func mismatch(c cell, want value.Kind) error {
	cure := ""
	switch {
	case c.kind == jsonString && want.IsNumber() && isNumber(c.text):
		cure = fmt.Sprintf("; to read a number in quotes, declare it as a string and compute a field with %s(…)", want)
	case c.kind == jsonNumber && want == value.String:
		cure = "; declare the field as int or float"
	}
	return fmt.Errorf("%s, not %s%s", cellNames[c.kind], kindNames[want], cure)
}
