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
	if len(r.rest) < len(word) || r.rest[0]|0x20 != word[0]|0x20 || !strings.EqualFold(r.rest[:len(word)], word) {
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

// abbreviation reads the name of a zone's time, such as CET or ChST, if one comes next.
func (r *reader) abbreviation() string {
	n := 0
	for n < len(r.rest) && r.rest[n]|0x20-'a' < 26 {
		n++
	}
	if n < 3 || n > 5 || r.rest[0] > 'Z' || r.rest[n-1] > 'Z' {
		return ""
	}
	name := r.rest[:n]
	r.rest = r.rest[n:]
	return name
}

// bracketed reads the rest of a remark such as [Europe/Paris].
func (r *reader) bracketed() {
	inside, rest, closed := strings.Cut(r.rest, "]")
	r.rest = rest
	if !closed || inside == "" || strings.IndexByte(inside, ' ') >= 0 {
		r.failed = true
	}
}

// offset reads +01, +0100 or +01:00 as seconds east of UTC.
func (r *reader) offset() int {
	sign := -1
	if !r.skip('-') {
		sign = 1
		r.expect('+')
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

// digits reads one digit or more.
func (r *reader) digits() string {
	start := r.rest
	for r.atDigit() {
		r.rest = r.rest[1:]
	}
	if len(r.rest) == len(start) {
		r.failed = true
	}
	return start[:len(start)-len(r.rest)]
}

// month reads a month as logs spell it, and returns its number, or 0 if none comes next.
func (r *reader) month() int {
	month := monthOf(r.rest)
	if month > 0 {
		r.rest = r.rest[3:]
	}
	return month
}

// half reads AM or PM, and returns the hour at which that half of the day starts.
func (r *reader) half() int {
	switch {
	case r.skipWord("AM"):
		return 0
	case !r.skipWord("PM"):
		r.failed = true
	}
	return 12
}
