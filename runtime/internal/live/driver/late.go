package driver

import (
	"cmp"
	"fmt"

	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live/decode"
)

// isLate reports whether an event of a piece is behind its own part's watermark, or behind the clock.
// The clock's own instant is open, unless events that go by an `@order` may have run in it.
func (d *Driver) isLate(a *arrival, time int64) bool {
	if a.source.Ordered && (order.Mark{Time: time, Turn: order.TurnOf(a.source.Channel, 0)}).Before(d.clock) {
		return true
	}
	return time < d.clock.Time || time < a.input.Watermark(a.at)
}

// takeLate reports an event, and gives it to the tables that want it.
func (d *Driver) takeLate(a *arrival, e engine.Packed) error {
	isWanted, onlyTables := false, true
	for hit := range e.Hits() {
		isWanted = isWanted || d.Program.IsEverywhere(hit)
		onlyTables = onlyTables && d.Program.FeedsTable(hit)
	}
	switch {
	case a.source.Passive:
		d.counts.Late++
	case !isWanted || !onlyTables: // else nothing has missed it
		d.counts.Late++
		a.source.lastLate = a.at
		a.source.disorder.Note(order.Add(max(a.input.Newest, order.Add(d.clock.Time, a.source.Lateness)), -e.Time()), a.at)
		a.Problems = append(a.Problems, decode.Problem{Pos: e.Pos(), Reason: decode.Late, Cause: d.explainLate(a, e.Time()), Text: a.chunk.Text(e.Pos())})
	}
	if !isWanted {
		return nil
	}
	// It takes effect where the rows above it have brought the clock, however the input was cut into pieces.
	if err := cmp.Or(d.holdSpare(), d.runTo(d.inputs.Firm(a.at))); err != nil {
		return err
	}
	defer d.spare.Reset()
	e.MarkLate()
	d.spare.AddPacked(e)
	return d.advance(engine.Batch{d.spare.Since(0)}, d.clock.Time)
}

func (d *Driver) explainLate(a *arrival, time int64) string {
	in, lateness := a.input, a.source.Lateness
	text := "late: its time, " + timeText(time) + ", "
	switch behind := order.Add(in.Newest, -time); {
	case time < min(in.Marked, a.at):
		text += "is not after the $clock row that ran the clock to " + timeText(min(in.Marked-1, a.at))
	case behind > lateness:
		advice, _ := order.AdviseLateness(behind)
		text += fmt.Sprintf("is %s behind the newest, and the lateness is %s; %s", durationText(behind), durationText(lateness), advice)
	default:
		text += fmt.Sprintf("is behind the clock, which ran on to %s while the input was silent; for history sent in pieces, use --idle never", timeText(d.clock.Time))
	}
	if a.source.Ordered {
		text += order.ClosedInstant
	}
	return text
}

func timeText(nanos int64) string     { return value.Text(value.OfTime(nanos)) }
func durationText(nanos int64) string { return value.Text(value.OfDuration(nanos)) }
