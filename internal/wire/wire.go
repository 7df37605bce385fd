// Package wire writes and reads the parts of which binary records are made: varints, byte strings and values.
package wire

import (
	"encoding/binary"
	"errors"

	"cep/lang/value"
)

// ErrDamaged is the error of a Reader that met bytes which no Writer wrote.
var ErrDamaged = errors.New("the record is cut short or damaged")

// A Writer appends to Buf.
type Writer struct{ Buf []byte }

// Uint writes an unsigned varint.
func (w *Writer) Uint(n uint64) { w.Buf = binary.AppendUvarint(w.Buf, n) }

// Int writes a signed varint.
func (w *Writer) Int(n int64) { w.Buf = binary.AppendVarint(w.Buf, n) }

// Len writes a count or an index.
func (w *Writer) Len(n int) { w.Uint(uint64(n)) }

// Bool writes one byte.
func (w *Writer) Bool(b bool) {
	if b {
		w.Uint(1)
	} else {
		w.Uint(0)
	}
}

// Bytes writes a length and the bytes.
func (w *Writer) Bytes(b []byte) {
	w.Len(len(b))
	w.Buf = append(w.Buf, b...)
}

// Text writes a length and the text.
func (w *Writer) Text(s string) {
	w.Len(len(s))
	w.Buf = append(w.Buf, s...)
}

// Value writes the canonical bytes of v.
func (w *Writer) Value(v value.Value) { w.Buf = value.Append(w.Buf, v) }

// Values writes a count and the values.
func (w *Writer) Values(values []value.Value) {
	w.Len(len(values))
	for _, v := range values {
		w.Value(v)
	}
}

// A Reader reads what a Writer wrote. After its first failure it returns zeros, so a caller checks Err once, at the end.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader returns a reader of b.
func NewReader(b []byte) *Reader { return &Reader{rest: b} }

// Fail marks the record as damaged.
func (r *Reader) Fail() { r.rest, r.failed = nil, true }

// Err returns ErrDamaged if any read failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrDamaged
	}
	return nil
}

// More reports whether any bytes are left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Rest returns the bytes that are left.
func (r *Reader) Rest() []byte { return r.rest }

// Uint reads an unsigned varint.
func (r *Reader) Uint() uint64 {
	n, width := binary.Uvarint(r.rest)
	if width <= 0 {
		r.Fail()
		return 0
	}
	r.rest = r.rest[width:]
	return n
}

// Int reads a signed varint.
func (r *Reader) Int() int64 {
	zigzag := r.Uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Len reads a count of things that take at least a byte each, so it is safe to allocate that many.
func (r *Reader) Len() int {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Index reads a number that must be below limit.
func (r *Reader) Index(limit int) int {
	n := r.Uint()
	if n >= uint64(limit) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bool reads a bool.
func (r *Reader) Bool() bool { return r.Index(2) == 1 }

// Bytes reads a byte string, which borrows the record.
func (r *Reader) Bytes() []byte {
	n := r.Len()
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Text reads a string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Value reads a value, whose strings borrow the record.
func (r *Reader) Value() value.Value {
	v, rest, err := value.Decode(r.rest)
	if err != nil {
		r.Fail()
		return value.Value{}
	}
	r.rest = rest
	return v
}

// Typed reads a value that must have the shape of t. Its strings borrow the record.
func (r *Reader) Typed(t *value.Type) value.Value {
	v := r.Value()
	if !t.Fits(v) {
		r.Fail()
		return value.Value{}
	}
	return v
}

// Values reads a count and the values, whose strings borrow the record.
func (r *Reader) Values() []value.Value {
	values := make([]value.Value, r.Len())
	for i := range values {
		values[i] = r.Value()
	}
	return values
}
