package logline

import (
	"strings"

	"cep/internal/swar"
)

var (
	clockForm     = swar.FormOf("00:00:00")
	yearMonthForm = swar.FormOf("0000-00-")
)

// timeLength returns the length of the time that starts a line of syslog, or 0 if none does.
// A space or the line's end follows it. These are the spellings, and any may have a fraction of a second:
//
//	Mar  1 09:00:01              RFC 3164, rsyslog's traditional file, journalctl's short
//	2026-03-01T09:00:01+01:00    rsyslog's file, journalctl's short-iso
//	Sun 2026-03-01 09:00:01 CET  journalctl's short-full
//	Mar  1 2026 09:00:01         routers
//	Sun Mar  1 09:00:01 2026     OpenWrt
func timeLength(text string) int {
	const usual = len("Mar  1 09:00:01")
	if len(text) > usual+1 && text[usual] == ' ' && !isDigit(text[usual+1]) && hasForm(text[7:], clockForm) &&
		startsWithMonth(text) && (text[4] == ' ' || isDigit(text[4])) && isDigit(text[5]) && text[6] == ' ' {
		return usual
	}
	rest, hasWeekday := text, startsWithWeekday(text)
	if hasWeekday {
		rest = rest[len("Sun "):]
	}
	var ok bool
	if startsWithMonth(rest) {
		rest, ok = skipDayAndClock(skipSpaces(rest[len("Mar "):]))
	} else if hasForm(rest, yearMonthForm) && (startsLike(rest[8:], "00T") || startsLike(rest[8:], "00 ")) {
		rest, ok = skipClock(rest[len("2026-03-01T"):])
		rest = skipZone(rest, hasWeekday)
	}
	if !ok || rest != "" && rest[0] != ' ' && !strings.HasPrefix(rest, ": ") {
		return 0
	}
	return len(text) - len(rest)
}

func startsWithWeekday(text string) bool {
	switch text[:min(len(text), 4)] {
	case "Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun ":
		return true
	}
	return false
}

func startsWithMonth(text string) bool {
	switch text[:min(len(text), 4)] {
	case "Jan ", "Feb ", "Mar ", "Apr ", "May ", "Jun ", "Jul ", "Aug ", "Sep ", "Oct ", "Nov ", "Dec ":
		return true
	}
	return false
}

func skipDayAndClock(text string) (rest string, ok bool) {
	day := digits(text)
	if day < 1 || day > 2 || !strings.HasPrefix(text[day:], " ") {
		return "", false
	}
	rest = text[day:]
	if startsWithYear(rest) {
		return skipClock(rest[len(" 2026 "):])
	}
	rest, ok = skipClock(rest[1:])
	if startsWithYear(rest) {
		rest = rest[len(" 2026"):]
	}
	return rest, ok
}

func startsWithYear(text string) bool {
	return len(text) >= len(" 2026 ") && text[0] == ' ' && (text[1:3] == "20" || text[1:3] == "19") && startsLike(text[3:], "00 ")
}

func skipClock(text string) (rest string, ok bool) {
	if !hasForm(text, clockForm) {
		return "", false
	}
	rest = text[len("09:00:01"):]
	if startsLike(rest, ".0") || startsLike(rest, ",0") {
		rest = rest[1+digits(rest[1:]):]
	}
	return rest, true
}

// skipZone passes over an offset. A name such as CET could as well be the host, so the caller says whether one is due.
func skipZone(text string, named bool) string {
	rest := strings.TrimPrefix(text, " ")
	switch {
	case startsLike(rest, "+00") || startsLike(rest, "-00"):
		rest = rest[1+digits(rest[1:]):]
		if startsLike(rest, ":00") {
			return rest[len(":00"):]
		}
		return rest
	case startsLike(text, "Z") || startsLike(text, "z"):
		return text[1:]
	case named || strings.HasPrefix(text, " UTC "):
		name, _ := word(rest)
		return rest[len(name):]
	}
	return text
}
