// Package timefmt reads and writes times, which are nanoseconds since 1970.
//
// A [Format] is one of three things: the default spellings (a year-first date, then optionally a time and an
// offset), a count of units since 1970, or a strftime layout. Text is never guessed at: what a format cannot
// read is refused, with the format that would read it.
//
// Where a zone's clocks go back, a local time that occurs twice is the earlier instant. One that the clocks
// skip is read with the offset from before the change.
package timefmt

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"cep/internal/zone"
)

var (
	errForm  = errors.New("not in the format")
	errDate  = errors.New("there is no such date")
	errClock = errors.New("there is no such time of day")
	errRange = errors.New("a time must be between the years 1678 and 2261")
)

// A Format reads and writes times in one spelling and zone. It is safe for concurrent use.
type Format struct {
	name   string
	unit   int    // for a count since 1970, the power of ten that makes it nanoseconds; else -1
	layout []item // nil unless it is a strftime layout
	zone   *time.Location
}

var units = map[string]int{"unix": 9, "unix_ms": 6, "unix_us": 3, "unix_ns": 0}

var standard = &Format{unit: -1, zone: time.UTC}

// New returns the format that @format and @zone name. Empty names give the default spellings and UTC.
func New(format, zoneName string) (*Format, error) {
	f := &Format{name: format, unit: -1, zone: time.UTC}
	var err error
	if zoneName != "" {
		if f.zone, err = Zone(zoneName); err != nil {
			return nil, err
		}
	}
	if unit, ok := units[format]; ok {
		f.unit = unit
	} else if format != "" {
		if f.layout, err = compile(format); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Zone returns the zone with an IANA name.
func Zone(name string) (*time.Location, error) { return zone.Load(name) }

// Parse reads a time in the default spellings, which is in UTC unless it has an offset.
func Parse(text string) (int64, error) { return standard.Parse(text) }

// Parse reads a time. An error gives the cause and the cure, but does not repeat the text.
func (f *Format) Parse(text string) (int64, error) {
	nanos, err := f.parse(text)
	if err != nil {
		return 0, f.explain(text, err)
	}
	return nanos, nil
}

// IsCount reports whether the format is a number of units since 1970.
func (f *Format) IsCount() bool { return f.unit >= 0 }

// Try is Parse without the cost of wording a refusal.
func (f *Format) Try(text string) (int64, bool) {
	nanos, err := f.parse(text)
	return nanos, err == nil
}

func (f *Format) parse(text string) (int64, error) {
	switch {
	case f.unit >= 0:
		return parseCount(text, f.unit)
	case f.layout != nil:
		return parseLayout(text, f.layout, f.zone)
	}
	if nanos, ok := parseUTC(text); ok {
		return nanos, nil
	}
	return parseDefault(text, f.zone)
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
	if errors.Is(cause, errForm) {
		cause = errors.New("not a time such as 2026-03-01T09:00:00Z")
		if f.name != "" {
			cause = fmt.Errorf("not a time in the format %q", f.name)
		}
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
