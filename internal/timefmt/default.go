package timefmt

import (
	"time"

	"cep/internal/swar"
)

// The three words of "2026-03-01T09:00:00" that parseUTC checks. The last two overlap.
var (
	yearMonthForm = swar.FormOf("0000-00-")
	dayMinuteForm = swar.FormOf("00T00:00")
	clockForm     = swar.FormOf("00:00:00")
)

// parseUTC reads the commonest spelling, 2026-03-01T09:00:00[.fraction]Z, eight bytes at a time.
// All that it does not accept is left to parseDefault.
func parseUTC(s string) (int64, bool) {
	const secondsEnd = len("2026-03-01T09:00:00")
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

// parseDefault reads all the default spellings.
func parseDefault(text string, zone *time.Location) (int64, error) {
	r, c := reader{rest: text}, civil{}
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
		c.hour = r.number(1, 2)
		r.expect(':')
		c.minute = r.number(2, 2)
		if r.skip(':') {
			c.second = r.number(2, 2)
			if r.skip('.') || r.skip(',') {
				c.nano = r.fraction()
			}
		}
		if r.rest != "" {
			r.skip(' ')
			c.offset, c.hasOffset = r.offset(), true
		}
	}
	if !r.done() {
		return 0, errForm
	}
	return c.instant(zone)
}
