package timer

import "math/bits"

// A Timer says when to look at a session again. It names the session by its set and the hash of its key, and not by
// its place, so it need not be withdrawn when the session goes: it then finds nothing.
type Timer struct {
	Due       int64
	Set, Hash uint32
}

// A Wheel holds timers, and gives them back in batches by rising time. The zero Wheel is empty.
//
// It reads a time as digits of six bits. A timer lies in the bucket of its highest digit that differs from the base,
// which is a time that has passed. In decimal digits, with a base of 2,517:
//
//	level 0   2,518 and 2,519, each in its own bucket
//	level 1   2,520–2,529, … 2,590–2,599
//	level 2   2,600–2,699, … 2,900–2,999
//
// So the first bucket of the lowest level has the earliest timers. When time reaches into a bucket, the base moves there
// and what is not yet due goes down a level or more. A timer is thus copied a few times, always to the end of a list.
type Wheel struct {
	base     int64
	levels   [levels]*[digits]bucket
	occupied [levels]uint64 // a bit for each bucket that has timers
	count    int
	spare    *chunk
	spares   int
}

const (
	digitBits = 6
	digits    = 1 << digitBits
	levels    = (64 + digitBits - 1) / digitBits

	// Batch is about the most timers that Take gives at once, unless they are all due together.
	Batch = 1024
	// maxSpares is how many empty chunks are kept.
	maxSpares = 256
)

type bucket struct {
	newest   *chunk // the only one that may not be full
	count    int
	earliest int64
}

type chunk struct {
	older  *chunk
	timers [chunkTimers]Timer
}

// chunkTimers makes a chunk of 512 bytes.
const chunkTimers = 31

// Len returns the number of timers.
func (w *Wheel) Len() int { return w.count }

// Push adds a timer. One that is due before those that were last taken comes with the next.
func (w *Wheel) Push(t Timer) {
	if w.levels[0] == nil {
		w.base, w.levels[0] = LongAgo, new([digits]bucket)
	}
	w.place(t)
}

func (w *Wheel) place(t Timer) {
	at := max(t.Due, w.base)
	level := uint(bits.Len64(uint64(at^w.base)|1)-1) / digitBits
	digit := uint64(at^LongAgo) >> (level * digitBits) % digits // with the sign flipped, times sort as their bits do
	if w.levels[level] == nil {
		w.levels[level] = new([digits]bucket)
	}
	b := &w.levels[level][digit]
	if b.count == 0 {
		b.earliest = t.Due
		w.occupied[level] |= 1 << digit
	}
	i := uint(b.count) % chunkTimers
	if i == 0 {
		b.newest = w.newChunk(b.newest)
	}
	b.newest.timers[i] = t
	w.count++
	b.count, b.earliest = b.count+1, min(b.earliest, t.Due)
}

func (w *Wheel) newChunk(older *chunk) *chunk {
	c := w.spare
	if c == nil {
		return &chunk{older: older}
	}
	w.spare, w.spares, c.older = c.older, w.spares-1, older
	return c
}

// first returns where the earliest timer is. There must be one.
func (w *Wheel) first() (level, digit int) {
	for w.occupied[level] == 0 {
		level++
	}
	return level, bits.TrailingZeros64(w.occupied[level])
}

// Next returns when the earliest timer is due, or Never.
func (w *Wheel) Next() int64 {
	if w.count == 0 {
		return Never
	}
	level, digit := w.first()
	return w.levels[level][digit].earliest
}

// Take fills some room with the earliest of the timers that are due before a limit, in no order.
// All that stay are due later than all that it takes.
func (w *Wheel) Take(room []Timer, limit int64) []Timer {
	taken := room[:0]
	for len(taken) < Batch/2 && w.Next() < limit {
		if b := w.detachFirst(); b.count > Batch {
			taken = w.split(taken, b, min(max(b.earliest, w.base)+1, limit))
		} else {
			taken = w.split(taken, b, limit)
		}
	}
	return taken
}

// split takes those of a bucket's timers that are due before a limit, and places the others anew.
func (w *Wheel) split(taken []Timer, b bucket, limit int64) []Timer {
	filled := (b.count-1)%chunkTimers + 1
	for c := b.newest; c != nil; filled = chunkTimers {
		for _, t := range c.timers[:filled] {
			if t.Due < limit {
				taken = append(taken, t)
				continue
			}
			w.base = max(w.base, limit-1) // which lies within the bucket, so no other bucket's place changes
			w.place(t)
		}
		c = w.recycle(c)
	}
	return taken
}

// detachFirst takes out the bucket of the earliest timer.
func (w *Wheel) detachFirst() bucket {
	level, digit := w.first()
	b := w.levels[level][digit]
	w.levels[level][digit] = bucket{}
	w.occupied[level] &^= 1 << digit
	w.count -= b.count
	return b
}

// recycle takes back a chunk, and returns the next older one.
func (w *Wheel) recycle(c *chunk) (older *chunk) {
	older = c.older
	if w.spares < maxSpares {
		w.spare, w.spares, c.older = c, w.spares+1, w.spare
	}
	return older
}

// Reset drops every timer.
func (w *Wheel) Reset() {
	for w.count > 0 {
		for c := w.detachFirst().newest; c != nil; {
			c = w.recycle(c)
		}
	}
}
