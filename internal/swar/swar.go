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
	_, _ = s[i], s[i+7] // cheaper than slicing, and as safe
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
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

// Digits returns the value of a text of 1 to 16 digits, or false for any other text.
// It has no loop, whose end the processor would fail to predict.
func Digits(s string) (int64, bool) {
	const zeros = Ones * '0'
	var w uint64 // the last eight digits, with zeros in front
	switch n := len(s); {
	case n == 0 || n > 16:
		return 0, false
	case n > 8:
		high, low := Load(s, 0)<<(8*(16-n)&63)|zeros>>8>>(8*(n-9)&63), Load(s, n-8)
		return number(high)*1e8 + number(low), NonDigits(high)|NonDigits(low) == 0
	case n >= 4:
		w = load4(s)<<(8*(8-n)&63) | load4(s[n-4:])<<32
	default:
		w = (uint64(s[0]) | uint64(s[n/2])<<(8*(n/2)&63) | uint64(s[n-1])<<(8*(n-1)&63)) << (8 * (8 - n) & 63)
	}
	w |= zeros >> 8 >> (8 * (len(s) - 1) & 63)
	return number(w), NonDigits(w) == 0
}

// Leading returns the value of the first 1 to 8 lanes, which must be digits.
func Leading(w uint64, digits uint) int64 { return number(w << ((64 - 8*digits) & 63)) }

func load4(s string) uint64 {
	return uint64(uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24)
}

// number returns the value of eight digits, of which only the low four bits count.
// Each product joins neighbours: into pairs, then fours, then all eight.
func number(w uint64) int64 {
	w = (w & (Ones * 0x0f)) * (10<<8 + 1) >> 8
	w = (w & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	return int64((w & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32)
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
