package watermark

import (
	"time"

	"cep/runtime/internal/engine/order"
)

// Disorder keeps how far a channel's events were behind the newest, minute by minute for an hour.
// The zero Disorder has seen none.
type Disorder struct {
	minutes [60]struct{ minute, behind int64 }
}

// Note takes how far behind an event was that has just arrived.
func (d *Disorder) Note(behind, now int64) {
	minute := now / int64(time.Minute)
	m := &d.minutes[uint64(minute)%uint64(len(d.minutes))]
	if m.minute != minute {
		m.minute, m.behind = minute, 0
	}
	m.behind = max(m.behind, behind)
}

// Needed returns the lateness that would have admitted all of the last hour's events, rounded up.
func (d *Disorder) Needed(now int64) time.Duration {
	var most int64
	for _, m := range d.minutes {
		if m.minute > now/int64(time.Minute)-int64(len(d.minutes)) {
			most = max(most, m.behind)
		}
	}
	return order.RoundUp(time.Duration(most))
}

// Recent counts what has happened in the last minute, such as late events. The zero Recent has none.
type Recent struct {
	seconds [60]struct{ second, count int64 }
}

// Add counts some that have just happened.
func (r *Recent) Add(count, now int64) {
	second := now / int64(time.Second)
	s := &r.seconds[uint64(second)%uint64(len(r.seconds))]
	if s.second != second {
		s.second, s.count = second, 0
	}
	s.count += count
}

// Count returns how many there were.
func (r *Recent) Count(now int64) (count int64) {
	for _, s := range r.seconds {
		if s.second > now/int64(time.Second)-int64(len(r.seconds)) {
			count += s.count
		}
	}
	return count
}

// A Tally gathers for each channel, by its name, how far events were behind and how many were late. The zero Tally is empty.
type Tally map[string]struct{ Behind, Late int64 }

// Note adds to a channel's.
func (t *Tally) Note(channel string, behind, late int64) {
	if *t == nil {
		*t = Tally{}
	}
	seen := (*t)[channel]
	seen.Behind, seen.Late = max(seen.Behind, behind), seen.Late+late
	(*t)[channel] = seen
}
