package window

import (
	"time"

	"cep/compiler/network"
	"cep/internal/zone"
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

// An interval is the times from its start up to, but without, its end.
type interval struct{ start, end int64 }

func (i interval) has(t int64) bool { return i.start <= t && t < i.end }

// bucketOf returns the tumbling window that holds t, or the pane of a hopping one.
// That is nearly always the same as last time, whatever the key.
func (p *Part) bucketOf(t int64) interval {
	if !p.bucket.has(t) {
		p.bucket.start, p.bucket.end = p.findBucket(t)
	}
	return p.bucket
}

// spans are a window's extent, with its zone loaded.
type spans struct {
	network.Window
	zone *time.Location
}

func newSpans(w *network.Window) (s spans, err error) {
	s.Window = *w
	if w.Zone != "" {
		s.zone, err = zone.Load(w.Zone)
	}
	return s, err
}

// Ends finds the ends of a tumbling window's spans. Each shard needs a copy of its own.
type Ends struct {
	spans
	last interval // that was asked for
}

// NewEnds returns the ends at which an `every` fires.
func NewEnds(w *network.Window) (Ends, error) {
	s, err := newSpans(w)
	return Ends{spans: s}, err
}

// After returns the first end that is later than t.
func (e *Ends) After(t int64) int64 {
	if !e.last.has(t) {
		e.last.start, e.last.end = e.findBucket(t)
	}
	return e.last.end
}

func (s *spans) findBucket(t int64) (start, end int64) {
	if s.Kind == network.Hopping {
		sinceStart, sinceEnd := s.sinceStart(t, s.Step), s.sinceEnd(t)
		return timer.Before(t, min(sinceStart, sinceEnd)), timer.After(t, s.Step-max(sinceStart, sinceEnd))
	}
	if s.zone == nil {
		into := s.sinceStart(t, s.Size)
		return timer.Before(t, into), timer.After(t, s.Size-into)
	}
	days := s.Size / day
	first := s.localDay(time.Unix(0, t))
	first -= modulo(first, days)
	start, end = s.dayStart(first), s.dayStart(first+days)
	if end <= t { // the clocks went back over the day's start
		return end, s.dayStart(first + 2*days)
	}
	return start, end
}

// sinceStart returns how long before t a span last started, where one does in each period.
func (s *spans) sinceStart(t, period int64) int64 { return modulo(modulo(t, period)-s.Offset, period) }

// sinceEnd returns how long before t a span of a hopping window last ended.
func (s *spans) sinceEnd(t int64) int64 { return modulo(s.sinceStart(t, s.Step)-s.Size%s.Step, s.Step) }

const secondsPerDay = 24 * 60 * 60

// localDay returns the number of the local calendar day, counted from 1970-01-01. Days start late by the window's offset.
func (s *spans) localDay(t time.Time) int64 {
	_, ahead := t.In(s.zone).Zone()
	seconds := t.Add(-time.Duration(s.Offset)).Unix() + int64(ahead)
	return (seconds - modulo(seconds, secondsPerDay)) / secondsPerDay
}

// dayStart returns the first instant of a local day. A change of the clocks may skip or repeat the time at which
// it starts, so it walks the zone's periods from well before.
func (s *spans) dayStart(localDay int64) int64 {
	at := time.Unix((localDay-1)*secondsPerDay, s.Offset).In(s.zone)
	for s.localDay(at) < localDay {
		_, ahead := at.Zone()
		start := time.Unix(localDay*secondsPerDay-int64(ahead), s.Offset).In(s.zone)
		if _, change := at.ZoneBounds(); change.After(at) && change.Before(start) {
			at = change
		} else {
			at = start
		}
	}
	return int64(at.Sub(time.Unix(0, 0))) // Sub saturates where UnixNano would wrap
}

// NextChange returns the next time after now at which a trigger fires by the clock, or a `with` window loses an event.
func (p *Part) NextChange(w *Window, now int64) int64 {
	switch {
	case w.count == 0 || p.Kind == network.Last:
		return timer.Never
	case p.Kind == network.Session:
		return timer.After(p.newest(w), p.Size)
	case p.Kind == network.Tumbling:
		return p.bucketOf(now).end
	case p.Kind == network.Hopping:
		return timer.After(now, p.Step-p.sinceEnd(now))
	}
	return timer.After(p.oldest(w), p.Size)
}

// Expires returns the last instant at which the window holds anything, if no more comes.
func (p *Part) Expires(w *Window) int64 {
	switch {
	case w.count == 0:
		return timer.LongAgo
	case p.Kind == network.Last:
		return timer.Never
	case p.zone != nil:
		return timer.After(timer.After(p.newest(w), p.Size), day) // a local day may be longer than 24 hours
	}
	return timer.After(p.newest(w), p.Size)
}

// Closes reports whether a trigger that fires by the clock has events to fire with now, which is one of its ends
// unless it is a session. Pass follows it.
func (p *Part) Closes(w *Window, now int64) bool {
	if p.Kind == network.Session {
		return w.count > 0 && p.NextChange(w, now) <= now
	}
	p.dropBefore(w, p.edges(w, now).start)
	return w.count > 0 && p.oldest(w) < now
}

// Pass lets out the events that belong to no window that ends after now.
func (p *Part) Pass(w *Window, now int64) {
	switch p.Kind {
	case network.Tumbling:
		p.dropBefore(w, now)
	case network.Hopping:
		p.dropBefore(w, timer.After(timer.Before(now, p.Size), p.Step))
	default:
		if p.Closes(w, now) {
			p.Clear(w)
		}
	}
}

// edges returns window_start and window_end. For `last` and `session`, the window must have an event.
func (p *Part) edges(w *Window, now int64) interval {
	switch {
	case p.Kind == network.Tumbling && p.FiresByClock:
		return p.bucketOf(now - 1)
	case p.Kind == network.Tumbling:
		return p.bucketOf(now)
	case p.Kind == network.Session:
		return interval{p.oldest(w), now}
	case p.Kind == network.Last:
		return interval{p.oldest(w), p.newest(w)}
	}
	return interval{timer.Before(now, p.Size), now}
}
