package slot

import (
	"maps"
	"slices"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// A sender passes what one stage derives to the slots that read it.
type sender struct {
	slot    *Slot
	out     Sink
	mark    record.Mark
	streams map[record.SlotID]*stream
	owners  []record.SlotID
}

type stream struct {
	unsent []byte
	pieces int
}

func (x *sender) send(derived []engine.Derived) error {
	for i := range derived {
		x.owners = x.owners[:0]
		for _, hit := range derived[i].Event.Hits {
			x.owners = record.AppendOwners(x.owners, x.slot.rules.router.Address(&derived[i].Event, hit), x.slot.options.Slots)
		}
		for _, to := range x.owners {
			s := x.stream(to)
			s.unsent = record.AppendDerived(s.unsent, &derived[i])
			if err := x.cutFull(to, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *sender) stream(to record.SlotID) *stream {
	if x.streams == nil {
		x.streams = map[record.SlotID]*stream{}
	}
	if x.streams[to] == nil {
		x.streams[to] = new(stream)
	}
	return x.streams[to]
}

func (x *sender) flush() error {
	for _, to := range slices.SortedFunc(maps.Keys(x.streams), record.SlotID.Compare) {
		if err := x.cut(to, x.streams[to], len(x.streams[to].unsent)); err != nil {
			return err
		}
	}
	return nil
}

// cutFull sends the pieces of a stream that are full.
func (x *sender) cutFull(to record.SlotID, s *stream) error {
	for len(s.unsent) > record.FrameSize {
		if err := x.cut(to, s, record.FrameSize); err != nil {
			return err
		}
	}
	return nil
}

// cut sends the first bytes of a stream. What a slot derives for itself does not cross the broker.
func (x *sender) cut(to record.SlotID, s *stream, size int) error {
	d := record.Derived{Mark: x.mark, Piece: s.unsent[:size:size]}
	d.Mark.Number, s.pieces, s.unsent = s.pieces, s.pieces+1, s.unsent[size:]
	if to == x.mark.Sender {
		d.Piece = slices.Clone(d.Piece) // or it would pin the rest of the stream
		return x.slot.receive(&d)
	}
	return x.out.Derive(to, record.Encode(&d))
}

// receive keeps a piece unless its tick is over. One may come before its tick does.
func (s *Slot) receive(d *record.Derived) error {
	if s.tick == nil || d.Mark.Tick > s.tick.Number || d.Mark.Tick == s.tick.Number && s.round != nil {
		return s.inbox.add(d)
	}
	return nil
}
