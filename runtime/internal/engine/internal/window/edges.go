package window

import (
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/engine/internal/timer"
)

const day = int64(24 * time.Hour)

// modulo returns what is left of n above a multiple of m, also before 1970.
func modulo(n, m int64) int64 {
	if rest := n % m; rest < 0 {
		return rest + m
	}
	return n % m
}

// bucket returns the edges of the tumbling window that holds t.
func (s *Spec) bucket(t int64) (start, end int64) {
	if s.zone == nil {
		into := modulo(t, s.Size)
		return timer.Before(t, into), timer.After(t, s.Size-into)
	}
	days := s.Size / day
	first := s.localDay(time.Unix(0, t))
	first -= modulo(first, days)
	start, end = s.dayStart(first), s.dayStart(first+days)
	if end <= t { // the clocks went back over midnight
		return end, s.dayStart(first + 2*days)
	}
	return start, end
}

const secondsPerDay = 24 * 60 * 60

// localDay returns the number of the local calendar day, counted from 1970-01-01.
func (s *Spec) localDay(t time.Time) int64 {
	_, offset := t.In(s.zone).Zone()
	seconds := t.Unix() + int64(offset)
	return (seconds - modulo(seconds, secondsPerDay)) / secondsPerDay
}

// dayStart returns the first instant of a local day. That is not always midnight, which a change of the clocks
// may skip or repeat, so it walks the zone's periods from well before.
func (s *Spec) dayStart(localDay int64) int64 {
	at := time.Unix((localDay-1)*secondsPerDay, 0).In(s.zone)
	for s.localDay(at) < localDay {
		_, offset := at.Zone()
		midnight := time.Unix(localDay*secondsPerDay-int64(offset), 0).In(s.zone)
		if _, change := at.ZoneBounds(); change.After(at) && change.Before(midnight) {
			at = change
		} else {
			at = midnight
		}
	}
	return int64(at.Sub(time.Unix(0, 0))) // Sub saturates where UnixNano would wrap
}

// NextChange returns the next time after now at which a trigger fires by the clock, or a `with` window loses an event.
func (s *Spec) NextChange(w *Window, now int64) int64 {
	switch {
	case w.count == 0 || s.Kind == network.Last:
		return timer.Never
	case s.Kind == network.Session:
		return timer.After(s.Newest(w), s.Size)
	case s.Kind == network.Tumbling:
		_, end := s.bucket(now)
		return end
	case s.Kind == network.Hopping:
		return timer.After(now, s.Step-modulo(modulo(now, s.Step)-s.Size%s.Step, s.Step))
	}
	return timer.After(s.Oldest(w), s.Size)
}

// Expires returns the last instant at which the window holds anything, if no more comes.
func (s *Spec) Expires(w *Window) int64 {
	switch {
	case w.count == 0:
		return timer.LongAgo
	case s.Kind == network.Last:
		return timer.Never
	case s.zone != nil:
		return timer.After(timer.After(s.Newest(w), s.Size), day) // a local day may be longer than 24 hours
	}
	return timer.After(s.Newest(w), s.Size)
}

// Closes reports whether a trigger that fires by the clock has events to fire with now, which is one of its ends
// unless it is a session. Pass follows it.
func (s *Spec) Closes(w *Window, now int64) bool {
	if s.Kind == network.Session {
		return w.count > 0 && s.NextChange(w, now) <= now
	}
	start, _ := s.edges(w, now)
	s.DropBefore(w, start)
	return w.count > 0 && s.Oldest(w) < now
}

// Pass lets out the events that belong to no window that ends after now.
func (s *Spec) Pass(w *Window, now int64) {
	switch s.Kind {
	case network.Tumbling:
		s.DropBefore(w, now)
	case network.Hopping:
		s.DropBefore(w, timer.After(timer.Before(now, s.Size), s.Step))
	default:
		if s.Closes(w, now) {
			s.Clear(w)
		}
	}
}

// edges returns window_start and window_end. For `last` and `session`, the window must have an event.
func (s *Spec) edges(w *Window, now int64) (start, end int64) {
	switch {
	case s.Kind == network.Tumbling && s.FiresByClock:
		return s.bucket(now - 1)
	case s.Kind == network.Tumbling:
		return s.bucket(now)
	case s.Kind == network.Session:
		return s.Oldest(w), now
	case s.Kind == network.Last:
		return s.Oldest(w), s.Newest(w)
	}
	return timer.Before(now, s.Size), now
}
