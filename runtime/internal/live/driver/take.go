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
	// roundPieces is how many pieces are decoded before the engine runs. Where the clock stands can make an event late,
	// so it does not depend on the threads, and is part of what a stored entry means.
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

func (d *Driver) take(e *Entry) ([]Receipt, error) {
	receipts := make([]Receipt, len(e.Pieces))
	for from := 0; from < len(e.Pieces); from += roundPieces {
		if err := d.hold.Keep(); err != nil { // the chunks are about to be used again
			return nil, err
		}
		round := make([]arrival, min(roundPieces, len(e.Pieces)-from))
		for i := range round {
			if i == len(d.chunks) {
				d.chunks = append(d.chunks, &decode.Chunk{Events: d.Program.NewBuffer(d.options.Pool.Size())})
			}
			round[i] = arrival{Piece: &e.Pieces[from+i], Receipt: &receipts[from+i], at: e.At + int64(from+i), chunk: d.chunks[i]}
			d.place(&round[i])
		}
		d.decodeAll(round)
		for i := range round {
			if err := d.admit(&round[i]); err != nil {
				return nil, err
			}
		}
		if err := d.runTo(d.inputs.Firm(round[len(round)-1].at)); err != nil {
			return nil, err
		}
	}
	return receipts, nil
}

// place finds the part that a piece belongs to.
func (d *Driver) place(a *arrival) {
	d.pieces++
	a.Number, a.Last = d.pieces, order.Mark{Time: order.Start}
	if a.source = d.find(a.Source); a.source == nil || !a.source.isOpen {
		a.Err = fmt.Errorf("the program reads no channel %q", a.Source.Channel)
		return
	}
	a.input, a.Err = d.part(a.source, a.Part, a.at)
}

func (d *Driver) decodeAll(round []arrival) {
	var next atomic.Int32
	work := func(thread int) {
		for i := int(next.Add(1)) - 1; i < len(round); i = int(next.Add(1)) - 1 {
			if a := &round[i]; a.input != nil {
				at := engine.Position{Channel: a.source.Channel, Part: a.input.Number, Ledger: a.Number}
				d.decoder(thread, int(at.Channel)).Decode(a.chunk, a.Piece.Rows, at, a.at, d.settings.MaxAhead)
			}
		}
	}
	size := 0
	for i := range round {
		size += len(round[i].Piece.Rows)
	}
	if len(round) > 1 && size >= minParallel {
		d.options.Pool.Share(work)
	} else {
		work(0)
	}
}

func (d *Driver) decoder(thread, channel int) *decode.Decoder {
	if d.decoders[thread][channel] == nil {
		d.decoders[thread][channel] = decode.New(d.Program, d.schemas[channel])
	}
	return d.decoders[thread][channel]
}

// admit holds a piece's events that are on time, and takes in what it says of its part.
func (d *Driver) admit(a *arrival) (err error) {
	in, c := a.input, a.chunk
	if in == nil {
		return nil
	}
	in.name, in.place, in.backlog = cmp.Or(a.Piece.Name, in.name), cmp.Or(a.Place, in.place), a.Backlog
	a.Receipt.Name, a.Receipt.Rows, a.Problems = in.name, c.Rows, c.Problems
	d.count(c)
	heard := c.Events.Len() > 0
	if !c.HasClock && c.Disorder <= a.source.Lateness && !d.isLate(a, c.First) {
		d.noteTimes(a, c.First, c.Last, c.Disorder)
		err = d.hold.Add(c.Events.Since(0), c.Sorted)
	} else if heard {
		heard, err = d.admitEach(a)
		slices.SortStableFunc(a.Problems, func(p, q decode.Problem) int { return cmp.Compare(p.Pos.Index, q.Pos.Index) })
	}
	if d.inputs.Note(&in.Input, a.State, heard, a.at); a.State == live.Gone {
		d.removePart(a.source, a.Part)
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
	}
}

// noteTimes takes in the times of some events that are on time, and how far any is behind another.
func (d *Driver) noteTimes(a *arrival, first, last, disorder int64) {
	if in := a.input; first <= last {
		a.source.disorder.Note(max(disorder, order.Add(in.Newest, -first)), a.at)
		in.Newest = max(in.Newest, min(last, a.at))
		d.first, d.last = min(d.first, first), max(d.last, last)
		a.Last = order.Mark{Time: max(a.Last.Time, last), Turn: order.TurnOf(a.source.Channel, in.Number)}
	}
}

// admitEach is for a piece in which a row may be late. It reports whether any was not.
func (d *Driver) admitEach(a *arrival) (heard bool, err error) {
	rows := a.chunk.Events.Since(0)
	for i := 0; i < rows.Len() && err == nil; i++ {
		switch e := rows.At(i); {
		case e.Type() == order.Clock:
			a.input.Marked, heard = max(a.input.Marked, order.Add(e.Time(), 1)), true
			a.Last = order.Mark{Time: max(a.Last.Time, min(e.Time(), a.at)), Turn: order.AllTurns}
		case d.isLate(a, e.Time()):
			err = d.takeLate(a, e)
		default:
			d.noteTimes(a, e.Time(), e.Time(), 0)
			d.spare.AddPacked(e)
			heard = true
		}
	}
	return heard, cmp.Or(err, d.holdSpare())
}

// holdSpare moves the events that have been put aside to the hold.
func (d *Driver) holdSpare() error {
	defer d.spare.Reset()
	return d.hold.Add(d.spare.Since(0), false)
}
