package sequence

import (
	"cmp"
	"iter"
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/timer"
)

// A held event is one that some attempt of the session has taken.
type held struct {
	record       value.Value
	time, serial int64
	bytes        uint32
	holders      int32 // the places that hold it. Those in a crowd never let go, and leave it to the collector
	source       uint8 // one that took it, which tells its type
	used         bool
	room         [5]value.Value // for the record, if it is narrow
}

// An ID names an attempt within its session. Older attempts have lower ones.
type ID struct {
	Serial int64 // of its first event
	Branch int64 // 0, or the number of the branching that made it
}

func (a ID) compare(b ID) int {
	return cmp.Or(cmp.Compare(a.Serial, b.Serial), cmp.Compare(a.Branch, b.Branch))
}

// An attempt is a match in the making.
type attempt struct {
	step     *step // nil once it has ended
	deadline int64 // of a rider, only what `within` sets
	newest   *held // unless it rides
	rides    *run
	count    int32  // of the events taken at its step; a rider stops counting
	version  uint32 // changes with what it waits for, which outdates its tickets
	places   []place
	ID
	start   int64 // the time of its first event
	offered int64 // the serial of the last event that it was offered
	bytes   int
	room    [2]place
}

// A place is what one source has taken.
type place struct {
	one  *held
	many *collection
}

// A collection is the events of a repetition: some of its own, and then a stretch of a run.
type collection struct {
	own      []*held
	run      *run
	from, to int // in the run; while its attempt rides, it goes to the run's end
}

const riding = -1

func (c *collection) shared() []*held {
	switch {
	case c.run == nil:
		return nil
	case c.to == riding:
		return c.run.events[c.from-c.run.trimmed:]
	}
	return c.run.events[c.from-c.run.trimmed : c.to-c.run.trimmed]
}

// A Collection is a view of the events of a repetition.
type Collection struct{ own, shared []*held }

// Len returns the number of events.
func (c Collection) Len() int { return len(c.own) + len(c.shared) }

// At returns an event, with its time.
func (c Collection) At(i int) (value.Value, int64) {
	if i < len(c.own) {
		return c.own[i].record, c.own[i].time
	}
	h := c.shared[i-len(c.own)]
	return h.record, h.time
}

func (a *attempt) ended() bool { return a.step == nil }

// last returns the event that the attempt took last.
func (a *attempt) last() *held {
	if a.rides != nil {
		return a.rides.last
	}
	return a.newest
}

func (a *attempt) hasMinimum() bool { return int(a.count) >= a.step.min }
func (a *attempt) hasRoom() bool    { return a.step.max == network.Unlimited || int(a.count) < a.step.max }
func (a *attempt) complete() bool   { return a.step.final && a.hasMinimum() }

// watches reports whether only a last `no` keeps the attempt from being a match.
func (a *attempt) watches() bool { return a.complete() && a.step.no != 0 }

// events yields the events of a place, oldest first.
func (p place) events() iter.Seq[*held] {
	return func(yield func(*held) bool) {
		if p.many == nil {
			_ = p.one == nil || yield(p.one)
			return
		}
		for _, part := range [...][]*held{p.many.own, p.many.shared()} {
			for _, h := range part {
				if !yield(h) {
					return
				}
			}
		}
	}
}

// own yields those of a place's events that are not in a run.
func (p place) own() iter.Seq[*held] {
	return func(yield func(*held) bool) {
		if p.many == nil {
			_ = p.one == nil || yield(p.one)
			return
		}
		slices.Values(p.many.own)(yield)
	}
}

// has reports whether the place holds the event with that serial.
func (p place) has(serial int64) bool {
	if p.many == nil {
		return p.one != nil && p.one.serial == serial
	}
	bySerial := func(h *held, serial int64) int { return cmp.Compare(h.serial, serial) }
	_, own := slices.BinarySearchFunc(p.many.own, serial, bySerial)
	_, shared := slices.BinarySearchFunc(p.many.shared(), serial, bySerial)
	return own || shared
}

// spent reports whether a match has used one of the attempt's events. No event after the serial newestUsed is used.
func (a *attempt) spent(newestUsed int64) bool {
	if a.Serial > newestUsed {
		return false
	}
	for _, p := range a.places {
		for h := range p.events() {
			if h.used {
				return true
			}
			if h.serial > newestUsed {
				break
			}
		}
	}
	return false
}

// free returns the sources of the attempt's own step that can take another event.
func (p *Pattern) free(a *attempt) Set {
	if !a.hasRoom() {
		return 0
	}
	free := a.step.sources
	for set := free; a.step.all && set != 0; set = set.Rest() {
		if a.places[p.sources[set.First()].place].one != nil {
			free &^= SetOf(set.First())
		}
	}
	return free
}

// candidates returns the sources at which the attempt can take an event.
func (p *Pattern) candidates(a *attempt) Set {
	set := p.free(a)
	if a.hasMinimum() {
		for _, st := range a.step.ahead {
			set |= st.sources
		}
	}
	return set
}

// guardsOf returns the sources whose events end the attempt.
func (p *Pattern) guardsOf(a *attempt) Set {
	if a.hasMinimum() {
		return p.unless | a.step.no
	}
	return p.unless
}

// needsNext reports whether the attempt can go on only by taking the key's very next event.
func (p *Pattern) needsNext(a *attempt) bool {
	set := p.candidates(a)
	for ; set != 0; set = set.Rest() {
		if p.sources[set.First()].step.mode != network.Next {
			return false
		}
	}
	return !a.watches()
}

// patience returns how long after its last event the attempt can still take one, or must watch.
func (p *Pattern) patience(a *attempt) int64 {
	set := p.candidates(a)
	if a.watches() {
		set = a.step.no
	}
	longest := int64(0)
	for ; set != 0; set = set.Rest() {
		longest = max(longest, p.sources[set.First()].gap.Max)
	}
	return longest
}

func (p *Pattern) deadline(a *attempt) int64 {
	return min(timer.After(a.start, p.within), timer.After(a.last().time, p.patience(a)))
}
