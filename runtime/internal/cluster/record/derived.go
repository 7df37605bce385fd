package record

import (
	"cep/internal/wire"
	"cep/runtime/internal/engine"
)

// Derived carries events that one slot derived in one stage for another slot.
// They are one stream of bytes, cut into pieces with no regard for where an event ends, so none is too large.
type Derived struct {
	Mark  Mark
	Piece []byte
}

// A Mark names a piece. A slot that replays its log makes the same pieces with the same marks.
type Mark struct {
	Sender SlotID
	Tick   uint64
	Stage  int
	Number int
}

// TablesStage marks pieces that hold no events, but live tables for a version that may start with the mark's tick.
// Their stream is records of the engine's checkpoint, each after its length.
const TablesStage = 1 << 30

func (*Derived) kind() kind { return kindDerived }

func (d *Derived) write(w *wire.Writer) {
	d.Mark.Sender.write(w)
	w.Uint(d.Mark.Tick)
	w.Len(d.Mark.Stage)
	w.Len(d.Mark.Number)
	w.Bytes(d.Piece)
}

func (d *Derived) read(r *wire.Reader) {
	d.Mark.Sender.read(r)
	d.Mark.Tick, d.Mark.Stage, d.Mark.Number, d.Piece = r.Uint(), readNumber(r), readNumber(r), r.Bytes()
}

// AppendDerived appends an event to a stream: its time, its stamp's path, its type and its fields.
func AppendDerived(stream []byte, d *engine.Derived) []byte {
	w := wire.Writer{Buf: stream}
	w.Int(d.Stamp.Time)
	w.Text(d.Stamp.Path)
	w.Len(d.Event.Type)
	w.Values(d.Event.Fields)
	return w.Buf
}

// NextDerived reads the first event of a stream, and fails if it is not whole. It borrows the stream, and is not yet routed.
func NextDerived(stream []byte, p *engine.Program) (d engine.Derived, rest []byte, err error) {
	r := wire.NewReader(stream)
	d.Stamp = engine.Stamp{Time: r.Int(), Path: r.Text()}
	d.Event = engine.Event{Time: d.Stamp.Time, Type: r.Index(len(p.Net.Types)), Fields: r.Values()}
	if r.Err() != nil || len(d.Event.Fields) != len(p.Net.Types[d.Event.Type].Fields) {
		return d, nil, wire.ErrDamaged
	}
	for i, field := range p.Net.Types[d.Event.Type].Record.Fields {
		if !field.Type.Fits(d.Event.Fields[i]) {
			return d, nil, wire.ErrDamaged
		}
	}
	return d, r.Rest(), nil
}
