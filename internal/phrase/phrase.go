// Package phrase writes the small things that messages are made of, so that all messages write them alike.
package phrase

import (
	"strconv"

	"cep/lang/value"
)

// Time writes nanoseconds since 1970 as results do: 2026-03-01T09:00:00Z.
func Time(nanos int64) string { return value.Text(value.OfTime(nanos)) }

// Duration writes nanoseconds as a program does: 1h30m.
func Duration(nanos int64) string { return value.Text(value.OfDuration(nanos)) }

// Number writes a whole number with its digits in groups of three: 1,234,567.
func Number[N ~int | ~int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Count writes a number with a noun whose plural ends in s: "1 row", "2,500 rows".
func Count[N ~int | ~int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Short returns the first so many characters of a text, and "…" if it has more.
func Short(text string, most int) string {
	for at := range text {
		if most == 0 {
			return text[:at] + "…"
		}
		most--
	}
	return text
}
