package timefmt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cep/internal/zone"
)

// An item is one part of a strftime layout: a directive, or one byte that stands for itself.
type item struct {
	char      byte
	directive bool
	unpadded  bool // as in %-d
	digits    int  // as in %3f
	colon     bool // as in %:z
}

const directives = "YymdejHIklMSfpbBaAuwzZsGV"

var shorthands = map[byte]string{
	'F': "%Y-%m-%d", 'T': "%H:%M:%S", 'R': "%H:%M", 'D': "%m/%d/%y", 'h': "%b", 'L': "%3f",
	'r': "%I:%M:%S %p", 'c': "%a %b %e %T %Y", 'x': "%D", 'X': "%T",
}

func compile(layout string) ([]item, error) {
	if !strings.Contains(layout, "%") {
		return nil, fmt.Errorf("unknown time format %q: use unix, unix_ms, unix_us, unix_ns or a layout such as \"%%d/%%m/%%Y %%H:%%M\"", layout)
	}
	var items []item
	for r := (reader{rest: layout}); r.rest != ""; r.rest = r.rest[1:] {
		start := r.rest
		if !r.skip('%') {
			items = append(items, item{char: r.rest[0]})
			continue
		}
		it := item{directive: true, unpadded: r.skip('-'), colon: r.skip(':'), digits: r.number(0, 1)}
		if r.rest == "" {
			return nil, errors.New("the time layout ends inside a directive: write %% for a percent sign")
		}
		it.char = r.rest[0]
		switch {
		case it.char == '%':
			items = append(items, item{char: '%'})
		case shorthands[it.char] != "":
			long, _ := compile(shorthands[it.char])
			items = append(items, long...)
		case strings.IndexByte(directives, it.char) >= 0:
			items = append(items, it)
		default:
			return nil, fmt.Errorf("unknown directive %q in the time layout: the usual ones are %%Y %%m %%d %%H %%M %%S %%f %%z",
				start[:len(start)-len(r.rest)+1])
		}
	}
	return items, nil
}

// CanParse returns an error if the format says too little to name an instant, as "%H:%M" and "%b %d" do.
func (f *Format) CanParse() error {
	err := f.CanParseNear()
	if errors.Is(err, errNoDate) || err == nil && f.layout != nil && f.MayLackYear() {
		return errors.New(`the time layout has no year: if the text has none, read it into a field such as ` +
			`at: time @format("%b %d %T"), for which cep works the year out`)
	}
	return err
}

var errNoDate = errors.New(`the time layout has no year and no day: if the date is in another field, join the two in a computed one, ` +
	`as in time.parse("${date} ${clock}", "%F %T")`)

// CanParseNear is CanParse for a caller that can supply the year.
func (f *Format) CanParseNear() error {
	switch {
	case f.has("GV"):
		return errors.New("the weeks of %G and %V can be written, but not read")
	case f.layout == nil || f.has("s"):
		return nil
	case f.has("de") && !f.has("mbB"):
		return errors.New("the time layout has a day but no month: %m is the month, and %M the minute")
	case !f.has("Yydej"):
		return errNoDate
	case f.has("Il") && !f.has("p"):
		return errors.New("the time layout has %I but no %p: use %H for hours from 0 to 23")
	}
	return nil
}

// has reports whether the layout has one of the directives.
func (f *Format) has(chars string) bool {
	return slices.ContainsFunc(f.layout, func(it item) bool { return it.directive && strings.IndexByte(chars, it.char) >= 0 })
}

var (
	monthNames = strings.Fields("January February March April May June July August September October November December")
	dayNames   = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
)

// A parsed is a civil time with the parts that only layouts have, which are applied once all is read.
type parsed struct {
	civil
	yearDay int // -1 if none
	half    int // 0 for AM, 12 for PM, -1 if none
	count   string
}

// noYear is the year of a text that gives none.
const noYear = -1

var blank = parsed{civil: civil{year: noYear, month: 1, day: 1}, yearDay: -1, half: -1}

func (p *parsed) lacksYear() bool { return p.year == noYear && p.count == "" }

func (p *parsed) readAll(r *reader, layout []item) {
	for _, it := range layout {
		if it.directive {
			p.read(r, it.char)
		} else {
			r.expect(it.char)
			if it.char == ' ' {
				r.rest = strings.TrimLeft(r.rest, " ")
			}
		}
		if r.failed {
			return
		}
	}
}

func (p *parsed) read(r *reader, directive byte) {
	switch directive {
	case 'Y':
		p.year = r.number(4, 4)
	case 'y':
		p.year = 1969 + (r.number(2, 2)+31)%100 // as POSIX has it: 69 is 1969, and 68 is 2068
	case 'm':
		p.month = r.number(1, 2)
	case 'b', 'B':
		p.month = r.name(monthNames) + 1
	case 'd', 'e':
		r.skip(' ')
		p.day = r.number(1, 2)
	case 'j':
		p.yearDay = r.number(1, 3)
	case 'H', 'I', 'k', 'l':
		r.skip(' ')
		p.hour = r.number(1, 2)
	case 'M':
		p.minute = r.number(1, 2)
	case 'S':
		p.second = r.number(1, 2)
	case 'f':
		p.nano = r.fraction()
	case 'p':
		p.half = r.half()
	case 'a', 'A':
		r.name(dayNames)
	case 'u', 'w':
		r.number(1, 1)
	case 'z', 'Z':
		p.readZone(r)
	case 's':
		p.count = r.digits()
	}
}

func (p *parsed) instant(periods zone.Periods) (int64, error) {
	if p.count != "" {
		nanos, err := parseCount(p.count, units["unix"])
		return nanos + int64(p.nano), err
	}
	if p.half >= 0 {
		if p.hour > 12 {
			return 0, errClock
		}
		p.hour = p.hour%12 + p.half
	}
	if p.yearDay >= 0 {
		date := time.Date(p.year, 1, p.yearDay, 0, 0, 0, 0, time.UTC)
		if date.Year() != p.year {
			return 0, errDate
		}
		p.month, p.day = int(date.Month()), date.Day()
	}
	return p.civil.instant(periods)
}
