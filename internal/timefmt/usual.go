package timefmt

import "cep/internal/swar"

// Nearly all times in logs have one of three spellings, whose parts stand in fixed places. This is their fast path,
// which reads several bytes at a time. What it does not accept is left to the general readers, and for the rest
// they would give the same.

var spacedDayForm = swar.FormOf("00 00:00")

// readUsual reads 2026-03-01T09:00:01.5+01:00, and for a log also Mar  1 09:00:01 and 17/May/2015:10:05:03 +0000.
// If it reports false, it may have spoilt c.
func (c *civil) readUsual(s string, logs bool) bool {
	const dateAndClock = len("2026-03-01T09:00:01")
	switch {
	case logs && len(s) == len("Mar  1 09:00:01"):
		day := s[4:6]
		if day[0] == ' ' {
			day = day[1:]
		}
		c.month = monthOf(s)
		return c.month > 0 && s[3] == ' ' && setNumber(&c.day, day) && s[6] == ' ' && c.setClock(s, 7)
	case logs && len(s) == len("17/May/2015:10:05:03 +0000") && s[2] == '/':
		c.month = monthOf(s[3:])
		return setNumber(&c.day, s[:2]) && c.month > 0 && s[6] == '/' && setNumber(&c.year, s[7:11]) && s[11] == ':' &&
			c.setClock(s, 12) && s[20] == ' ' && c.setOffset(s[21:])
	case len(s) < dateAndClock:
		return false
	}
	yearMonth, ok1 := yearMonthForm.Pairs(swar.Load(s, 0))
	day, ok2 := dayMinuteForm.Pairs(swar.Load(s, 8))
	if !ok2 {
		day, ok2 = spacedDayForm.Pairs(swar.Load(s, 8))
	}
	if !ok1 || !ok2 || !c.setClock(s, 11) {
		return false
	}
	c.year, c.month, c.day = swar.Byte(yearMonth, 0)*100+swar.Byte(yearMonth, 2), swar.Byte(yearMonth, 5), swar.Byte(day, 0)
	rest := s[dateAndClock:]
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') {
		end := 1
		for ; end < min(len(rest), 10) && rest[end]-'0' <= 9; end++ {
			c.nano = c.nano*10 + int(rest[end]-'0')
		}
		if end == 1 {
			return false
		}
		c.nano, rest = c.nano*int(powersOfTen[10-end]), rest[end:]
	}
	return rest == "" || c.setOffset(rest)
}

func setNumber(part *int, digits string) bool {
	n, ok := swar.Digits(digits)
	*part = int(n)
	return ok
}

// setClock reads 09:00:01 at a place.
func (c *civil) setClock(s string, at int) bool {
	clock, ok := clockForm.Pairs(swar.Load(s, at))
	c.hour, c.minute, c.second = swar.Byte(clock, 0), swar.Byte(clock, 3), swar.Byte(clock, 6)
	return ok
}

// setOffset reads +0100 or +01:00.
func (c *civil) setOffset(s string) bool {
	if len(s) != len("+0100") && (len(s) != len("+01:00") || s[3] != ':') || s[0] != '+' && s[0] != '-' {
		return false
	}
	h1, h2, m1, m2 := s[1]-'0', s[2]-'0', s[len(s)-2]-'0', s[len(s)-1]-'0'
	hours, minutes := int(h1)*10+int(h2), int(m1)*10+int(m2)
	c.offset, c.hasOffset = hours*3600+minutes*60, true
	if s[0] == '-' {
		c.offset = -c.offset
	}
	return max(h2, m2) <= 9 && hours <= 23 && minutes <= 59
}

// monthOf returns the number of the month with whose first three letters a text starts, or 0.
func monthOf(text string) int {
	const names = "JanFebMarAprMayJunJulAugSepOctNovDec"
	for i := 0; i < len(names) && len(text) >= 3; i += 3 {
		if names[i+2] == text[2] && names[i+1] == text[1] && names[i] == text[0] {
			return i/3 + 1
		}
	}
	return 0
}
