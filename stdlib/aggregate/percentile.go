package aggregate

import (
	"math"
	"math/bits"

	"cep/lang/value"
)

// percentScale makes a percentage with up to 13 places a whole number, which a float still holds exactly.
// The rank is then free of rounding: in floats, 7 percent of 100 values would come out as the 8th.
const percentScale = 1e13

// A percentile splits the values between two heaps, so that the one sought is the greatest of the lower heap.
// Each value's place in its heap is tracked, so the oldest is taken out at once and nothing dead is kept.
type percentile struct {
	share        uint64 // the percentage, times percentScale
	lower, upper heap
	places       []place // of each value, by its number modulo the length, which is a power of two
	oldest, next int     // values are numbered as they come
}

// A place holds no pointer, so the collector need not look at them.
type place struct {
	index uint32
	lower bool
}

type entry struct {
	value  value.Value
	number int
}

type heap struct {
	entries []entry
	beats   int // what Compare returns if its first value belongs nearer to the top
}

func newPercentile(percent float64) *percentile {
	return &percentile{
		share: uint64(math.Round(percent * percentScale)),
		lower: heap{beats: +1},
		upper: heap{beats: -1},
	}
}

func (p *percentile) Add(v value.Value) {
	if p.next-p.oldest == len(p.places) {
		p.grow()
	}
	side := &p.upper
	if len(p.lower.entries) > 0 && value.Compare(v, p.lower.entries[0].value) < 0 {
		side = &p.lower
	}
	p.insert(side, entry{v, p.next})
	p.next++
}

func (p *percentile) Remove(value.Value) {
	at, side := *p.placeOf(p.oldest), &p.upper
	if at.lower {
		side = &p.lower
	}
	p.take(side, int(at.index))
	p.oldest++
}

func (p *percentile) Result() (value.Value, error) {
	if p.next == p.oldest {
		return value.Value{}, nil
	}
	rank := p.rank()
	for len(p.lower.entries) < rank {
		p.insert(&p.lower, p.take(&p.upper, 0))
	}
	for len(p.lower.entries) > rank {
		p.insert(&p.upper, p.take(&p.lower, 0))
	}
	return p.lower.entries[0].value, nil
}

func (p *percentile) Reset() {
	p.lower.entries, p.upper.entries = p.lower.entries[:0], p.upper.entries[:0]
	p.oldest, p.next = 0, 0
}

// rank returns the place, from 1, of the value sought.
func (p *percentile) rank() int {
	high, low := bits.Mul64(p.share, uint64(p.next-p.oldest))
	rank, rest := bits.Div64(high, low, 100*percentScale)
	if rest > 0 || rank == 0 {
		rank++
	}
	return int(rank)
}

func (p *percentile) placeOf(number int) *place { return &p.places[number&(len(p.places)-1)] }

func (p *percentile) grow() {
	old := p.places
	p.places = make([]place, max(2*len(old), 8))
	for number := p.oldest; number < p.next; number++ {
		*p.placeOf(number) = old[number&(len(old)-1)]
	}
}

func (p *percentile) insert(h *heap, e entry) {
	h.entries = push(h.entries, e)
	p.settle(h, len(h.entries)-1, e)
}

func (p *percentile) take(h *heap, index int) entry {
	last := len(h.entries) - 1
	taken, filler := h.entries[index], h.entries[last]
	h.entries[last] = entry{}
	h.entries = h.entries[:last]
	if index < last {
		p.settle(h, index, filler)
	}
	return taken
}

// settle moves a hole in a heap up or down to where e belongs, and puts e there.
func (p *percentile) settle(h *heap, hole int, e entry) {
	for parent := (hole - 1) / 2; hole > 0 && h.before(e, h.entries[parent]); parent = (hole - 1) / 2 {
		p.put(h, hole, h.entries[parent])
		hole = parent
	}
	for child := 2*hole + 1; child < len(h.entries); child = 2*hole + 1 {
		if child+1 < len(h.entries) && h.before(h.entries[child+1], h.entries[child]) {
			child++
		}
		if !h.before(h.entries[child], e) {
			break
		}
		p.put(h, hole, h.entries[child])
		hole = child
	}
	p.put(h, hole, e)
}

func (p *percentile) put(h *heap, index int, e entry) {
	h.entries[index] = e
	*p.placeOf(e.number) = place{uint32(index), h == &p.lower}
}

func (h *heap) before(a, b entry) bool { return value.Compare(a.value, b.value) == h.beats }
