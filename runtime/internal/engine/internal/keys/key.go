// Package keys turns the parts of a key into bytes, and finds sessions by the hash of those bytes.
//
// A key's bytes sort as its values do, which gives the clock's firings their order. A key of one string,
// by far the commonest, is that string, and costs nothing to make.
package keys

import (
	"encoding/binary"
	"math"
	"math/big"
	"strings"
	"unsafe"

	"github.com/quagmt/udecimal"
	"github.com/twmb/murmur3"

	"cep/lang/value"
)

const signBit = 1 << 63

// A Builder makes keys in room that it reuses.
type Builder struct{ buf []byte }

// Reset gives up the keys that were made.
func (b *Builder) Reset() { b.buf = b.buf[:0] }

// Of returns the key that the chosen fields make. None may be missing. It is good until Reset, or until the fields change.
func (b *Builder) Of(fields []value.Value, chosen []int) string {
	if len(chosen) == 1 && fields[chosen[0]].Kind() == value.String {
		return fields[chosen[0]].Str()
	}
	start := len(b.buf)
	for _, i := range chosen {
		b.buf = appendPart(b.buf, fields[i])
	}
	key := b.buf[start:]
	return unsafe.String(unsafe.SliceData(key), len(key))
}

func appendPart(dst []byte, v value.Value) []byte {
	switch v.Kind() {
	case value.String:
		return AppendTerminated(dst, v.Str())
	case value.Decimal:
		return appendDecimal(dst, v.Decimal())
	case value.Float:
		bits := math.Float64bits(v.Float())
		if bits&signBit != 0 {
			return binary.BigEndian.AppendUint64(dst, ^bits)
		}
		return binary.BigEndian.AppendUint64(dst, bits|signBit)
	}
	return binary.BigEndian.AppendUint64(dst, uint64(v.Int())^signBit)
}

// AppendTerminated appends s so that it sorts as it does by itself, whatever follows it.
func AppendTerminated(dst []byte, s string) []byte {
	return append(append(dst, strings.ReplaceAll(s, "\x00", "\x00\x01")...), 0, 0)
}

// appendDecimal appends the decimal as a whole number of its smallest unit: a signed length that sorts, and then
// the digits, inverted if it is negative.
func appendDecimal(dst []byte, d udecimal.Decimal) []byte {
	units, _ := new(big.Int).SetString(strings.Replace(d.StringFixed(value.MaxScale), ".", "", 1), 10)
	digits := units.Bytes()
	dst = binary.BigEndian.AppendUint16(dst, uint16(1<<15+units.Sign()*len(digits)))
	return append(dst, invertIf(units.Sign() < 0, digits)...)
}

func invertIf(negative bool, digits []byte) []byte {
	if negative {
		for i := range digits {
			digits[i] = ^digits[i]
		}
	}
	return digits
}

// Parts appends the values of which a key with the given fields was made. They may borrow the key.
// It reports false if the bytes are no such key.
func Parts(dst []value.Value, key string, fields []value.Field) ([]value.Value, bool) {
	if len(fields) == 1 && fields[0].Type.Kind == value.String {
		return append(dst, value.OfString(key)), true
	}
	for _, f := range fields {
		var part value.Value
		part, key = cutPart(key, f.Type.Kind)
		if part.IsMissing() {
			return dst, false
		}
		dst = append(dst, part)
	}
	return dst, key == ""
}

func cutPart(key string, kind value.Kind) (part value.Value, rest string) {
	switch {
	case kind == value.String:
		if text, rest, ok := strings.Cut(key, "\x00\x00"); ok {
			return value.OfString(strings.ReplaceAll(text, "\x00\x01", "\x00")), rest
		}
	case kind == value.Decimal:
		return cutDecimal(key)
	case len(key) >= 8:
		return fixedPart(binary.BigEndian.Uint64([]byte(key[:8])), kind), key[8:]
	}
	return value.Value{}, ""
}

func fixedPart(bits uint64, kind value.Kind) value.Value {
	n := int64(bits ^ signBit)
	switch kind {
	case value.Bool:
		return value.OfBool(n != 0)
	case value.Time:
		return value.OfTime(n)
	case value.Duration:
		return value.OfDuration(n)
	case value.Float:
		if bits&signBit == 0 {
			return value.OfFloat(math.Float64frombits(^bits))
		}
		return value.OfFloat(math.Float64frombits(uint64(n)))
	}
	return value.OfInt(n)
}

func cutDecimal(key string) (part value.Value, rest string) {
	if len(key) < 2 {
		return value.Value{}, ""
	}
	signed := int(binary.BigEndian.Uint16([]byte(key[:2]))) - 1<<15
	end := 2 + max(signed, -signed)
	if end > len(key) {
		return value.Value{}, ""
	}
	units := new(big.Int).SetBytes(invertIf(signed < 0, []byte(key[2:end])))
	if signed < 0 {
		units.Neg(units)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(value.MaxScale), nil)
	d, err := udecimal.Parse(new(big.Rat).SetFrac(units, unit).FloatString(value.MaxScale))
	if err != nil {
		return value.Value{}, ""
	}
	return value.OfDecimal(d), key[end:]
}

// AppendText appends the chosen fields as a message's key: the text of a single one, or a JSON list of several.
func AppendText(dst []byte, fields []value.Value, chosen []int) []byte {
	if len(chosen) == 1 {
		return value.AppendText(dst, fields[chosen[0]], nil)
	}
	separator := byte('[')
	for _, i := range chosen {
		dst = value.AppendJSON(append(dst, separator), fields[i], nil)
		separator = ','
	}
	if len(chosen) > 0 {
		dst = append(dst, ']')
	}
	return dst
}

// Route returns the hash by which Pulsar routes a message whose key is the text of the chosen fields.
func (b *Builder) Route(fields []value.Value, chosen []int) uint16 {
	if len(chosen) == 1 && fields[chosen[0]].Kind() == value.String {
		return uint16(murmur3.StringSum32(fields[chosen[0]].Str()))
	}
	start := len(b.buf)
	b.buf = AppendText(b.buf, fields, chosen)
	hash := murmur3.Sum32(b.buf[start:])
	b.buf = b.buf[:start]
	return uint16(hash)
}

// firstFew is enough for most keys, so that All need not allocate.
var firstFew = []int{0, 1, 2, 3, 4, 5, 6, 7}

// All chooses each of n fields, for a key whose parts stand by themselves.
func All(n int) []int {
	all := firstFew[:min(n, len(firstFew)):min(n, len(firstFew))]
	for len(all) < n {
		all = append(all, len(all))
	}
	return all
}
