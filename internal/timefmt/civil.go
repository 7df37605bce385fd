package timefmt

import (
	"time"

	"cep/internal/zone"
)

// The whole years that 64 bits of nanoseconds hold.
const minYear, maxYear = 1678, 2261

const (
	nanosPerSecond = int64(time.Second)
	secondsPerDay  = 24 * 60 * 60
)

// A civil is a time as it is written, not yet checked.
type civil struct {
	year, month, day           int
	hour, minute, second, nano int
	offset                     int // seconds east of UTC
	hasOffset                  bool
	abbreviation               string // such as CEST, in place of an offset
}

// instant checks c and places it, in the zone unless it has its own offset. No periods stand for UTC.
func (c *civil) instant(periods zone.Periods) (int64, error) {
	switch {
	case c.month < 1 || c.month > 12 || c.day < 1 || c.day > daysIn(c.year, c.month):
		return 0, errDate
	case c.hour > 23 || c.minute > 59 || c.second > 60: // a leap second is the next minute's first
		return 0, errClock
	case c.year < minYear || c.year > maxYear:
		return 0, errRange
	}
	seconds := daysSince1970(c.year, c.month, c.day)*secondsPerDay + int64(c.hour*3600+c.minute*60+c.second)
	switch {
	case c.hasOffset:
		seconds -= int64(c.offset)
	case c.abbreviation != "":
		known := periods != nil
		if known {
			seconds, known = periods.PlaceNamed(seconds, c.abbreviation)
		}
		if !known {
			return 0, errAbbreviation
		}
	case periods != nil:
		seconds = periods.Place(seconds)
	}
	return seconds*nanosPerSecond + int64(c.nano), nil
}

var monthDays = [...]uint8{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func daysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return int(monthDays[month])
}

// daysSince1970 counts with years that start in March, so that a leap day comes last.
func daysSince1970(year, month, day int) int64 {
	const daysTo1970 = 719469
	y, m := uint32(year), uint32(month)
	if m < 3 {
		y, m = y-1, m+12
	}
	return int64(y*365+y/4-y/100+y/400+(153*(m-3)+2)/5) + int64(day) - daysTo1970
}
