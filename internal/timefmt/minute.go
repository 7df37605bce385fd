package timefmt

import (
	"encoding/binary"

	"cep/internal/swar"
)

const (
	minuteEnd  = len("2026-03-01T09:00")
	secondsEnd = len("2026-03-01T09:00:00")
	// MinuteSpan is how many bytes [Minute.Read] looks at.
	MinuteSpan = len("2026-03-01T09:00:00.123456789") + 8
)

// A Minute remembers the date, hour, minute and offset of a time in the usual spelling. The times of a stream mostly
// share them with the one before, and then only the seconds need to be read. The zero Minute matches nothing.
type Minute struct {
	head         [2]uint64 // the text up to the seconds
	offset, mask uint64    // the text after them, such as Z
	offsetSize   int
	start        int64 // the time at second 0
	known        bool
}

// Read returns the time with which s starts, and the size of its text, or 0 unless it is in the minute.
// The caller must check that the text ends there.
func (m *Minute) Read(s *[MinuteSpan]byte) (nanos int64, size int) {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(s[i : i+8]) }
	tens, ones := s[minuteEnd+1]-'0', s[minuteEnd+2]-'0'
	if word(0) != m.head[0] || word(8) != m.head[1] || s[minuteEnd] != ':' || tens > 5 || ones > 9 || !m.known {
		return 0, 0
	}
	nanos, size = m.start+int64(tens*10+ones)*nanosPerSecond, secondsEnd
	if s[secondsEnd] == '.' {
		fraction := word(secondsEnd + 1)
		digits := swar.First(swar.NonDigits(fraction))
		if digits == 0 {
			return 0, 0
		}
		nanos, size = nanos+swar.Leading(fraction, uint(digits))*powersOfTen[9-digits], size+1+digits
		if ninth := s[size] - '0'; ninth <= 9 {
			nanos, size = nanos+int64(ninth), size+1
		}
	}
	if word(size)&m.mask != m.offset {
		return 0, 0
	}
	return nanos, size + m.offsetSize
}

// Try is [Format.Try], and remembers the time's minute if it can.
func (m *Minute) Try(f *Format, text string) (int64, bool) {
	nanos, ok := f.Try(text)
	if ok && f.name == "" && len(text) >= secondsEnd {
		m.remember(f, text, nanos)
	}
	return nanos, ok
}

// remember takes a text that the format has read as a time.
func (m *Minute) remember(f *Format, text string, nanos int64) {
	clock, ok := clockForm.Pairs(swar.Load(text, secondsEnd-8))
	if !ok || swar.Byte(clock, 6) > 59 || text[4] != '-' || text[7] != '-' {
		return
	}
	offset := text[secondsEnd:]
	if offset != "" && offset[0] == '.' {
		for offset = offset[1:]; offset != "" && offset[0]-'0' <= 9; {
			offset = offset[1:]
		}
	}
	// A local time is left out, since a zone's clocks may change within a minute.
	if offset != "Z" && (offset != "" || f.periods != nil) && !new(civil).setOffset(offset) {
		return
	}
	const minute = 60 * nanosPerSecond
	*m = Minute{
		head: [2]uint64{swar.Load(text, 0), swar.Load(text, 8)}, start: nanos - (nanos%minute+minute)%minute, known: true,
		offset: swar.Load(text, len(text)-8) >> (64 - 8*len(offset)), mask: 1<<(8*len(offset)) - 1, offsetSize: len(offset),
	}
}
