package order

import (
	"fmt"
	"time"

	"cep/internal/phrase"
	"cep/runtime/internal/engine"
)

// longestAdvice is the most lateness that is advised. Every result waits that long, so beyond it the cure is worse than the loss.
const longestAdvice = int64(24 * time.Hour)

// AdviseLateness says which lateness would admit an event that is so far behind the newest, or that none should.
func AdviseLateness(behind int64) (advice string, admits bool) {
	if behind > longestAdvice {
		return "that is too long for results to wait, so check its time", false
	}
	return fmt.Sprintf("`lateness %s` would admit it", phrase.Duration(int64(RoundUp(time.Duration(behind))))), true
}

// RoundUp rounds a lateness to a coarse unit, so that it reads well, stands still and also admits an event that is a little later.
func RoundUp(d time.Duration) time.Duration {
	unit := 100 * time.Millisecond
	for _, step := range []struct{ from, unit time.Duration }{{time.Second, time.Second}, {10 * time.Minute, time.Minute}, {10 * time.Hour, time.Hour}} {
		if d > step.from {
			unit = step.unit
		}
	}
	return max(d, (d + unit - 1).Truncate(unit)) // the sum may wrap
}

// AdviseIdle gives the cure for an event that silence has made late. Only history, which is far older than its arrival,
// is told to use `--idle never`: with a live sender, that would hold the last results until its next event.
func AdviseIdle(eventTime, arrived int64) string {
	if Add(arrived, -eventTime) > longestAdvice {
		return "for history sent in pieces, use --idle never"
	}
	return "if its sender pauses or sends in batches, set --idle above its longest pause"
}

// ClosedInstant ends the report of a late event whose channel has an `@order`.
const ClosedInstant = "; its instant is closed, so @order cannot place it"

// A Cause is what has made an event late.
type Cause uint8

// Only the first can be cured by a larger lateness alone.
const (
	NewerEvent Cause = iota
	ClockRow
	Restored  // the clock of a state file
	Silence   // the clock ran on
	Unmatched // likewise, in a log whose other lines may have kept coming
	Others    // the clock had gone on without its input
)

// Late says why an event is late.
type Late struct {
	Timing
	Cause     Cause
	Time      int64 // of the event
	Arrived   int64 // the real time at which live input brought it
	Watermark int64 // to which the cause had brought that, or the clock
	Newest    int64 // of its input
}

// Explain words the report. It offers --sort if the command has that.
func (l Late) Explain(canSort bool) string {
	text := "late: its time, " + phrase.Time(l.Time) + ", " + l.reason(canSort)
	if l.Ordered {
		text += ClosedInstant
	}
	return text
}

func (l Late) reason(canSort bool) string {
	const ranOn = "is behind the clock, which ran on to %s while %s; %s"
	orSort, likeSort := "", ""
	if canSort {
		orSort, likeSort = ", or use --sort", ", as would --sort"
	}
	switch {
	case l.Cause == ClockRow:
		return fmt.Sprintf("is not after the $clock row that ran the clock to %s; move that row down%s", phrase.Time(l.Watermark-1), orSort)
	case l.Cause == Restored && l.Watermark == End:
		return "is behind the clock of the restored state, which `--until done` ran to the end of time"
	case l.Cause == Restored:
		return "is behind the clock of the restored state, which takes events from " + phrase.Time(l.Watermark) + " on; give only the input that follows it"
	case l.Cause == Silence:
		return fmt.Sprintf(ranOn, phrase.Time(l.Watermark), "the input was silent", AdviseIdle(l.Time, l.Arrived))
	case l.Cause == Unmatched:
		return fmt.Sprintf(ranOn, phrase.Time(l.Watermark), "no row matched a pattern", AdviseIdle(l.Time, l.Arrived))
	case l.Cause == Others:
		return "is behind the clock, which had reached " + phrase.Time(l.Watermark) + " before its input held it; older events need a run of their own"
	}
	behind := Add(l.Newest, -l.Time)
	advice, admits := AdviseLateness(behind)
	if admits {
		orSort = likeSort
	}
	return fmt.Sprintf("is %s behind the newest, and the lateness is %s; %s", phrase.Duration(behind), phrase.Duration(l.Lateness), advice+orSort)
}

// UseOfLate tells whether tables or replicated windows want an event that is late, and whether anything else has missed it.
// One that nothing wants counts as missed, so that a report never depends on a rule's filter.
func UseOfLate(p *engine.Program, e engine.Packed) (isWanted, isMissed bool) {
	for hit := range e.Hits() {
		isWanted, isMissed = isWanted || p.IsEverywhere(hit), isMissed || !p.FeedsTable(hit)
	}
	return isWanted, isMissed || !isWanted
}
