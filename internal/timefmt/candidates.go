package timefmt

import (
	"strings"
	"sync"
	"time"
)

// maxText is longer than any time that a known layout spells.
const maxText = 64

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
			"%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %Z %Y")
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
		if day.readAll(&afterDate, date.items); afterDate.failed {
			continue
		}
		for _, clock := range knownClocks() {
			r, p := afterDate, day
			if p.readAll(&r, clock.items); !r.done() {
				continue
			}
			if _, err := p.instant(time.UTC); err == nil && plausible(text, date.text+clock.text) {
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
