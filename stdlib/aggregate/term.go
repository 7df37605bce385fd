package aggregate

import "encoding/binary"

// A term is a sum of n values, as a total starts with it. Its bytes are little-endian, and have fixed places:
//
//	short  | digits, 8 | exponent, 2 | n, 5 |
//	long   | digits, 8 | exponent, 2 | n, 8 | the digits' high half, 8 |
//
// A term is short only if it is a whole total, which then fits in a cell of the engine's rows.
type term struct {
	dyadic
	n int64
}

const (
	shortTerm = 15
	longTerm  = 26
)

var little = binary.LittleEndian

// isExponent reports whether a float's square could have it. Any other is damage, and could ask for a vast shift.
func isExponent(e int64) bool { return e >= 2*minExponent && e <= -2*minExponent }

func (t term) fitsShort() bool {
	_, narrow := t.digits.narrow()
	return narrow && t.n < 1<<40
}

// append appends the term, which may be short if it is alone.
func (t term) append(dst []byte, alone bool) []byte {
	size := longTerm
	if alone && t.fitsShort() {
		size = shortTerm
	}
	var room [longTerm]byte
	t.store(room[:size])
	return append(dst, room[:size]...)
}

// store writes the term over the one that b starts with, and reports whether there was room.
func (t term) store(b []byte) bool {
	if len(b) != shortTerm {
		little.PutUint64(b[18:], t.digits.high)
		little.PutUint64(b[10:], uint64(t.n))
	} else if t.fitsShort() {
		little.PutUint32(b[10:], uint32(t.n))
		b[14] = byte(t.n >> 32)
	} else {
		return false
	}
	little.PutUint16(b[8:], uint16(t.exponent))
	little.PutUint64(b, t.digits.low)
	return true
}

// loadTerm returns the term that b is known to start with.
func loadTerm(b []byte) term {
	low, exponent := little.Uint64(b), int(int16(little.Uint16(b[8:])))
	if len(b) == shortTerm {
		return term{dyadic{wide(int64(low)), exponent}, int64(little.Uint32(b[10:])) | int64(b[14])<<32}
	}
	return term{dyadic{int128{little.Uint64(b[18:]), low}, exponent}, int64(little.Uint64(b[10:]))}
}

// cutTerm returns the term that b starts with, if it has a sound one, and what follows.
func cutTerm(b []byte) (t term, rest []byte, ok bool) {
	if len(b) != shortTerm && len(b) < longTerm {
		return term{}, nil, false
	}
	t = loadTerm(b)
	if t.n < 0 || !isExponent(int64(t.exponent)) {
		return term{}, nil, false
	}
	return t, b[min(len(b), longTerm):], true
}
