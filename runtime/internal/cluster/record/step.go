package record

import (
	"slices"

	"cep/internal/wire"
)

// A Step has every slot run one stage of a tick. It is stored as part of the clock's state, which all nodes follow.
type Step struct {
	Number  uint64 // from 1, and on through all ticks
	Stage   int
	Awaited bool        // no other step follows until every slot has given notice of this one
	Logs    Logs        // a slot first reads its log to exactly here
	Frames  []Addressed // and then those of these that are its own. Only the step's first commit has them
	Tick    Tick        // with number 0, none has been made and none of it is stored
	// Limit is how far silence would let the clock go, and asks the slots what is due. It is LongAgo if no input is idle.
	Limit int64
}

func (s *Step) write(w *wire.Writer) {
	w.Uint(s.Number)
	w.Len(s.Stage)
	w.Bool(s.Awaited)
	writeList(w, s.Logs)
	writeList(w, s.Frames)
	w.Int(s.Limit)
	w.Bool(s.Tick.Number > 0)
	if s.Tick.Number > 0 {
		s.Tick.write(w)
	}
}

func (s *Step) read(r *wire.Reader) {
	s.Number, s.Stage, s.Awaited, s.Logs = r.Uint(), readNumber(r), r.Bool(), readList[LogEnd](r)
	s.Frames, s.Limit = readList[Addressed](r), r.Int()
	s.Tick.readIfMade(r, s.Tick.read)
}

func (t *Tick) readIfMade(r *wire.Reader, read func(*wire.Reader)) {
	if r.Bool() {
		read(r)
		if t.Number == 0 {
			r.Fail()
		}
	}
}

// An Addressed is a record for a slot, as it would be in that slot's log.
type Addressed struct {
	To   SlotID
	Data []byte
}

func (a *Addressed) write(w *wire.Writer) { a.To.write(w); w.Bytes(a.Data) }
func (a *Addressed) read(r *wire.Reader)  { a.To.read(r); a.Data = r.Bytes() }

// Logs gives the last entry that is known to be stored in each of some slots' logs, in the order of the slots.
type Logs []LogEnd

// A LogEnd is an entry of a slot's log.
type LogEnd struct {
	Slot     SlotID
	Position Position
}

func (e *LogEnd) write(w *wire.Writer) { e.Slot.write(w); e.Position.write(w) }
func (e *LogEnd) read(r *wire.Reader)  { e.Slot.read(r); e.Position.read(r) }

func (l Logs) find(id SlotID) (int, bool) {
	return slices.BinarySearchFunc(l, id, func(e LogEnd, id SlotID) int { return e.Slot.Compare(id) })
}

// Of returns the end of a slot's log, or Origin.
func (l Logs) Of(id SlotID) Position {
	if i, found := l.find(id); found {
		return l[i].Position
	}
	return Origin
}

// Add takes in entries that are stored. No end goes back.
func (l *Logs) Add(ends ...LogEnd) {
	for _, e := range ends {
		if i, found := l.find(e.Slot); found {
			(*l)[i].Position = (*l)[i].Position.Max(e.Position)
		} else {
			*l = slices.Insert(*l, i, e)
		}
	}
}

// A Notice tells the clock how far a node's slots have come. It is sent once all that they derived is stored.
type Notice struct {
	Slots []Progress
	Logs  Logs // where that is
}

// Progress is how far a slot has come.
type Progress struct {
	Slot  SlotID
	Step  uint64 // the last that it has run
	Saved uint64 // the last that a stored checkpoint includes
	Due   int64  // its earliest held event or timer: it needs no tick until that is passed
	// Last is LongAgo unless the step has a Limit. Then Due is exact, and Last is the last thing that is due
	// up to a moment beyond both.
	Last int64
}

func (*Notice) kind() kind             { return kindNotice }
func (n *Notice) write(w *wire.Writer) { writeList(w, n.Slots); writeList(w, n.Logs) }
func (n *Notice) read(r *wire.Reader)  { *n = Notice{readList[Progress](r), readList[LogEnd](r)} }

func (p *Progress) write(w *wire.Writer) {
	p.Slot.write(w)
	w.Uint(p.Step)
	w.Uint(p.Saved)
	w.Int(p.Due)
	w.Int(p.Last)
}

func (p *Progress) read(r *wire.Reader) {
	p.Slot.read(r)
	p.Step, p.Saved, p.Due, p.Last = r.Uint(), r.Uint(), r.Int(), r.Int()
}
