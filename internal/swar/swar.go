// Package swar looks at text eight bytes at a time, as the lanes of one word ("SIMD within a register").
//
// The first byte is the lowest lane. A test returns marks: a word with the top bit set in each lane that passes.
// Where a test says that only its first mark is sure, a borrow from a marked lane may mark those above it.
package swar

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Ones has 1 in each lane, so that Ones*c has c in each.
const Ones = 0x0101010101010101

const tops = Ones * 0x80

// Load returns the eight bytes of s from i on.
func Load(s string, i int) uint64 {
	return binary.LittleEndian.Uint64(unsafe.Slice(unsafe.StringData(s[i:i+8]), 8))
}

// First returns the lane of the first mark, or 8 if there is none.
func First(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

// Byte returns what a lane holds.
func Byte(w uint64, lane int) int { return int(byte(w >> (8 * lane))) }

// Zeros marks the lanes that are zero.
func Zeros(w uint64) uint64 { return ^((w&^tops + Ones*0x7f) | w) & tops }

// Below marks the lanes that are less than c, which is at most 128. Only its first mark is sure.
func Below(w uint64, c byte) uint64 { return (w - Ones*uint64(c)) &^ w & tops }

// NonASCII marks the lanes that are 128 or more.
func NonASCII(w uint64) uint64 { return w & tops }

// NonDigits marks the lanes that are not '0' to '9'. Only its first mark is sure.
func NonDigits(w uint64) uint64 {
	w ^= Ones * '0'
	return ((w + Ones*(0x80-10)) | w) & tops
}

// Number returns the value of the first n lanes, which must be 1 to 8 digits.
func Number(w uint64, n int) uint64 {
	w = (w ^ Ones*'0') << ((64 - 8*uint(n)) & 63)
	w = (w*10 + w>>8) & 0x00ff00ff00ff00ff
	w = (w*100 + w>>16) & 0x0000ffff0000ffff
	return (w*10000 + w>>32) & 0xffffffff
}

// A Form is a pattern of eight bytes, each a digit or one fixed character.
type Form struct{ pattern, room uint64 }

// FormOf returns the form of eight bytes in which '0' stands for any digit.
func FormOf(pattern string) Form {
	f := Form{pattern: Load(pattern, 0)}
	for lane := range 8 {
		room := uint64(0x80 - 1) // what can be added to a lane that fits before its top bit is set
		if pattern[lane] == '0' {
			room = 0x80 - 10
		}
		f.room |= room << (8 * lane)
	}
	return f
}

// Pairs reports whether w has the form, and returns in each lane the two-digit number that starts there.
func (f Form) Pairs(w uint64) (uint64, bool) {
	w ^= f.pattern
	return w*10 + w>>8, ((w+f.room)|w)&tops == 0
}
