package timefmt

import (
	"strings"

	"cep/internal/swar"
)

// ForLogs returns the format of the times in syslog and in access logs. Beside the default spellings it reads these,
// each with or without a fraction of a second, a weekday before it and a zone after it:
//
//	Mar  1 09:00:01
//	Mar  1 09:00:01 2026
//	Mar  1 2026 09:00:01
//	17/May/2015:10:05:03 +0000
//	Sun 2026-03-01 09:00:01 CET
func ForLogs(zone string) (*Format, error) {
	f, err := New("", zone)
	if err == nil {
		f.logs, f.mayLackYear = true, true
	}
	return f, err
}

func (c *civil) readLog(r *reader) {
	month := r.month()
	if month == 0 && !r.atDigit() {
		r.name(dayNames)
		r.expect(' ')
		month = r.month()
	}
	switch {
	case month > 0:
		c.month = month
		c.readAfterMonth(r)
	case strings.IndexByte(r.rest[:min(len(r.rest), len("17/"))], '/') >= 0:
		c.readAccess(r)
	default:
		c.readDefault(r)
	}
}

func (c *civil) readAfterMonth(r *reader) {
	r.expect(' ')
	r.skip(' ')
	c.day = r.number(1, 2)
	c.readYear(r)
	r.expect(' ')
	c.readClock(r)
	if c.year == noYear {
		c.readYear(r)
	}
	c.readEnd(r)
}

// readYear reads a space and a year, if they come next.
func (c *civil) readYear(r *reader) {
	if len(r.rest) >= len(" 2026") && r.rest[0] == ' ' {
		if year, ok := swar.Digits(r.rest[1:5]); ok {
			c.year, r.rest = int(year), r.rest[5:]
		}
	}
}

func (c *civil) readAccess(r *reader) {
	c.day = r.number(1, 2)
	r.expect('/')
	c.month = r.month()
	if c.month == 0 {
		r.failed = true
	}
	r.expect('/')
	c.year = r.number(4, 4)
	if !r.skip(' ') {
		r.expect(':')
	}
	c.readClock(r)
	c.readEnd(r)
}
