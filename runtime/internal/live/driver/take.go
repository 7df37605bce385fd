package driver

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/decode"
)

const (
	// roundPieces is how many pieces are decoded before the engine runs. Where the clock stands decides when a passive
	// channel's row applies, so it does not depend on the threads, and is part of what a stored entry means.
	roundPieces = 16
	// minParallel is the least text that is worth waking other threads for.
	minParallel = 32 << 10
)

// A Receipt says what became of a piece.
type Receipt struct {
	Err    error  // why none of it was taken
	Number uint64 // among all pieces. It is the ledger of its events' positions
	Name   string // of its part
	Rows   int
	// Last is the place of its latest event, which has taken effect once the clock is past that.
	// Its time is order.Start if there is none.
	Last     order.Mark
	Problems []decode.Problem // by their rows
}

// An arrival is a piece on its way in.
type arrival struct {
	*Piece
	*Receipt
	at     int64
	source *source
	input  *input // nil if the piece is refused
	chunk  *decode.Chunk
}

// take holds the clock for every part that an entry has a piece of, until its last has been taken.
// So pieces take effect together, and whether an event is late does not depend on where a round or a piece ends.
func (d *Driver) take(e *Entry) ([]Receipt, error) {
	receipts, arrivals := make([]Receipt, len(e.Pieces)), make([]arrival, len(e.Pieces))
	for i := range arrivals {
		arrivals[i] = arrival{Piece: &e.Pieces[i], Receipt: &receipts[i], at: e.At + int64(i)}
		d.place(&arrivals[i])
	}
	for round := range slices.Chunk(arrivals, roundPieces) {
		if err := d.takeRound(round); err != nil {
			return nil, err
		}
	}
	for _, a := range arrivals {
		if a.input != nil && a.input.State == live.Gone {
			d.removePart(a.source, a.Part)
		}
	}
	return receipts, nil
}

// place finds the part that a piece belongs to.
func (d *Driver) place(a *arrival) {
	d.pieces++
	a.Number, a.Last = d.pieces, order.Mark{Time: order.Start}
	a.source = d.find(a.Source)
	if a.source == nil || !a.source.isOpen {
		a.Err = fmt.Errorf("the program reads no channel %q", a.Source.Channel)
		return
	}
	a.input, a.Err = d.part(a.source, a.Part, a.at)
	if a.Err == nil {
		a.input.Coming++
	}
}

func (a *arrival) position() engine.Position {
	return engine.Position{Channel: a.source.Channel, Part: a.input.Number, Ledger: a.Number}
}

func (d *Driver) takeRound(round []arrival) error {
	if err := d.hold.Keep(); err != nil { // the chunks are about to be used again
		return err
	}
	d.decodeAll(round)
	for i := range round {
		if err := d.admit(&round[i]); err != nil {
			return err
		}
	}
	if err := d.catchUp(&round[len(round)-1]); err != nil {
		return err
	}
	return d.handOver(round)
}

// handOver gives the receipts of a round to whoever wants them before the entry ends.
func (d *Driver) handOver(round []arrival) error {
	if d.options.Took == nil {
		return nil
	}
	for _, a := range round {
		if err := d.options.Took(a.Receipt); err != nil {
			return err
		}
		a.Problems = nil
	}
	return nil
}

// decodeAll begins the pieces in their order, since the year of a log's piece may follow from the one before.
func (d *Driver) decodeAll(round []arrival) {
	size := 0
	for i := range round {
		if i == len(d.chunks) {
			d.chunks = append(d.chunks, &decode.Chunk{Events: d.Program.NewBuffer(d.options.Pool.Size())})
		}
		round[i].chunk, size = d.chunks[i], size+round[i].Size()
	}
	var next atomic.Int32
	work := func(thread int) {
		for i := int(next.Add(1)) - 1; i < len(round); i = int(next.Add(1)) - 1 {
			if round[i].input != nil {
				d.decode(thread, &round[i])
			}
		}
	}
	if len(round) > 1 && size >= minParallel {
		d.options.Pool.Share(work)
	} else {
		work(0)
	}
}

func (d *Driver) decode(thread int, a *arrival) {
	channel := a.source.Channel
	if d.decoders[thread][channel] == nil {
		options := d.command.Decoding
		options.Salvages = d.options.Trace != nil
		d.decoders[thread][channel] = decode.New(d.Program, d.schemas[channel], options)
	}
	switch decoder := d.decoders[thread][channel]; {
	case a.Text == nil:
		decoder.DecodeRows(a.chunk, a.Piece.Rows, a.position(), a.at, d.settings.MaxAhead)
	case a.source.Recorded:
		decoder.Decode(a.chunk, a.Text, a.position(), order.End)
	default:
		a.Text.Arrival = a.at
		decoder.Decode(a.chunk, a.Text, a.position(), d.settings.MaxAhead)
	}
}

// admit holds a piece's events that are on time, and takes in what it says of its part.
func (d *Driver) admit(a *arrival) error {
	in, c := a.input, a.chunk
	if in == nil {
		return nil
	}
	in.name, in.place, in.backlog = cmp.Or(a.Piece.Name, in.name), cmp.Or(a.Place, in.place), a.Backlog
	receipt := a.Receipt
	receipt.Name, receipt.Rows, receipt.Problems = in.name, c.Rows, c.Problems
	d.count(c)
	heard, err := d.admitEvents(a)
	if a.Lost != "" {
		a.Problems = slices.Insert(a.Problems, 0, decode.Problem{Reason: decode.Lost, Cause: a.Lost})
	}
	if a.source.Passive { // nobody need wait for it, since it is ahead of whatever can still read it
		a.Last = order.Mark{Time: order.Start}
	}
	in.Coming--
	d.inputs.Note(&in.Input, a.State, heard, a.at)
	if a.State == live.Gone {
		in.place, in.Newest, in.Marked = "", order.Start, order.Start // a later piece of the entry may bring it back
	}
	d.command.Took(a.Piece, c)
	return err
}

// admitEvents reports whether any event or `$clock` row was on time.
func (d *Driver) admitEvents(a *arrival) (heard bool, err error) {
	switch c := a.chunk; {
	case !c.HasEvents() && !c.HasClock:
		return false, nil
	case a.source.Passive && a.source.Untimed:
		return true, d.admitAtOnce(a)
	case c.IsOrderly(a.source.Lateness) && !d.isLate(a, c.First):
		d.noteTimes(a, c.First, c.Last, c.Disorder)
		return true, d.hold.Add(c.Events.Since(0), c.Sorted)
	}
	heard, err = d.admitEach(a)
	slices.SortStableFunc(a.Problems, func(p, q decode.Problem) int { return cmp.Compare(p.Pos.Index, q.Pos.Index) })
	return heard, err
}

// admitAtOnce is for a table's rows whose only time is that of their arrival, which the clock may be far behind.
func (d *Driver) admitAtOnce(a *arrival) error {
	err, rows := d.catchUp(a), a.chunk.Events.Since(0)
	for i := 0; i < rows.Len() && err == nil; i++ {
		if e := rows.At(i); e.Type() != order.Clock {
			err = d.giveToTables(e)
		}
	}
	return err
}

func (d *Driver) count(c *decode.Chunk) {
	d.counts.Rows += int64(c.Rows)
	d.counts.Others += int64(c.Others)
	d.counts.Lenient += c.Lenient
	d.counts.Engine.Add(c.Counts)
	for _, p := range c.Problems {
		if p.Reason == decode.Fault {
			d.counts.Faults++
		} else {
			d.counts.Malformed++
		}
		if p.Reason == decode.Ahead {
			d.counts.Ahead++
		}
	}
}

// noteTimes takes in the times of some events that are on time, and how far any is behind another.
func (d *Driver) noteTimes(a *arrival, first, last, disorder int64) {
	in := a.input
	a.source.disorder.Note(max(disorder, order.Add(in.Newest, -first)), a.at)
	a.source.NoteLead(last, a.at)
	in.Newest = max(in.Newest, min(last, a.source.Bound(a.at)))
	d.first, d.last = min(d.first, first), max(d.last, last)
	a.reach(order.Mark{Time: last, Turn: order.TurnOf(a.source.Channel, in.Number)})
}

func (a *arrival) reach(mark order.Mark) {
	if a.Last.Before(mark) {
		a.Last = mark
	}
}

// admitEach is for a piece in which a row may be late. It reports whether any was not.
func (d *Driver) admitEach(a *arrival) (heard bool, err error) {
	rows := a.chunk.All(a.position(), &d.merged)
	for i := 0; i < rows.Len() && err == nil; i++ {
		switch e := rows.At(i); {
		case e.Type() == order.Clock:
			heard = d.takeClock(a, e) || heard
		case d.isLate(a, e.Time()):
			err = d.takeLate(a, e)
		default:
			d.noteTimes(a, e.Time(), e.Time(), 0)
			heard = true
			if e.HasFields() {
				d.spare.AddPacked(e)
			}
		}
	}
	return heard, cmp.Or(err, d.holdSpare())
}

// takeClock reports false for a `$clock` row that asks for nothing, since its time has passed.
func (d *Driver) takeClock(a *arrival, e engine.Packed) bool {
	time := e.Time()
	if time < a.input.Watermark(a.at) {
		return false
	}
	a.input.Marked = max(a.input.Marked, order.Add(time, 1))
	if !a.source.Passive {
		d.marked = max(d.marked, a.input.Marked)
	}
	if time < a.at {
		a.reach(order.Mark{Time: time, Turn: order.AllTurns})
	}
	if d.command.Relay != nil && !d.isBehindClock(a, time) {
		d.spare.AddPacked(e)
	}
	return true
}

// holdSpare moves the events that have been put aside to the hold.
func (d *Driver) holdSpare() error {
	defer d.spare.Reset()
	return d.hold.Add(d.spare.Since(0), false)
}
