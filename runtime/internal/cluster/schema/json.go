package schema

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"cep/lang/value"
)

// maxJSON bounds a message as JSON, at the size of the longest row. With long field
// names, a small message of many records could otherwise become any size.
const maxJSON = 16 << 20

// A timeText is a time in one of the default spellings. With no offset, it is local
// to the @zone of the field that reads it.
type timeText string

// appendJSON writes a decoded tree. Keys are sorted, so that a message with several
// faults is rejected for the same one on every node.
func appendJSON(dst []byte, tree any, s *spellings) ([]byte, error) {
	if len(dst) > maxJSON {
		return nil, fmt.Errorf("the message is above the limit of %d MiB as JSON", maxJSON>>20)
	}
	var err error
	switch v := tree.(type) {
	case map[string]any:
		names := make([]string, 0, 16) // most records then need no allocation
		for name := range v {
			names = append(names, name)
		}
		slices.Sort(names)
		dst = append(dst, '{')
		for i, name := range names {
			if dst, err = appendString(appendComma(dst, i), name); err != nil {
				return nil, err
			}
			if dst, err = appendJSON(append(dst, ':'), v[name], s.field(name)); err != nil {
				return nil, err
			}
		}
		return append(dst, '}'), nil
	case []any:
		dst = append(dst, '[')
		for i, item := range v {
			if dst, err = appendJSON(appendComma(dst, i), item, s); err != nil {
				return nil, err
			}
		}
		return append(dst, ']'), nil
	case time.Time:
		return appendTime(dst, v.UTC().Format(time.RFC3339Nano), s)
	case timeText:
		return appendTime(dst, string(v), s)
	default:
		return appendScalar(dst, tree)
	}
}

func appendScalar(dst []byte, scalar any) ([]byte, error) {
	switch v := scalar.(type) {
	case nil:
		return append(dst, "null"...), nil
	case int32:
		return strconv.AppendInt(dst, int64(v), 10), nil
	case int64:
		return strconv.AppendInt(dst, v, 10), nil
	case bool, uint32, uint64:
		return fmt.Append(dst, v), nil
	case float32:
		return appendFloat(dst, float64(v), 32), nil
	case float64:
		return appendFloat(dst, v, 64), nil
	case *big.Rat:
		digits, _ := v.FloatPrec()
		return append(dst, v.FloatString(digits)...), nil
	case string:
		return appendString(dst, v)
	case []byte:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v), '"'), nil
	case [16]byte:
		return fmt.Appendf(dst, `"%x-%x-%x-%x-%x"`, v[:4], v[4:6], v[6:8], v[8:10], v[10:]), nil
	case time.Duration:
		return value.AppendJSON(dst, value.OfDuration(int64(v)), value.Of(value.Duration)), nil
	case jsontext.Value:
		return append(dst, v...), nil
	default:
		return appendString(dst, fmt.Sprint(v))
	}
}

func appendComma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendString(dst []byte, text string) ([]byte, error) {
	dst, err := jsontext.AppendQuote(dst, text)
	if err != nil {
		return nil, fmt.Errorf("the text %.40q is not valid UTF-8", text)
	}
	return dst, nil
}

// appendFloat writes what JSON has no number for as text, so that only a field that
// reads it is refused.
func appendFloat(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return fmt.Appendf(dst, `"%v"`, f)
	}
	if size := math.Abs(f); size >= 1e-6 && size < 1e21 {
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'g', -1, bits)
}

func appendTime(dst []byte, text string, s *spellings) ([]byte, error) {
	if s == nil || s.format == nil {
		return appendString(dst, text)
	}
	nanos, err := s.usual.Parse(text)
	switch {
	case err != nil:
		return appendString(dst, text) // The decoder of JSON refuses it, naming the field.
	case s.format.IsCount():
		return s.format.Append(dst, nanos), nil
	default:
		return appendString(dst, string(s.format.Append(nil, nanos)))
	}
}
