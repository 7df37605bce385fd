package timefmt

import (
	"strings"
	"sync"

	"cep/internal/zone"
)

// maxText is longer than any time that a known layout spells.
const maxText = 64

// leapYear has every day that a text with no year may name.
const leapYear = 2024

// A known is a part of a layout that people use.
type known struct {
	text  string
	items []item
}

func knowns(layouts ...string) []known {
	parts := make([]known, len(layouts))
	for i, layout := range layouts {
		parts[i].text = layout
		parts[i].items, _ = compile(layout) // the empty layout has no items
	}
	return parts
}

// A known layout is one of the dates, followed by one of the clocks.
var (
	knownDates = sync.OnceValue(func() []known {
		return knowns("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%y", "%m-%d-%y",
			"%d.%m.%y", "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d/%b/%Y", "%b %d, %Y",
			"%b %d %Y", "%a, %d %b %Y", "%a %b %d %Y", "%a, %b %d, %Y",
			"%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %Z %Y", "%a %Y-%m-%d",
			"%b %d", "%a %b %d", "%d %b", "%d/%m", "%m/%d", "%m-%d")
	})
	knownClocks = sync.OnceValue(func() []known {
		layouts := []string{"", "%H%M%S", "T%H%M%S", "T%H%M%S%z"}
		for _, joint := range []string{" ", "T", ":", ", "} {
			for _, clock := range []string{"%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S,%f"} {
				layouts = append(layouts, joint+clock, joint+clock+"%z", joint+clock+" %z", joint+"%I"+clock[2:]+" %p")
			}
		}
		return knowns(layouts...)
	})
)

// Candidates returns the usual formats that read a text. There are two where the day and the month could be either way round.
func Candidates(text string) []string {
	if len(text) > maxText {
		return nil
	}
	var formats []string
	for _, date := range knownDates() {
		afterDate, day := reader{rest: text}, blank
		day.readAll(&afterDate, date.items)
		if afterDate.failed {
			continue
		}
		for _, clock := range knownClocks() {
			r, p := afterDate, day
			p.readAll(&r, clock.items)
			if !r.done() {
				continue
			}
			if p.lacksYear() {
				if !strings.HasPrefix(clock.text, " ") { // "1/2" alone is as likely a fraction
					continue
				}
				p.year = leapYear
			}
			p.abbreviation = "" // whether it is known is a matter for @zone
			if _, err := p.instant(nil); err == nil && plausible(text, date.text+clock.text) {
				formats = append(formats, date.text+clock.text)
				break
			}
		}
	}
	if unit := likelyUnit(text); unit != "" && len(formats) == 0 {
		return []string{unit}
	}
	return formats
}

// plausible keeps a count since 1970 from passing for a date with no separators.
func plausible(text, layout string) bool {
	modern := strings.HasPrefix(text, "19") || strings.HasPrefix(text, "20")
	switch layout {
	case "%Y%m%d":
		return modern && len(text) == len("20260301")
	case "%Y%m%d%H%M%S":
		return modern && len(text) == len("20260301090000")
	}
	return true
}

// earliestLikely is in 1973. Counts from then to the year 2262 have a size that fits one unit only.
const earliestLikely = 1e8 * nanosPerSecond

// likelyUnit returns the unit that a number's size gives away, if it does.
func likelyUnit(text string) string {
	for _, name := range []string{"unix", "unix_ms", "unix_us", "unix_ns"} {
		if nanos, err := parseCount(text, units[name]); err == nil && nanos >= earliestLikely {
			return name
		}
	}
	return ""
}

// usualZones has one zone for each abbreviation that is often met.
var usualZones = []string{
	"America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Anchorage", "America/Halifax",
	"Pacific/Honolulu", "Europe/London", "Europe/Lisbon", "Europe/Paris", "Europe/Athens", "Europe/Moscow",
	"Africa/Lagos", "Africa/Johannesburg", "Africa/Nairobi", "Asia/Karachi", "Asia/Kolkata", "Asia/Jakarta", "Asia/Shanghai",
	"Asia/Hong_Kong", "Asia/Seoul", "Asia/Tokyo", "Asia/Jerusalem", "Europe/Dublin",
	"Australia/Perth", "Australia/Adelaide", "Australia/Sydney", "Pacific/Auckland",
}

// Zones returns the usual zones in which the format would read a text that it refuses for its abbreviation.
// There are several where the abbreviation has several meanings, as CST has.
func (f *Format) Zones(text string) []string {
	p, err := f.read(text)
	if err != nil || p.abbreviation == "" {
		return nil
	}
	if p.lacksYear() {
		p.year = leapYear
	}
	var names []string
	for _, name := range usualZones {
		location, _ := zone.Load(name) // they are all built in
		if _, err := p.inYear(p.year, zone.PeriodsOf(location)); err == nil {
			names = append(names, name)
		}
	}
	return names
}
