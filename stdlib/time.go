package stdlib

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cep/internal/timefmt"
	"cep/internal/zone"
	"cep/lang/value"
)

func timeFunctions() []Function {
	at := param("t", timeType)
	return []Function{{
		Name: "time.parse",
		Doc: "Reads a time. The layout is as for `@format`, and `\"\"` means the default spellings. " +
			"The zone applies if the text has no offset. Text that does not fit is missing.",
		Signatures: inAnyZone(optional(timeType), parseTime, subjectText, prepared("layout", newReadingLayout)),
		Examples: []Example{
			{`time.parse("01/03/2026 09:30", "%d/%m/%Y %H:%M", "Europe/Rome")`, `"2026-03-01T08:30:00Z"`},
			{`time.parse("1772355600", "unix")`, `"2026-03-01T09:00:00Z"`},
			{`time.parse("soon", "%Y-%m-%d")`, `null`},
		},
	}, {
		Name:       "time.format",
		Doc:        "Writes a time in a layout, as the zone's clocks show it.",
		Signatures: inAnyZone(stringType, formatTime, at, prepared("layout", newLayout)),
		Examples: []Example{
			{`time.format(time.parse("2026-07-01 22:30", ""), "%d %b %H:%M", "Europe/Rome")`, `"02 Jul 00:30"`},
			{`time.format(time.parse("2027-01-01 21:05", ""), "%G-W%V, %k h, %l %p")`, `"2026-W53, 21 h,  9 PM"`},
		},
	}, {
		Name:       "time.hour",
		Doc:        "The hour of the day, from 0 to 23.",
		Signatures: inAnyZone(intType, onClock(func(t time.Time) value.Value { return value.OfInt(int64(t.Hour())) }), at),
		Examples:   []Example{{`time.hour(time.parse("2026-03-01 09:00", ""), "Asia/Tokyo")`, `18`}},
	}, {
		Name:       "time.weekday",
		Doc:        "The day of the week, from 1 for Monday to 7 for Sunday.",
		Signatures: inAnyZone(intType, onClock(weekday), at),
		Examples:   []Example{{`time.weekday(time.parse("2026-03-01", ""))`, `7`}},
	}, {
		Name:       "time.date",
		Doc:        "The calendar day as year-month-day, a text that sorts as days do.",
		Signatures: inAnyZone(stringType, onClock(date), at),
		Examples:   []Example{{`time.date(time.parse("2026-03-01 02:00", ""), "America/New_York")`, `"2026-02-28"`}},
	}}
}

// inAnyZone returns a signature for UTC, and one that takes a zone last.
func inAnyZone(result *value.Type, run func(*Call, *time.Location) (value.Value, error), params ...Param) []Signature {
	return []Signature{
		fallible(result, func(c *Call) (value.Value, error) { return run(c, time.UTC) }, params...),
		fallible(result, func(c *Call) (value.Value, error) {
			return run(c, c.Prepared[len(params)].(*time.Location))
		}, append(slices.Clip(params), prepared("zone", zone.Load))...),
	}
}

func onClock(read func(time.Time) value.Value) func(*Call, *time.Location) (value.Value, error) {
	return func(c *Call, in *time.Location) (value.Value, error) {
		return read(time.Unix(0, c.Args[0].Int()).In(in)), nil
	}
}

func weekday(t time.Time) value.Value { return value.OfInt(int64(t.Weekday()+6)%7 + 1) }

// recentDates holds the texts of the days that were last asked for, since a stream asks for the same few all day.
var recentDates [64]atomic.Pointer[spelledDay]

type spelledDay struct {
	number uint64
	text   value.Value
}

func date(t time.Time) value.Value {
	const (
		day    = 24 * 60 * 60
		origin = -200_000 * day // a midnight before any time, so that division rounds down
	)
	_, offset := t.Zone()
	number := uint64(t.Unix()+int64(offset)-origin) / day
	place := &recentDates[number%uint64(len(recentDates))]
	known := place.Load()
	if known == nil || known.number != number {
		known = &spelledDay{number, value.OfString(t.Format(time.DateOnly))}
		place.Store(known)
	}
	return known.text
}

// A layout is a format that is not yet tied to a zone, which may differ from call to call.
type layout struct {
	text    string
	formats sync.Map // by *time.Location
}

func newLayout(text string) (*layout, error) {
	l := &layout{text: text}
	_, err := l.in(time.UTC)
	return l, err
}

func newReadingLayout(text string) (*layout, error) {
	l := &layout{text: text}
	format, err := l.in(time.UTC)
	if err != nil {
		return nil, err
	}
	return l, format.CanParse()
}

func (l *layout) in(location *time.Location) (*timefmt.Format, error) {
	if known, ok := l.formats.Load(location); ok {
		return known.(*timefmt.Format), nil
	}
	format, err := timefmt.New(l.text, location.String())
	if err == nil {
		l.formats.Store(location, format)
	}
	return format, err
}

func parseTime(c *Call, in *time.Location) (value.Value, error) {
	format, err := c.Prepared[1].(*layout).in(in)
	if err != nil {
		return missing, err
	}
	if nanos, ok := format.Try(c.Args[0].Str()); ok {
		return value.OfTime(nanos), nil
	}
	return missing, nil // a failed conversion is no fault
}

func formatTime(c *Call, in *time.Location) (value.Value, error) {
	format, err := c.Prepared[1].(*layout).in(in)
	if err != nil {
		return missing, err
	}
	return sized(string(format.Append(nil, c.Args[0].Int())))
}
