// Package timefmt reads and writes times, which are nanoseconds since 1970.
//
// A [Format] is one of four things: the default spellings (a year-first date, then optionally a time and an
// offset), those and the spellings of logs, a count of units since 1970, or a strftime layout. Text is never
// guessed at: what a format cannot read is refused, with the format that would read it.
//
// Where a zone's clocks go back, a local time that occurs twice is the earlier instant. One that the clocks
// skip is read with the offset from before the change. An abbreviation such as CEST is read only if it is
// the format's own zone's, since CST or IST means several things.
package timefmt

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"cep/internal/zone"
)

var (
	errForm         = errors.New("not in the format")
	errDate         = errors.New("there is no such date")
	errClock        = errors.New("there is no such time of day")
	errRange        = errors.New("a time must be between the years 1678 and 2261")
	errNoYear       = errors.New("the time has no year")
	errAbbreviation = errors.New("its abbreviation is not one of the zone's")
)

// A Format reads and writes times in one spelling and zone. It is safe for concurrent use.
type Format struct {
	name    string
	unit    int    // for a count since 1970, the power of ten that makes it nanoseconds; else -1
	layout  []item // nil unless it is a strftime layout
	logs    bool   // it also reads what syslog and web servers write
	zone    *time.Location
	periods zone.Periods // nil if no zone is named

	mayLackYear bool
}

var units = map[string]int{"unix": 9, "unix_ms": 6, "unix_us": 3, "unix_ns": 0}

var standard = &Format{unit: -1, zone: time.UTC}

// New returns the format that @format and @zone name. Empty names give the default spellings and UTC.
func New(format, zoneName string) (*Format, error) {
	f := &Format{name: format, unit: -1, zone: time.UTC}
	var err error
	if zoneName != "" {
		if f.zone, err = zone.Load(zoneName); err != nil {
			return nil, err
		}
		f.periods = zone.PeriodsOf(f.zone)
	}
	if unit, ok := units[format]; ok {
		f.unit = unit
	} else if format != "" {
		if f.layout, err = compile(format); err != nil {
			return nil, err
		}
		f.mayLackYear = !f.has("Yys")
	}
	return f, nil
}

// Parse reads a time in the default spellings, which is in UTC unless it has an offset.
func Parse(text string) (int64, error) { return standard.Parse(text) }

// Parse reads a time. An error gives the cause and the cure, but does not repeat the text.
func (f *Format) Parse(text string) (int64, error) {
	nanos, _, err := f.parse(text, year{})
	if err != nil {
		return 0, f.explain(text, err)
	}
	return nanos, nil
}

// IsCount reports whether the format is a number of units since 1970.
func (f *Format) IsCount() bool { return f.unit >= 0 }

// Try is Parse without the cost of wording a refusal.
func (f *Format) Try(text string) (int64, bool) {
	nanos, _, err := f.parse(text, year{})
	return nanos, err == nil
}

func (f *Format) parse(text string, y year) (nanos int64, yearless bool, err error) {
	if f.unit >= 0 {
		nanos, err = parseCount(text, f.unit)
		return nanos, false, err
	}
	if f.layout == nil {
		if nanos, ok := parseUTC(text); ok {
			return nanos, false, nil
		}
	}
	p := blank
	if f.layout != nil || !p.readUsual(text, f.logs) {
		if p, err = f.read(text); err != nil {
			return 0, false, err
		}
	}
	if p.lacksYear() {
		nanos, err = p.placeYearless(y, f.periods)
		return nanos, true, err
	}
	nanos, err = p.instant(f.periods)
	return nanos, false, err
}

// read takes a text apart, in any format but a count.
func (f *Format) read(text string) (p parsed, err error) {
	r := reader{rest: text}
	p = blank
	switch {
	case f.layout != nil:
		p.readAll(&r, f.layout)
	case f.logs:
		p.readLog(&r)
	default:
		p.readDefault(&r)
	}
	if !r.done() {
		err = errForm
	}
	return p, err
}

// Append appends a time. The default spelling is RFC 3339 with no trailing zeros.
func (f *Format) Append(dst []byte, nanos int64) []byte {
	if f.unit >= 0 {
		return appendCount(dst, nanos, f.unit)
	}
	t := time.Unix(0, nanos).In(f.zone)
	if f.layout == nil {
		return t.AppendFormat(dst, time.RFC3339Nano)
	}
	return appendLayout(dst, t, f.layout)
}

// explain words a refusal, with the formats that would read the text.
func (f *Format) explain(text string, cause error) error {
	switch {
	case errors.Is(cause, errNoYear):
		return cause
	case errors.Is(cause, errAbbreviation):
		return f.explainAbbreviation(text)
	case !errors.Is(cause, errForm):
	case f.name != "":
		cause = fmt.Errorf("not a time in the format %q", f.name)
	case f.logs:
		cause = errors.New("not a time such as Mar  1 09:00:01, 17/May/2015:10:05:03 +0000 or 2026-03-01T09:00:00Z")
	default:
		cause = errors.New("not a time such as 2026-03-01T09:00:00Z")
	}
	if _, ok := standard.Try(text); ok {
		return fmt.Errorf("%w; it would be read with no @format", cause)
	}
	var cures []string
	for _, format := range Candidates(text) {
		cures = append(cures, fmt.Sprintf("@format(%q)", format))
	}
	switch _, notCount := parseCount(text, 0); {
	case len(cures) == 0 && notCount == nil && !f.IsCount():
		return fmt.Errorf(`%w; give a count since 1970 its unit, as in @format("unix_ms"), or save a spreadsheet's day numbers as dates`, cause)
	case len(cures) == 0:
		return cause
	case len(cures) == 1:
		return fmt.Errorf("%w; %s would read it", cause, cures[0])
	}
	return fmt.Errorf("%w; %s would read it, each as another date", cause, strings.Join(cures, " or "))
}

func (f *Format) explainAbbreviation(text string) error {
	p, _ := f.read(text)
	cause := fmt.Sprintf("%s is read only with a @zone that has that abbreviation", p.abbreviation)
	if f.periods != nil {
		cause = fmt.Sprintf("%s is not an abbreviation of the zone %s", p.abbreviation, f.zone)
	}
	var cures []string
	for _, name := range f.Zones(text) {
		cures = append(cures, fmt.Sprintf("@zone(%q)", name))
	}
	if cures == nil {
		return fmt.Errorf(`%s; name the zone where the time was written, as in @zone("Europe/Paris")`, cause)
	}
	return fmt.Errorf("%s; %s would read it", cause, strings.Join(cures, " or "))
}
