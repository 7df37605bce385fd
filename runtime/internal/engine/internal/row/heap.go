package row

import (
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/arena"
)

// A Pool is the memory of one shard. The zero Pool is empty.
type Pool struct {
	arena.Arena
	// Total is the bytes that all its heaps use.
	Total int64

	encoded []byte
	// The small lists and records that were read last. A loop may read the same one for each of its items.
	decoded [16]struct {
		box   arena.Ref
		value value.Value
	}
}

// A Heap is one user's part of a pool: its blocks and boxes, and the count of their bytes.
type Heap struct {
	*Pool
	used  int64
	boxes int // many heaps never have one, and need not look for them

	large map[arena.Ref]value.Value // the values of the large boxes that have been read
}

// NewHeap returns a heap that has nothing yet.
func (p *Pool) NewHeap() *Heap { return &Heap{Pool: p} }

// Used returns the bytes of the heap's blocks, and of what has been charged to it.
func (h *Heap) Used() int64 { return h.used }

// Charge counts memory that belongs with the blocks, but is kept elsewhere. Negative bytes take it off again.
func (h *Heap) Charge(bytes int) {
	h.used += int64(bytes)
	h.Total += int64(bytes)
}

// Alloc returns a block of at least that many bytes, which is more than none. They are not cleared.
func (h *Heap) Alloc(size int) arena.Ref {
	block, size := h.Arena.Alloc(size)
	h.Charge(size)
	return block
}

// Free takes a block back, if there is one.
func (h *Heap) Free(block arena.Ref) {
	if block != 0 {
		h.Charge(-h.Arena.Free(block))
	}
}

// Row returns the row at the start of a block.
func (h *Heap) Row(block arena.Ref) Row { return Row{h.At(block)} }

// A List is rows of one size, side by side in a block. The zero List is empty.
type List struct {
	Block arena.Ref
	Count uint32
}

// Nth returns a row of a list.
func (h *Heap) Nth(l List, i, size int) Row { return h.Row(l.Block).Plus(i * size) }

// Append adds a row that holds nothing yet. The others may move.
func (h *Heap) Append(l *List, size int) Row {
	count := int(l.Count)
	if l.Block == 0 {
		l.Block = h.Alloc(size)
	} else if h.Size(l.Block) < (count+1)*size {
		h.move(l, 0, count*size, 2*count*size)
	}
	l.Count++
	return h.Nth(*l, count, size)
}

// Keep cuts a list down to some of its rows, which may move. The others must hold nothing.
func (h *Heap) Keep(l *List, from, to, size int) {
	switch bytes := (to - from) * size; {
	case bytes == 0:
		h.Free(l.Block)
		l.Block = 0
	case from > 0 || bytes <= h.Size(l.Block)/4:
		h.move(l, from*size, bytes, 2*bytes)
	}
	l.Count = uint32(to - from)
}

// move puts some bytes of a list into a new block.
func (h *Heap) move(l *List, offset, bytes, room int) {
	block := h.Alloc(room)
	copy(h.Row(block).Bytes(bytes), h.Row(l.Block).Plus(offset).Bytes(bytes))
	h.Free(l.Block)
	l.Block = block
}
