package story

import (
	"fmt"
	"slices"
)

// An axis is the span of time over which a chapter is drawn. It is empty if no line of that has a time.
type axis struct{ From, To int64 }

// newAxis covers the episodes, and those of their deadlines that would not squeeze all else aside.
func newAxis(episodes []*Episode) axis {
	a := axis{From: never, To: -never}
	for _, e := range episodes {
		if e.Start == never {
			continue
		}
		a.From, a.To = min(a.From, e.Start), max(a.To, e.End)
		for _, line := range e.Lines {
			a.From = min(a.From, line.Time)
		}
	}
	reach := float64(a.To) + 4*(float64(a.To)-float64(a.From))
	for _, e := range episodes {
		if e.Deadline != never && float64(e.Deadline) <= reach {
			a.To = max(a.To, e.Deadline)
		}
	}
	return a
}

// IsEmpty reports whether there is nothing to draw.
func (a axis) IsEmpty() bool { return a.From > a.To }

// at returns how far along the axis a time is, as a percentage.
func (a axis) at(time int64) string {
	if a.From == a.To {
		return "50%"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(uint64(min(time, a.To)-a.From))/float64(uint64(a.To-a.From)))
}

// A track is an episode as it is drawn along an axis. What it lacks is empty.
type track struct {
	Start, End      string
	Wait, Deadline  string // the wait goes to the deadline, or to the end of the axis if that is beyond it
	Events, Results []string
}

// Track returns nil for an episode that has no time.
func (a axis) Track(e *Episode) *track {
	if e.Start == never {
		return nil
	}
	t := new(track)
	if e.Start < e.End && !e.Outcome.isPassed() {
		t.Start, t.End = a.at(e.Start), a.at(e.End)
	}
	if e.Deadline != never && e.Deadline > e.Start {
		t.End, t.Wait = a.at(e.End), a.at(max(e.End, e.Deadline))
		if e.Deadline <= a.To {
			t.Deadline = a.at(e.Deadline)
		}
	}
	for _, line := range e.Lines {
		if line.IsResult {
			t.Results = append(t.Results, a.at(line.Time))
		} else if line.Event != nil {
			t.Events = append(t.Events, a.at(line.Time))
		}
	}
	slices.Sort(t.Events)
	t.Events, t.Results = slices.Compact(t.Events), slices.Compact(t.Results)
	return t
}
