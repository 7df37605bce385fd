package window

import (
	"math/bits"

	"cep/runtime/internal/engine/internal/arena"
	"cep/runtime/internal/engine/internal/prefetch"
	"cep/runtime/internal/engine/internal/row"
)

// A Window is the state of one window for one key. It holds no pointers, and leaves what is the same for all keys
// to its Part. The zero Window is empty.
//
// Rows are numbered as they come, modulo 2^32, and the low bits of a row's number are its place in the block.
type Window struct {
	block   arena.Ref // room for a power of two of rows, or none
	mask    uint32    // that number of rows, less one
	first   uint32    // the number of the oldest row
	count   uint32
	unsaved uint32 // how many of the newest rows are in no checkpoint
	summary uint32 // its number among the Part's, or 0
}

// leastRing is the room, in rows, that is not worth giving back.
const leastRing = 4

// timeField starts every row.
var timeField row.Field[int64]

// IsEmpty reports whether the window has no events.
func (w *Window) IsEmpty() bool { return w.count == 0 }

// A ring is where a window's rows lie, for a loop to look up once. It is good until they move.
type ring struct {
	block       row.Row
	stride      int
	first, mask uint32
}

func (p *Part) ringOf(w *Window) ring { return ring{p.heap.Row(w.block), p.stride, w.first, w.mask} }

// at returns a row, counted from the oldest.
func (r ring) at(i int) row.Row { return r.block.Plus(int((r.first+uint32(i))&r.mask) * r.stride) }

// row returns one row, counted from the oldest.
func (p *Part) row(w *Window, i int) row.Row {
	return p.heap.Row(w.block).Plus(int((w.first+uint32(i))&w.mask) * p.stride)
}

// appendRow returns a new row with that time. The caller fills all its cells.
func (p *Part) appendRow(w *Window, time int64) row.Row {
	if w.block == 0 {
		w.block, w.mask = p.heap.Alloc(p.firstRoom*p.stride), uint32(p.firstRoom-1)
	} else if w.count > w.mask {
		p.resize(w, 2*w.count)
	}
	r := p.row(w, int(w.count))
	*timeField.In(r) = time
	w.count++
	w.unsaved++
	return r
}

// drop lets out the oldest n rows.
func (p *Part) drop(w *Window, n uint32) {
	// A summary never shrinks, so it goes when the ring does. The next reading makes one that fits.
	shrinks := w.isRoomyFor(w.count - n)
	if shrinks {
		p.dropSummary(w)
	}
	rows := p.ringOf(w)
	for i := range int(n) {
		if w.summary != 0 {
			p.summaryOf(w).removeOldest(p, w)
		}
		p.heap.Release(rows.at(i), p.layout)
		w.first++
	}
	w.count -= n
	w.unsaved = min(w.unsaved, w.count)
	if shrinks {
		p.shrink(w)
	}
}

// isRoomyFor reports whether the ring should shrink if it held that many rows.
func (w *Window) isRoomyFor(rows uint32) bool { return w.mask >= leastRing && rows <= w.mask/4 }

func (p *Part) shrink(w *Window) { p.resize(w, max(leastRing, uint32(2)<<bits.Len32(w.count))) }

func (p *Part) keepNewest(w *Window, rows uint64) {
	if uint64(w.count) > rows {
		p.drop(w, w.count-uint32(rows))
	}
}

// resize moves the rows to a block with other room, in pieces that wrap around in neither.
func (p *Part) resize(w *Window, room uint32) {
	old := *w
	w.block, w.mask = p.heap.Alloc(int(room)*p.stride), room-1
	for i := 0; i < int(w.count); {
		rows := min(old.unbroken(i), w.unbroken(i))
		copy(p.row(w, i).Bytes(rows*p.stride), p.row(&old, i).Bytes(rows*p.stride))
		i += rows
	}
	p.heap.Free(old.block)
}

// unbroken returns how many rows lie side by side from one on, before they end or the ring wraps around.
func (w *Window) unbroken(i int) int {
	return min(int(w.count)-i, int(w.mask-(w.first+uint32(i))&w.mask)+1)
}

// Clear lets out every event, and frees all the window's memory.
func (p *Part) Clear(w *Window) {
	p.dropSummary(w)
	for i := range int(w.count) {
		p.heap.Release(p.row(w, i), p.layout)
	}
	p.heap.Free(w.block)
	*w = Window{}
}

// Prefetch fetches the rows that the next event will need: all of a small window, and the ends of a large one.
func (p *Part) Prefetch(w *Window) {
	const fewBytes = 512
	if bytes := int(w.mask+1) * p.stride; bytes <= fewBytes || w.block == 0 {
		p.heap.Prefetch(w.block, bytes)
		return
	}
	prefetch.Slice(p.row(w, 0).Bytes(p.stride))
	prefetch.Slice(p.row(w, int(w.count)).Bytes(p.stride))
}
