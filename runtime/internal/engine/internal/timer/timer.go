// Package timer keeps things in order of when they are due.
package timer

import "math"

// Never is later than any event.
const Never int64 = math.MaxInt64

// LongAgo is earlier than any event.
const LongAgo int64 = math.MinInt64

// After returns the time that is a duration after t, or Never if there is none.
func After(t, d int64) int64 {
	if d == math.MaxInt64 || t > Never-d {
		return Never
	}
	return t + d
}

// Before returns the time that is a duration before t, or LongAgo if there is none.
func Before(t, d int64) int64 {
	if t < LongAgo+d {
		return LongAgo
	}
	return t - d
}
