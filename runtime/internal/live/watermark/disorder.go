package watermark

import (
	"time"

	"cep/runtime/internal/engine/order"
)

// A ring keeps one number for each of the last 60 periods, such as minutes. Periods are counted from 1970.
type ring [60]struct{ period, number int64 }

// at returns the number of the present period, which starts at 0.
func (r *ring) at(period int64) *int64 {
	cell := &r[uint64(period)%uint64(len(r))]
	if cell.period != period {
		cell.period, cell.number = period, 0
	}
	return &cell.number
}

// upTo returns the numbers of the last periods up to the present one, in no order.
func (r *ring) upTo(period int64) (numbers []int64) {
	for _, cell := range r {
		if cell.period > period-int64(len(r)) {
			numbers = append(numbers, cell.number)
		}
	}
	return numbers
}

// Disorder keeps how far a channel's events were behind the newest, minute by minute for an hour.
// The zero Disorder has seen none.
type Disorder struct{ minutes ring }

// Note takes how far behind an event was that has just arrived.
func (d *Disorder) Note(behind, now int64) {
	most := d.minutes.at(now / int64(time.Minute))
	*most = max(*most, behind)
}

// Needed returns the lateness that would have admitted all of the last hour's events, rounded up.
func (d *Disorder) Needed(now int64) time.Duration {
	var most int64
	for _, behind := range d.minutes.upTo(now / int64(time.Minute)) {
		most = max(most, behind)
	}
	return order.RoundUp(time.Duration(most))
}

// Recent counts what has happened in the last minute, such as late events. The zero Recent has none.
type Recent struct{ seconds ring }

// Add counts some that have just happened.
func (r *Recent) Add(count, now int64) { *r.seconds.at(now / int64(time.Second)) += count }

// Count returns how many there were.
func (r *Recent) Count(now int64) (count int64) {
	for _, n := range r.seconds.upTo(now / int64(time.Second)) {
		count += n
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
