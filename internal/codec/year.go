package codec

import (
	"strings"
	"time"

	"cep/internal/timefmt"
)

// Syslog and its like write no year. A file's first time is given one, and each later time follows the one before it.
//
// Chunks are decoded side by side, so a decoder mostly starts before it knows the last time of the chunk before.
// It guesses, with the last that it has seen. Afterwards it waits for the truth, and checks that its first time would
// have come out the same. That fails only about a New Year, and the chunk is then decoded again.
//
//	chunk 1: … Dec 31 23:59 ──link──► chunk 2: Jan  1 00:00 … ──link──► chunk 3
//
// Each [yearLink] is set by the decoder of the chunk before it, and awaited by that of the chunk after it.

const (
	day = int64(24 * time.Hour)
	// maxStraggle is how far a row may go back over a New Year. One that would go further is ahead in the same year.
	maxStraggle = 31 * day
	// leapCycle is the most years that can pass without a 29 February.
	leapCycle = 8
)

// A yearRule says which year the next time gets, if it has none.
type yearRule struct {
	kind yearKind
	year int   // of givenYear
	time int64 // of all else
}

type yearKind uint8

const (
	noYear      yearKind = iota // such a time is refused
	givenYear                   // by --year
	recentYear                  // the latest that puts it no more than a day after the time
	followYear                  // it follows a row of that time
	nearestYear                 // to the time of its arrival
)

func yearOf(nanos int64) int { return time.Unix(0, nanos).UTC().Year() }

func (r yearRule) parse(f *timefmt.Format, text string) (nanos int64, yearless bool, err error) {
	switch r.kind {
	case givenYear:
		return f.ParseIn(text, r.year)
	case recentYear:
		for year := yearOf(r.time) + 1; year > yearOf(r.time)-leapCycle; year-- {
			if nanos, yearless, err = f.ParseIn(text, year); err == nil && (!yearless || nanos <= r.time+day) {
				break
			}
		}
		return nanos, yearless, err
	case followYear, nearestYear:
		nanos, yearless, err = f.ParseNear(text, r.time)
		if r.kind == followYear && yearless && err == nil && nanos < r.time-maxStraggle && yearOf(nanos) < yearOf(r.time) {
			return f.ParseIn(text, yearOf(r.time))
		}
		return nanos, yearless, err
	}
	nanos, err = f.Parse(text)
	return nanos, false, err
}

// A yearLink is the rule at the end of one chunk, for the next.
type yearLink struct {
	known chan struct{} // closed once the rule is set
	rule  yearRule
}

func newYearLink() *yearLink { return &yearLink{known: make(chan struct{})} }

func (l *yearLink) set(rule yearRule) *yearLink {
	l.rule = rule
	close(l.known)
	return l
}

func (l *yearLink) isKnown() bool {
	select {
	case <-l.known:
		return true
	default:
		return false
	}
}

// years is a decoder's means of reading times.
type years struct {
	rule    yearRule // for the next row
	dated   bool     // the row in hand has had a time with no year
	anchor  int64    // that time, near which its others fall
	guessed bool     // the chunk in hand was begun with a guess
	first   firstTime
	passed  []byte // the date and hour of the last row of the chunk that nothing wanted
}

// A firstTime is the first time of a chunk that may have depended on the rule.
type firstTime struct {
	format *timefmt.Format // nil if there has been none
	text   string
	nanos  int64
	kind   yearKind // of the rule that gave it its year
	failed bool
}

func (y *years) parse(f *timefmt.Format, text string) (int64, error) {
	switch {
	case !f.MayLackYear():
		return f.Parse(text)
	case y.dated:
		nanos, _, err := f.ParseNear(text, y.anchor)
		return nanos, err
	}
	nanos, yearless, err := y.rule.parse(f, text)
	if y.first.format == nil && (yearless || err != nil) {
		y.first = firstTime{format: f, text: strings.Clone(text), nanos: nanos, failed: err != nil}
	}
	if yearless && err == nil {
		if y.rule.kind == recentYear {
			y.first.kind, y.first.nanos = recentYear, nanos
		}
		y.dated, y.anchor = true, nanos
		if y.rule.kind != nearestYear {
			y.rule = yearRule{kind: followYear, time: nanos}
		}
	}
	return nanos, err
}

// pass follows the time of a row that nothing wants, and so is not bad whatever its time is. One row in an hour will do.
func (y *years) pass(f *timefmt.Format, text string) {
	if n := len(y.passed); n > len("Mar 1:") && len(text) > n && text[:n] == string(y.passed) {
		return
	}
	if _, err := y.parse(f, text); err == nil {
		y.passed = append(y.passed[:0], text[:strings.IndexByte(text, ':')+1]...)
	}
}

// begin starts on a chunk.
func (y *years) begin(c *Chunk) {
	y.passed = y.passed[:0]
	y.first, y.guessed = firstTime{}, c.before != nil && !c.before.isKnown()
	switch {
	case c.before != nil && !y.guessed:
		y.rule = c.before.rule
	case c.before == nil || y.rule.kind != followYear:
		y.rule = c.yearRule
	}
}

// Misdated reports whether the chunk that has just been decoded must be decoded again, as its times got the wrong year.
// It may wait for the decoder of the chunk before, and that of the chunk after may be waiting for this call.
func (d *Decoder) Misdated(c *Chunk) bool {
	y := &d.years
	if c.after == nil || c.after.isKnown() {
		return false
	}
	if y.guessed {
		<-c.before.known
		if !y.adopt(c.before.rule) {
			d.tally.resetCounts()
			return true
		}
	}
	c.after.set(y.rule)
	return false
}

// adopt reports whether the chunk in hand would have come out the same under the rule that it should have begun with.
func (y *years) adopt(rule yearRule) bool {
	if y.first.format == nil {
		y.rule = rule
		return true
	}
	nanos, _, err := rule.parse(y.first.format, y.first.text)
	y.first.kind = rule.kind
	return !y.first.failed && err == nil && nanos == y.first.nanos
}

// LackedYear reports whether the row in hand had a time with no year.
func (d *Decoder) LackedYear() bool { return d.years.dated }

// AssumedTime returns the stream's first time with no year, if it is in the chunk in hand and no year was given.
func (d *Decoder) AssumedTime() (nanos int64, ok bool) {
	return d.years.first.nanos, d.years.first.kind == recentYear
}
