package sequence

import (
	"slices"

	"cep/compiler/network"
	"cep/runtime/internal/engine/internal/row"
)

// A session has the list of its attempts. Each is one row, with a place for each source that takes events:
//
//	attempt      | progress | origin | branch | place | place | …
//	place        an event, or for a repetition  | list of events | span |
//	event        | serial | time | the fields that are read later |
//
// If the pattern is walked, the row goes on with its times, and for each chain a cursor, and where its round starts or its last event.
//
// A pattern has only the parts that it needs. An order that waits to be paid is its progress and one event.

// A mark names an event within its session. Serials rise with time, from 1.
type mark struct{ serial, time int64 }

// markOf is where an event's row has its mark. An empty place has a serial of 0.
var markOf row.Field[mark]

// A shape is the layout of the events of one type.
type shape struct {
	row.Layout
	index, typ int
	fields     *row.Projection
	tested     *row.Projection // those that filters read
	plain      bool            // it has no text or list
}

func newShape(index, typ int, event *network.EventType, fields []int) *shape {
	s := &shape{index: index, typ: typ}
	row.AddField[mark](&s.Layout)
	s.fields = s.Project(event.Record, fields)
	s.plain = s.HasWordsOnly()
	return s
}

// A place is where an attempt keeps what one source has taken.
type place struct {
	shape  *shape
	listed bool                // it repeats, or is in a group that does
	offset int                 // of its event
	own    row.Field[row.List] // or of the events of its repetition
	span   row.Field[span]     // which these follow, if attempts can take them together
}

// A chainPlace is where an attempt that is walked keeps what it knows of one chain.
type chainPlace struct {
	cursor     row.Field[progress]
	starts     []row.Field[uint32] // of a round, by source
	lastSource row.Field[uint8]    // of any other chain: that of its last event, plus one
	lastEvent  int                 // and the offset of a copy of it
}

// progress is how far an attempt has come, in the whole sequence or in another chain.
type progress struct {
	state      stateNumber
	source     uint8  // that took its last event; if it is walked, the first of its run
	isAttached bool   // a run takes that source's events for it
	count      uint32 // of the events taken at its step; an attached attempt stops counting
}

// progressOf is where an attempt's row has its progress.
var progressOf row.Field[progress]

type attemptLayout struct {
	size     int
	origin   int // where the mark of its first event is
	branches bool
	branch   row.Field[int64]

	times     row.Field[times]
	totals    row.Field[uint32]    // the number of its running totals, or 0
	allowance row.Field[allowance] // of an attached attempt, under a limit
}

func (p *Pattern) layOutAttempts() {
	var l row.Layout
	row.AddField[progress](&l)
	p.branches = p.branching != 0
	if p.branches {
		p.branch = row.AddField[int64](&l)
	}
	p.origin = l.Size()
	if first := p.steps[0]; p.walked || first.many || first.sources.Rest() != 0 { // else the first place has it
		row.AddField[mark](&l)
	}
	for _, s := range p.places {
		if !s.listed {
			s.offset = l.Nest(&s.shape.Layout)
			continue
		}
		s.own = row.AddField[row.List](&l)
		if s.together != nil {
			s.span = row.AddField[span](&l)
		}
	}
	if p.walked {
		p.layOutChains(&l)
	}
	p.size = l.Size()
}

func (p *Pattern) layOutChains(l *row.Layout) {
	p.times = row.AddField[times](l)
	if p.followed > 0 {
		p.totals = row.AddField[uint32](l)
	}
	if p.hasLimits() {
		p.allowance = row.AddField[allowance](l)
	}
	for _, c := range p.chains {
		if c != p.whole { // whose cursor is the attempt's progress
			c.cursor = row.AddField[progress](l)
		}
		if !c.isRound() {
			c.lastSource, c.lastEvent = row.AddField[uint8](l), l.Nest(&p.largestShape().Layout)
			continue
		}
		c.starts = make([]row.Field[uint32], len(p.sources))
		for set := c.holds; set != 0; set = set.Rest() {
			c.starts[set.First()] = row.AddField[uint32](l)
		}
	}
}

func (p *Pattern) largestShape() *shape {
	return slices.MaxFunc(p.shapes, func(a, b *shape) int { return a.Size() - b.Size() })
}

type sessionLayout struct {
	// attempts are oldest first. A list with a count but no block stands for the index of that number.
	attempts row.Field[row.List]
	previous row.Field[int64]   // with `next`: the serial of the last event of the types that the sequence names
	capped   row.Field[capping] // with a cap
	copies   row.Field[int64]   // that count towards MaxCopies
}

// capping says that reaching the cap has been reported, and is not reported again for a while.
type capping struct {
	reported   bool
	quietUntil int64
}

func (p *Pattern) layOutSession(l *row.Layout) {
	p.attempts = row.AddField[row.List](l)
	if p.adjacent != 0 {
		p.previous = row.AddField[int64](l)
	}
	if p.cap > 0 {
		p.capped = row.AddField[capping](l)
	}
	if p.countsCopies() {
		p.copies = row.AddField[int64](l)
	}
}
