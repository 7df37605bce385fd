package timefmt

import (
	"strconv"
	"strings"

	"cep/internal/swar"
)

var powersOfTen = [...]int64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// The first and last nanosecond of the years that a time may have.
var (
	minNanos = daysSince1970(minYear, 1, 1) * secondsPerDay * nanosPerSecond
	maxNanos = daysSince1970(maxYear+1, 1, 1)*secondsPerDay*nanosPerSecond - 1
)

// parseCount reads a number of units of 10^unit nanoseconds. It moves the point in the text,
// since a float would lose the last digits.
func parseCount(text string, unit int) (int64, error) {
	if n, ok := swar.Digits(text); ok && len(text)+unit <= 19 && uint64(n)*uint64(powersOfTen[unit]) <= uint64(maxNanos) {
		return n * powersOfTen[unit], nil
	}
	r := reader{rest: text}
	negative := r.skip('-')
	whole, fraction := r.digits(), ""
	if r.skip('.') {
		fraction = r.digits()
	}
	if r.skip('e') || r.skip('E') {
		if r.skip('-') {
			unit -= r.number(1, 3)
		} else {
			r.skip('+')
			unit += r.number(1, 3)
		}
	}
	if !r.done() {
		return 0, errForm
	}
	var nanos uint64
	for i := range len(whole) + unit {
		if nanos > uint64(maxNanos)/10 {
			return 0, errRange
		}
		nanos *= 10
		if i < len(whole) {
			nanos += uint64(whole[i] - '0')
		} else if i-len(whole) < len(fraction) {
			nanos += uint64(fraction[i-len(whole)] - '0')
		}
	}
	switch {
	case negative && nanos <= uint64(-minNanos):
		return -int64(nanos), nil
	case !negative && nanos <= uint64(maxNanos):
		return int64(nanos), nil
	}
	return 0, errRange
}

func appendCount(dst []byte, nanos int64, unit int) []byte {
	size, scale := uint64(nanos), uint64(powersOfTen[unit])
	if nanos < 0 {
		dst = append(dst, '-')
		size = -size
	}
	dst = strconv.AppendUint(dst, size/scale, 10)
	if size%scale == 0 {
		return dst
	}
	padded := strconv.FormatUint(scale+size%scale, 10)[1:]
	return append(append(dst, '.'), strings.TrimRight(padded, "0")...)
}
