package swar

import (
	"strconv"
	"strings"
	"testing"
)

// Every byte is tried in every place, among digits.
func TestEveryByteInEveryLane(t *testing.T) {
	const digits = "90817263549081726"
	for size := 1; size <= len(digits); size++ {
		for place := range size {
			for c := range 256 {
				text := digits[:place] + string([]byte{byte(c)}) + digits[place+1:size]
				want, err := strconv.ParseUint(text, 10, 64)
				if got, ok := Digits(text); ok != (err == nil && size <= 16) || ok && uint64(got) != want {
					t.Fatalf("Digits(%q) = %d, %v", text, got, ok)
				}
				if size == 8 {
					checkWord(t, text, place)
				}
			}
		}
	}
}

func checkWord(t *testing.T, text string, place int) {
	t.Helper()
	w, c := Load(text, 0), text[place]
	markedIf := func(marks uint64, holds bool) bool { return holds && First(marks) == place || !holds && marks == 0 }
	isDigit := c >= '0' && c <= '9'
	if !markedIf(Zeros(w), c == 0) || !markedIf(Below(w, ' '), c < ' ') || !markedIf(NonASCII(w), c >= 128) || !markedIf(NonDigits(w), !isDigit) {
		t.Fatalf("wrong marks for %q", text)
	}
	if want, _ := strconv.ParseInt(text[:place+1], 10, 64); isDigit && Leading(w, uint(place+1)) != want {
		t.Fatalf("Leading(%q, %d) is not %d", text, place+1, want)
	}
	if _, ok := FormOf("00000000").Pairs(w); ok != isDigit {
		t.Fatalf("%q has the form of digits: %v", text, ok)
	}
	if _, ok := FormOf(strings.Repeat("0", place) + ":" + strings.Repeat("0", 7-place)).Pairs(w); ok != (c == ':') {
		t.Fatalf("%q has the form with a colon: %v", text, ok)
	}
}
