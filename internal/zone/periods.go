package zone

import (
	"math"
	"sync"
	"time"
)

// A Period is a span of time in which a zone's clocks have one offset and one abbreviation.
type Period struct {
	Start  int64 // in seconds since 1970; it lasts until the next one starts
	Offset int64 // seconds east of UTC
	Name   string
}

// Periods lists all of a zone's, in order, for the years that a time may have.
// Searching it is quicker than asking package time, which works out the rules for recent years on every call.
type Periods []Period

// listed maps the names of zones to their Periods, of which each has at most some 700.
var listed sync.Map

// PeriodsOf returns the periods of a zone that Load gave.
func PeriodsOf(location *time.Location) Periods {
	if known, ok := listed.Load(location.String()); ok {
		return known.(Periods)
	}
	var periods Periods
	for t := time.Date(1677, 1, 1, 0, 0, 0, 0, location); t.Year() <= 2262; {
		name, offset := t.Zone()
		if n := len(periods); n == 0 || periods[n-1].Name != name || periods[n-1].Offset != int64(offset) {
			periods = append(periods, Period{t.Unix(), int64(offset), name})
		}
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(t) { // package time ends a leap year a day early
			end = t.Add(24 * time.Hour)
		}
		t = end
	}
	periods[0].Start = math.MinInt64
	listed.Store(location.String(), periods)
	return periods
}

// Find returns the index of the period that holds an instant.
func (p Periods) Find(seconds int64) int {
	low := 0
	for size := len(p); size > 1; size -= size / 2 {
		if p[low+size/2].Start <= seconds {
			low += size / 2
		}
	}
	return low
}

const secondsPerDay = 24 * 60 * 60

// Place returns the instant of a reading of the zone's clocks. Unlike time.Date, it says what happens around a change
// of offset: a reading that occurs twice is the earlier instant, and one that is skipped has the offset from before.
func (p Periods) Place(local int64) int64 {
	i := p.Find(local - secondsPerDay)
	before := p[i].Offset
	if i+1 == len(p) || local-before < p[i+1].Start {
		return local - before
	}
	if after := p[p.Find(local-before)].Offset; p[p.Find(local-after)].Offset == after {
		return local - after
	}
	return local - before
}

// PlaceNamed is Place for a reading with an abbreviation, which must be one that the zone has within a year of it.
func (p Periods) PlaceNamed(local int64, name string) (seconds int64, ok bool) {
	const year = 366 * secondsPerDay
	usual := p.Place(local)
	if p[p.Find(usual)].Name == name {
		return usual, true
	}
	for i := p.Find(usual - year); i < len(p) && p[i].Start <= usual+year; i++ {
		if p[i].Name == name && (!ok || p[i].Start <= local-p[i].Offset) {
			seconds, ok = local-p[i].Offset, true
		}
	}
	return seconds, ok
}
