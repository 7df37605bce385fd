package slot

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// An inbox has the pieces of derived events and of tables that slots have sent to this one, until their tick is over.
type inbox struct {
	blobs  blobStore
	pieces map[record.Mark][]blob
}

// add keeps a piece, unless it is a repeat.
func (in *inbox) add(d *record.Derived) (err error) {
	if _, known := in.pieces[d.Mark]; !known {
		in.pieces[d.Mark], err = in.blobs.putStream(d.Piece)
	}
	return err
}

// marks returns those of the inbox, with the pieces of each stream together and in order.
func (in *inbox) marks() []record.Mark {
	return slices.SortedFunc(maps.Keys(in.pieces), func(a, b record.Mark) int {
		return cmp.Or(cmp.Compare(a.Tick, b.Tick), cmp.Compare(a.Stage, b.Stage), a.Sender.Compare(b.Sender), cmp.Compare(a.Number, b.Number))
	})
}

func (in *inbox) appendPiece(dst []byte, mark record.Mark) ([]byte, error) {
	return in.blobs.join(dst, in.pieces[mark]...)
}

// dropThrough drops the pieces of a tick and of those before.
func (in *inbox) dropThrough(tick uint64) error {
	for mark, pieces := range in.pieces {
		if mark.Tick > tick {
			continue
		}
		delete(in.pieces, mark)
		if err := in.blobs.free(pieces...); err != nil {
			return err
		}
	}
	return nil
}

func (in *inbox) clear() error {
	clear(in.pieces)
	return in.blobs.clear()
}

// arrivals merges the streams that a tick's earlier stages have sent, each of which is in order.
type arrivals struct {
	blobs   *blobStore
	program *engine.Program
	streams []*inflow // those that have events left, in the order of their next
}

type inflow struct {
	next   engine.Derived
	unread []byte
	pieces []blob
}

func (in *inbox) arrivals(tick uint64, stage int, program *engine.Program) (arrivals, error) {
	a := arrivals{blobs: &in.blobs, program: program}
	if stage == 0 {
		return a, nil
	}
	var streams []*inflow
	for _, mark := range in.marks() {
		if mark.Tick != tick || mark.Stage >= stage {
			continue
		}
		if mark.Number == 0 || streams == nil {
			streams = append(streams, new(inflow))
		}
		last := streams[len(streams)-1]
		last.pieces = append(last.pieces, in.pieces[mark]...)
	}
	for _, f := range streams {
		a.streams = slices.Insert(a.streams, 0, f)
		if err := a.skip(); err != nil {
			return a, err
		}
	}
	return a, nil
}

// peek returns the next event, or nil. It is good until the next skip.
func (a *arrivals) peek() *engine.Derived {
	if len(a.streams) == 0 {
		return nil
	}
	return &a.streams[0].next
}

// skip moves the first stream on by one event, and back to its place among the others.
func (a *arrivals) skip() error {
	f, others := a.streams[0], a.streams[1:]
	if len(f.unread)+len(f.pieces) == 0 {
		a.streams = others
		return nil
	}
	if err := a.read(f); err != nil {
		return err
	}
	n := sort.Search(len(others), func(i int) bool { return others[i].next.Stamp.Compare(f.next.Stamp) > 0 })
	copy(a.streams, others[:n])
	a.streams[n] = f
	return nil
}

// read reads a stream's next event, which may lie in any number of pieces.
func (a *arrivals) read(f *inflow) error {
	for {
		next, rest, err := record.NextDerived(f.unread, a.program)
		if err == nil || len(f.pieces) == 0 {
			f.next, f.unread = next, rest
			return err
		}
		// Doubling keeps a large event from being read again for each of its pieces.
		for enough := 2 * len(f.unread); len(f.unread) <= enough && len(f.pieces) > 0; f.pieces = f.pieces[1:] {
			if f.unread, err = a.blobs.join(f.unread, f.pieces[0]); err != nil {
				return err
			}
		}
	}
}
