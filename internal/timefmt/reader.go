package timefmt

import "strings"

// A reader takes the parts of a time off the front of a text. Once it has failed, what it returns means nothing.
type reader struct {
	rest   string
	failed bool
}

func (r *reader) done() bool { return !r.failed && r.rest == "" }

func (r *reader) atDigit() bool { return r.rest != "" && r.rest[0]-'0' <= 9 }

func (r *reader) skip(c byte) bool {
	if r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *reader) expect(c byte) {
	if !r.skip(c) {
		r.failed = true
	}
}

// skipWord takes a word in any letter case.
func (r *reader) skipWord(word string) bool {
	if len(r.rest) < len(word) || !strings.EqualFold(r.rest[:len(word)], word) {
		return false
	}
	r.rest = r.rest[len(word):]
	return true
}

func (r *reader) number(fewest, most int) int {
	n, count := 0, 0
	for ; count < most && r.atDigit(); count++ {
		n, r.rest = n*10+int(r.rest[0]-'0'), r.rest[1:]
	}
	if count < fewest {
		r.failed = true
	}
	return n
}

// fraction reads the digits after a point as nanoseconds, and drops those beyond the ninth.
func (r *reader) fraction() int {
	before := len(r.rest)
	n := r.number(1, 9)
	n *= int(powersOfTen[9-(before-len(r.rest))])
	for r.atDigit() {
		r.rest = r.rest[1:]
	}
	return n
}

// offset reads Z, UTC, GMT, +01, +0100 or +01:00 as seconds east of UTC.
// Other abbreviations are not read, since CST or IST is more than one zone.
func (r *reader) offset() int {
	sign := 1
	switch {
	case r.skip('+'):
	case r.skip('-'):
		sign = -1
	case r.skipWord("Z") || r.skipWord("UTC") || r.skipWord("GMT"):
		return 0
	default:
		r.failed = true
	}
	hours, minutes := r.number(2, 2), 0
	if r.skip(':') || r.atDigit() {
		minutes = r.number(2, 2)
	}
	if hours > 23 || minutes > 59 {
		r.failed = true
	}
	return sign * (hours*3600 + minutes*60)
}

// name reads one of the names, whole or cut to three letters, and returns its place.
func (r *reader) name(names []string) int {
	for i, name := range names {
		if r.skipWord(name) || r.skipWord(name[:3]) {
			return i
		}
	}
	r.failed = true
	return 0
}
