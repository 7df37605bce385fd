package order

import (
	"slices"

	"cep/runtime/internal/engine"
)

// A Backlog is the stream of the events that waited in a state file, which are all added first. It sorts them again,
// since an edit of the program may have changed the order of their channels or their `@order`.
type Backlog struct {
	router *engine.Router
	chunk  engine.Buffer // those that were added last
	added  uint64
	held   buffer
}

// NewBacklog returns an empty backlog. What it holds beyond that many bytes of memory goes to the spill.
func NewBacklog(p *engine.Program, memory int64, spill Spill) *Backlog {
	return &Backlog{router: p.NewRouter(), held: buffer{limit: memory, spill: spill, out: new(engine.Buffer)}}
}

// Add routes and copies an event.
func (b *Backlog) Add(e engine.Event) error {
	// This is ahead of every row of a file, whose ledger counts its chunks from 1.
	e.Pos = engine.Position{Channel: e.Pos.Channel, Order: e.Pos.Order, Entry: b.added}
	b.added++
	b.router.Match(&e)
	b.chunk.Add(&e)
	if b.chunk.Since(0).Bytes() >= batchBytes {
		return b.holdChunk()
	}
	return nil
}

func (b *Backlog) holdChunk() error {
	defer b.chunk.Reset()
	return b.held.add(slices.Collect(engine.Batch{}.With(b.chunk.Since(0)).All()))
}

// Next implements Stream.
func (b *Backlog) Next() (Batch, error) {
	if err := b.holdChunk(); err != nil {
		return Batch{}, err
	}
	return b.held.release(End, End)
}

// Release implements Stream.
func (b *Backlog) Release() { b.held.out.Reset() }
