package value

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/loose"
)

// AppendJSON appends v as results show it. The type names the fields of records, and may be nil for a scalar.
func AppendJSON(dst []byte, v Value, t *Type) []byte {
	switch v.Kind() {
	case String:
		return appendQuoted(dst, v.Str())
	case JSON:
		return loose.AppendCanonical(dst, v.Str())
	case Time, Duration:
		return append(AppendText(append(dst, '"'), v, t), '"')
	}
	return AppendText(dst, v, t)
}

// AppendText appends v as "${v}" shows it: like JSON, but with no quotes around a string, time or duration.
func AppendText(dst []byte, v Value, t *Type) []byte {
	switch v.Kind() {
	case Bool:
		return strconv.AppendBool(dst, v.Bool())
	case Int:
		return strconv.AppendInt(dst, v.Int(), 10)
	case Float:
		return jsontext.AppendFloat(dst, v.Float(), 64)
	case Decimal:
		return append(dst, v.Decimal().String()...)
	case String:
		return append(dst, v.Str()...)
	case Time:
		return time.Unix(0, v.Int()).UTC().AppendFormat(dst, time.RFC3339Nano)
	case Duration:
		return appendDuration(dst, v.Int())
	case List:
		return appendList(dst, v.Elems(), t)
	case Map:
		return appendMap(dst, v.Elems(), t)
	case Record:
		return appendRecord(dst, v.Elems(), t)
	case JSON:
		if scalar, ok := loose.AsString(v.Str()); ok {
			return append(dst, scalar...)
		}
		return loose.AppendCanonical(dst, v.Str())
	}
	return append(dst, "null"...)
}

// Text returns a scalar as "${v}" shows it.
func Text(scalar Value) string { return string(AppendText(nil, scalar, nil)) }

func appendQuoted(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // the only error says that invalid UTF-8 was replaced
	return dst
}

func appendList(dst []byte, elems []Value, t *Type) []byte {
	dst = append(dst, '[')
	for i, elem := range elems {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendJSON(dst, elem, t.Elem)
	}
	return append(dst, ']')
}

func appendMap(dst []byte, elems []Value, t *Type) []byte {
	dst = append(dst, '{')
	for i := 0; i < len(elems); i += 2 {
		dst = appendMember(dst, elems[i].Str(), elems[i+1], t.Elem)
	}
	return append(dst, '}')
}

func appendRecord(dst []byte, fields []Value, t *Type) []byte {
	dst = append(dst, '{')
	for i, f := range t.Fields {
		if !f.Hidden {
			dst = appendMember(dst, f.Name, fields[i], f.Type)
		}
	}
	return append(dst, '}')
}

func appendMember(dst []byte, name string, v Value, t *Type) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return AppendJSON(append(appendQuoted(dst, name), ':'), v, t)
}
