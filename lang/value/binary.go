package value

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/quagmt/udecimal"

	"cep/internal/loose"
)

// ErrDamaged is returned for bytes that are not a value's.
var ErrDamaged = errors.New("damaged value")

// maxDepth is beyond the nesting of any type that compiles, and keeps damaged bytes from exhausting the stack.
const maxDepth = 1000

// Append appends the canonical bytes of v: two values have the same ones exactly if they compare as equal.
//
// They are the kind, in one byte, and then: nothing for a missing value; a signed varint for a bool, int,
// time or duration; eight bytes, little-endian, for a float; a length and the text for a string or a decimal;
// a count and the elements for a list, map or record; a length and the canonical text for a json.
func Append(dst []byte, v Value) []byte {
	kind := v.Kind()
	dst = append(dst, byte(kind))
	switch kind {
	case Missing:
		return dst
	case Float:
		return binary.LittleEndian.AppendUint64(dst, v.bits)
	case String:
		return appendSized(dst, v.Str())
	case Decimal:
		return appendSized(dst, v.Decimal().String())
	case JSON:
		start := len(dst)
		dst = loose.AppendCanonical(dst, v.Str())
		var length [binary.MaxVarintLen64]byte
		return slices.Insert(dst, start, binary.AppendUvarint(length[:0], uint64(len(dst)-start))...)
	case List, Map, Record:
		dst = binary.AppendUvarint(dst, uint64(len(v.Elems())))
		for _, elem := range v.Elems() {
			dst = Append(dst, elem)
		}
		return dst
	}
	return binary.AppendVarint(dst, v.Int())
}

func appendSized(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// Decode reads what Append wrote, and returns the bytes after it. The value's texts borrow src.
func Decode(src []byte) (Value, []byte, error) { return decode(src, maxDepth) }

func decode(src []byte, depth int) (Value, []byte, error) {
	if len(src) == 0 || depth == 0 {
		return Value{}, nil, ErrDamaged
	}
	kind, src := Kind(src[0]), src[1:]
	switch kind {
	case Missing:
		return Value{}, src, nil
	case Bool, Int, Time, Duration:
		if n, width := binary.Varint(src); width > 0 {
			return tagged(int(kind), uint64(n)), src[width:], nil
		}
	case Float:
		if len(src) >= 8 {
			if f := math.Float64frombits(binary.LittleEndian.Uint64(src)); !math.IsNaN(f) && !math.IsInf(f, 0) {
				return OfFloat(f), src[8:], nil
			}
		}
	case String, Decimal, List, Map, Record, JSON:
		if n, width := binary.Uvarint(src); width > 0 && n <= uint64(len(src)-width) {
			return decodeSized(kind, int(n), src[width:], depth)
		}
	}
	return Value{}, nil, ErrDamaged
}

func decodeSized(kind Kind, n int, src []byte, depth int) (Value, []byte, error) {
	switch kind {
	case String:
		return Borrow(src[:n]), src[n:], nil
	case Decimal:
		d, err := udecimal.Parse(string(src[:n]))
		if err != nil {
			return Value{}, nil, ErrDamaged
		}
		return OfDecimal(d), src[n:], nil
	case JSON:
		text, err := loose.Parse(Borrow(src[:n]).Str())
		if err != nil || len(text) != n || text == "null" {
			return Value{}, nil, ErrDamaged
		}
		return OfJSON(text), src[n:], nil
	}
	elems := make([]Value, 0, min(n, 64)) // n is not trusted yet
	for range n {
		elem, rest, err := decode(src, depth-1)
		if err != nil {
			return Value{}, nil, err
		}
		elems = append(elems, elem)
		src = rest
	}
	return compound(kind, elems), src, nil
}

// Fits reports whether v has the shape of t, so that reading it as a t is safe. Any part may be missing.
func (t *Type) Fits(v Value) bool {
	kind := v.Kind()
	if kind == Missing {
		return true
	}
	if kind != t.Kind {
		return false
	}
	if kind.IsScalar() || kind == JSON {
		return true
	}
	elems := v.Elems()
	if kind == Record && len(elems) != len(t.Fields) || kind == Map && len(elems)%2 != 0 {
		return false
	}
	for i, elem := range elems {
		var fits bool
		switch {
		case kind == Record:
			fits = t.Fields[i].Type.Fits(elem)
		case kind == Map && i%2 == 0:
			fits = elem.Kind() == String
		default:
			fits = t.Elem.Fits(elem)
		}
		if !fits {
			return false
		}
	}
	return true
}
