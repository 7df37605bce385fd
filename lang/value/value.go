// Package value defines the language's types and values, and their canonical bytes and text.
//
// A Value is two words, so it travels in registers, and making a scalar never allocates.
// The first word points either into a static table of tags, which then tells the kind while the second
// word holds the payload, or at the bytes of a string or a json, or the elements of a list, map or record,
// whose kind and length are then in the second word. The zero Value is missing.
//
// Values are immutable, but a text or a slice of elements may be borrowed from an input buffer.
// Whoever keeps a value longer than its lender allows calls [Value.Clone].
package value

import (
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/quagmt/udecimal"
)

// A Value is one value of any type. Reading it as a kind that it is not is a bug in the caller.
type Value struct {
	_    [0]func() // == would compare addresses: use Equal
	ptr  unsafe.Pointer
	bits uint64
}

// MaxScale is the number of digits that a decimal may have after its point.
const MaxScale = 19

const (
	kindShift  = 56
	lengthMask = 1<<kindShift - 1
	firstScale = int(JSON) + 1
)

// tags has a place for each kind, and then one for each scale of a decimal whose digits fit in 63 bits.
var tags [firstScale + MaxScale + 1]byte

func tagged(tag int, bits uint64) Value { return Value{ptr: unsafe.Pointer(&tags[tag]), bits: bits} }

// tag returns the place in tags at which v points, or something beyond it.
func (v Value) tag() uintptr { return uintptr(v.ptr) - uintptr(unsafe.Pointer(&tags)) }

// OfBool returns b as a value.
func OfBool(b bool) Value {
	if b {
		return tagged(int(Bool), 1)
	}
	return tagged(int(Bool), 0)
}

// OfInt returns n as a value.
func OfInt(n int64) Value { return tagged(int(Int), uint64(n)) }

// OfFloat returns f, which must be finite, as a value. There is one zero.
func OfFloat(f float64) Value {
	if f == 0 {
		return tagged(int(Float), 0)
	}
	return tagged(int(Float), math.Float64bits(f))
}

// OfTime returns the time that many nanoseconds after 1970.
func OfTime(nanos int64) Value { return tagged(int(Time), uint64(nanos)) }

// OfDuration returns the duration of that many nanoseconds.
func OfDuration(nanos int64) Value { return tagged(int(Duration), uint64(nanos)) }

// OfDecimal returns d as a value.
func OfDecimal(d udecimal.Decimal) Value {
	negative, high, low, scale, ok := d.ToHiLo()
	if !ok || high != 0 || low > math.MaxInt64 {
		boxed := d
		return Value{ptr: unsafe.Pointer(&boxed), bits: uint64(Decimal) << kindShift}
	}
	if negative {
		low = -low
	}
	return tagged(firstScale+int(scale), low)
}

// OfString returns s as a value, without copying it.
func OfString(s string) Value {
	if s == "" {
		return tagged(int(String), 0)
	}
	return Value{ptr: unsafe.Pointer(unsafe.StringData(s)), bits: uint64(String)<<kindShift | uint64(len(s))}
}

// Borrow returns a string value that shares the bytes of b, and is good until they change.
func Borrow(b []byte) Value { return OfString(unsafe.String(unsafe.SliceData(b), len(b))) }

// OfJSON returns a json that shares the text, which must be one valid JSON value with no space around it.
// It is missing if the text is null or empty. However the text is spelled, the value compares, prints and is stored alike.
func OfJSON(text string) Value {
	if text == "" || text == "null" {
		return Value{}
	}
	return Value{ptr: unsafe.Pointer(unsafe.StringData(text)), bits: uint64(JSON)<<kindShift | uint64(len(text))}
}

// OfList returns a list that shares the slice.
func OfList(elems []Value) Value { return compound(List, elems) }

// OfRecord returns a record, or an event, that shares the slice. Its type names the fields.
func OfRecord(fields []Value) Value { return compound(Record, fields) }

// OfMap returns a map with the given entries.
func OfMap(entries map[string]Value) Value {
	keys := make([]string, 0, len(entries))
	for key := range entries {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	elems := make([]Value, 0, 2*len(keys))
	for _, key := range keys {
		elems = append(elems, OfString(key), entries[key])
	}
	return compound(Map, elems)
}

func compound(k Kind, elems []Value) Value {
	if len(elems) == 0 {
		return tagged(int(k), 0)
	}
	return Value{ptr: unsafe.Pointer(&elems[0]), bits: uint64(k)<<kindShift | uint64(len(elems))}
}

// IsMissing reports whether there is no value.
func (v Value) IsMissing() bool { return v.ptr == nil }

// Kind returns the kind of v.
func (v Value) Kind() Kind {
	switch tag := v.tag(); {
	case tag < uintptr(firstScale):
		return Kind(tag)
	case tag < uintptr(len(tags)):
		return Decimal
	}
	return Kind(v.bits >> kindShift)
}

// Bool returns a bool. A missing one is false.
func (v Value) Bool() bool { return v.bits != 0 }

// Int returns an int, or the nanoseconds of a time or a duration.
func (v Value) Int() int64 { return int64(v.bits) }

// Float returns a float.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Decimal returns a decimal.
func (v Value) Decimal() udecimal.Decimal {
	if tag := v.tag(); tag < uintptr(len(tags)) {
		return udecimal.MustFromInt64(int64(v.bits), uint8(int(tag)-firstScale))
	}
	return *(*udecimal.Decimal)(v.ptr)
}

// Str returns a string, or the text of a json as it was given. A missing one is empty.
func (v Value) Str() string { return unsafe.String((*byte)(v.ptr), v.bits&lengthMask) }

// Elems returns the elements of a list, the fields of a record, or the keys and values of a map,
// in turn and by ascending key. A missing one has none.
func (v Value) Elems() []Value {
	if v.bits&lengthMask == 0 {
		return nil
	}
	return unsafe.Slice((*Value)(v.ptr), v.bits&lengthMask)
}

// Field returns a field of a record. Every field of a missing record is missing.
func (v Value) Field(i int) Value {
	if uint64(i) < v.bits&lengthMask {
		return *(*Value)(unsafe.Add(v.ptr, uintptr(i)*unsafe.Sizeof(v)))
	}
	return Value{}
}

// Lookup returns what a map holds for a key, and whether the key is there.
func (v Value) Lookup(key string) (Value, bool) {
	elems := v.Elems()
	for low, high := 0, len(elems)/2; low < high; {
		middle := (low + high) / 2
		switch order := strings.Compare(elems[2*middle].Str(), key); {
		case order == 0:
			return elems[2*middle+1], true
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return Value{}, false
}

// Clone returns a copy of v that borrows nothing.
func (v Value) Clone() Value {
	if v.tag() < uintptr(len(tags)) {
		return v
	}
	return v.cloneContents()
}

func (v Value) cloneContents() Value {
	switch kind := v.Kind(); kind {
	case String:
		return OfString(strings.Clone(v.Str()))
	case JSON:
		return OfJSON(strings.Clone(v.Str()))
	case List, Map, Record:
		return compound(kind, CloneAll(v.Elems()))
	}
	return v
}

// CloneAll returns copies of values that borrow nothing.
func CloneAll(values []Value) []Value {
	clones := make([]Value, len(values))
	for i, v := range values {
		clones[i] = v.Clone()
	}
	return clones
}

// Size returns about how many bytes of memory v takes, with all that it points at.
func (v Value) Size() int {
	size := int(unsafe.Sizeof(v))
	switch v.Kind() {
	case String, JSON:
		size += len(v.Str())
	case List, Map, Record:
		for _, elem := range v.Elems() {
			size += elem.Size()
		}
	}
	return size
}
