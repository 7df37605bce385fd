package timefmt

import (
	"strings"

	"cep/internal/swar"
)

// The three words of "2026-03-01T09:00:00" that parseUTC checks. The last two overlap.
var (
	yearMonthForm = swar.FormOf("0000-00-")
	dayMinuteForm = swar.FormOf("00T00:00")
	clockForm     = swar.FormOf("00:00:00")
)

// parseUTC reads the commonest spelling, 2026-03-01T09:00:00[.fraction]Z, eight bytes at a time.
// All that it does not accept is left to readDefault.
func parseUTC(s string) (int64, bool) {
	if len(s) <= secondsEnd || s[len(s)-1] != 'Z' {
		return 0, false
	}
	yearMonth, ok1 := yearMonthForm.Pairs(swar.Load(s, 0))
	dayMinute, ok2 := dayMinuteForm.Pairs(swar.Load(s, 8))
	clock, ok3 := clockForm.Pairs(swar.Load(s, 11))
	year, month, day := swar.Byte(yearMonth, 0)*100+swar.Byte(yearMonth, 2), swar.Byte(yearMonth, 5), swar.Byte(dayMinute, 0)
	hour, minute, second := swar.Byte(clock, 0), swar.Byte(clock, 3), swar.Byte(clock, 6)
	if !ok1 || !ok2 || !ok3 || year < minYear || year > maxYear || month < 1 || month > 12 ||
		day < 1 || day > int(monthDays[month]) || hour > 23 || minute > 59 || second > 59 {
		return 0, false
	}
	nanos := (daysSince1970(year, month, day)*secondsPerDay + int64(hour*3600+minute*60+second)) * nanosPerSecond
	fraction := s[secondsEnd : len(s)-1]
	if fraction == "" {
		return nanos, true
	}
	if fraction[0] != '.' || len(fraction) < 2 || len(fraction) > 10 {
		return 0, false
	}
	var n int64
	for i := 1; i < len(fraction); i++ {
		digit := fraction[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	return nanos + n*powersOfTen[10-len(fraction)], true
}

// readDefault reads all the default spellings.
func (c *civil) readDefault(r *reader) {
	c.year = r.number(4, 4)
	separator := byte('-')
	if !r.skip('-') {
		separator = '/'
		r.expect('/')
	}
	c.month = r.number(1, 2)
	r.expect(separator)
	c.day = r.number(1, 2)
	if r.skip('T') || r.skip(' ') || r.skip('t') {
		c.readClock(r)
		c.readEnd(r)
	}
}

func (c *civil) readClock(r *reader) {
	c.hour = r.number(1, 2)
	r.expect(':')
	c.minute = r.number(2, 2)
	if r.skip(':') {
		c.second = r.number(2, 2)
		if r.skip('.') || r.skip(',') {
			c.nano = r.fraction()
		}
	}
}

// readEnd reads the zone that may follow a clock. After an offset, which settles the instant,
// Java adds "[Europe/Paris]" and Go adds " CET m=+0.25".
func (c *civil) readEnd(r *reader) {
	if r.rest == "" {
		return
	}
	r.skip(' ')
	numeric := strings.HasPrefix(r.rest, "+") || strings.HasPrefix(r.rest, "-")
	c.readZone(r)
	if r.rest == "" || !c.hasOffset {
		return
	}
	for r.skip('[') {
		r.bracketed()
	}
	if !numeric || !r.skip(' ') {
		return
	}
	if r.abbreviation() == "" && r.offset() != c.offset { // a zone with no abbreviation goes by its offset
		r.failed = true
	}
	if r.skipWord(" m=+") || r.skipWord(" m=-") {
		r.digits()
		r.expect('.')
		r.digits()
	}
}

func (c *civil) readZone(r *reader) {
	if r.skipWord("Z") || r.skipWord("UTC") || r.skipWord("GMT") {
		c.offset, c.hasOffset = 0, true
		return
	}
	c.abbreviation = r.abbreviation()
	if c.abbreviation == "" {
		c.offset, c.hasOffset = r.offset(), true
	}
}
