package timefmt

import (
	"fmt"
	"time"

	"cep/internal/zone"
)

// MayLackYear reports whether the format reads texts that give no year. Parse refuses those.
func (f *Format) MayLackYear() bool { return f.mayLackYear }

// ParseNear is Parse, but a text with no year gets the one that puts it nearest to an instant.
// 29 February is refused if 1 March would not get a leap year.
func (f *Format) ParseNear(text string, near int64) (nanos int64, yearless bool, err error) {
	if nanos, yearless, err = f.parse(text, year{near: near, isNear: true}); err != nil {
		return 0, yearless, f.explain(text, err)
	}
	return nanos, yearless, nil
}

// ParseIn is Parse, but a text with no year gets the one that is given.
func (f *Format) ParseIn(text string, given int) (nanos int64, yearless bool, err error) {
	if nanos, yearless, err = f.parse(text, year{exactly: given}); err != nil {
		return 0, yearless, f.explain(text, err)
	}
	return nanos, yearless, nil
}

// A year says how a text with none is to get one. The zero value refuses such a text.
type year struct {
	exactly int
	near    int64
	isNear  bool
}

// placeYearless gives p a year, and places it.
func (p *parsed) placeYearless(y year, periods zone.Periods) (int64, error) {
	switch {
	case y.exactly != 0:
		p.year = y.exactly
	case y.isNear:
		p.year = p.nearestYear(y.near, periods)
	default:
		return 0, errNoYear
	}
	if p.month == 2 && p.day == 29 && daysIn(p.year, 2) == 28 {
		return 0, fmt.Errorf("%w, and %d has no 29 February; give the year of a file's first row with --year", errNoYear, p.year)
	}
	return p.instant(periods)
}

// nearestYear returns the year that puts p nearest to an instant, and the earlier of two that are as near.
func (p *parsed) nearestYear(near int64, periods zone.Periods) int {
	// Mostly the date alone settles it, with room for the time of day and any offset.
	const daysIn400Years, surelyNearest = 146_097, 178
	today := near / nanosPerSecond / secondsPerDay
	// Counting from 400 years before 1970 keeps the dividend positive.
	about := 1570 + int((today+daysIn400Years)*400/daysIn400Years)
	if p.yearDay < 0 && p.month >= 1 && p.month <= 12 && abs(daysSince1970(about, p.month, p.day)-today) <= surelyNearest {
		return about
	}
	date := *p
	if date.month == 2 && date.day == 29 {
		date.month, date.day = 3, 1
	}
	middle := time.Unix(0, near).UTC().Year()
	best, least := middle, int64(-1)
	for year := middle - 1; year <= middle+1; year++ {
		nanos, err := date.inYear(year, periods)
		if distance := abs(nanos - near); err == nil && (least < 0 || distance < least) {
			best, least = year, distance
		}
	}
	return best
}

// inYear places a copy of p.
func (p parsed) inYear(year int, periods zone.Periods) (int64, error) {
	p.year = year
	return p.instant(periods)
}

func abs(n int64) int64 { return max(n, -n) }
