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
		return appendTime(dst, v.Int())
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

// appendTime appends what [time.RFC3339Nano] gives in UTC, in less time. Every year that a time can have takes four digits.
func appendTime(dst []byte, nanos int64) []byte {
	t := time.Unix(0, nanos).UTC()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	start := len(dst)
	dst = append(dst, "YYYY-MM-DDThh:mm:ss"...)
	text := dst[start:]
	putPair(text[0:], year/100)
	putPair(text[2:], year%100)
	putPair(text[5:], int(month))
	putPair(text[8:], day)
	putPair(text[11:], hour)
	putPair(text[14:], minute)
	putPair(text[17:], second)
	if fraction := uint(t.Nanosecond()); fraction > 0 {
		const tenth = 100_000_000
		for dst = append(dst, '.'); fraction > 0; fraction = fraction % tenth * 10 {
			dst = append(dst, '0'+byte(fraction/tenth))
		}
	}
	return append(dst, 'Z')
}

// putPair writes a number below 100 as two digits.
func putPair(text []byte, n int) { text[0], text[1] = '0'+byte(n)/10, '0'+byte(n)%10 }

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
