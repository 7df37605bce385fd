package row

import (
	"bytes"
	"math"
	"unsafe"

	"github.com/quagmt/udecimal"

	"cep/lang/value"
	"cep/runtime/internal/engine/internal/arena"
)

// boxMark is the upper half of a narrow cell that holds a box. No float has it, and an int or a time that does is boxed.
const boxMark = 0x7ff8_0001

type wideCell struct {
	first uint64 // the start of a text, the digits of a decimal, or a box
	_     [7]byte
	tag   uint8 // the length of a text, the scale of a decimal, or boxTag
}

const (
	maxInline = 15
	boxTag    = 0xff
)

type box struct{ holders, length uint32 }

// Put fills a cell that holds nothing yet with a copy of a value.
func (h *Heap) Put(r Row, c *Column, v value.Value) {
	switch cell := unsafe.Add(r.p, c.offset); {
	case c.putWord(r, v):
	case c.wide:
		h.putWide((*wideCell)(cell), v)
	default:
		*(*uint64)(cell) = boxMark<<32 | uint64(h.newBox(v))
	}
}

// putWord is Put for a value that a narrow cell holds as it is, and reports false for any other.
func (c *Column) putWord(r Row, v value.Value) bool {
	if !c.word || v.IsMissing() || v.Int()>>32 == boxMark {
		return false
	}
	*(*int64)(unsafe.Add(r.p, c.offset)) = v.Int()
	return true
}

func (h *Heap) putWide(cell *wideCell, v value.Value) {
	switch v.Kind() {
	case value.String, value.JSON:
		if text := v.Str(); len(text) <= maxInline {
			cell.tag = uint8(copy(unsafe.Slice((*byte)(unsafe.Pointer(cell)), maxInline), text))
			return
		}
	case value.Decimal:
		if negative, high, low, scale, ok := v.Decimal().ToHiLo(); ok && high == 0 && low <= math.MaxInt64 {
			if negative {
				low = -low
			}
			cell.first, cell.tag = low, scale
			return
		}
	}
	cell.first, cell.tag = uint64(h.newBox(v)), boxTag
}

func (h *Heap) newBox(v value.Value) arena.Ref {
	var contents string
	switch v.Kind() {
	case value.Missing:
		return 0
	case value.String, value.JSON:
		contents = v.Str()
	default:
		h.encoded = value.Append(h.encoded[:0], v)
		contents = value.Borrow(h.encoded).Str()
	}
	ref := h.Alloc(int(unsafe.Sizeof(box{})) + len(contents))
	*(*box)(h.At(ref)) = box{holders: 1, length: uint32(len(contents))}
	copy(h.contents(ref), contents)
	h.boxes++
	return ref
}

func (h *Heap) contents(ref arena.Ref) []byte {
	b := (*box)(h.At(ref))
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(b), unsafe.Sizeof(*b))), b.length)
}

// Get returns a cell's value. A string or a json borrows the row, and is good until that changes or moves.
func (h *Heap) Get(r Row, c *Column) value.Value {
	cell := unsafe.Add(r.p, c.offset)
	if c.wide {
		return h.getWide((*wideCell)(cell), c.kind)
	}
	switch bits := *(*uint64)(cell); {
	case bits>>32 == boxMark:
		return h.open(arena.Ref(bits), c.kind)
	case c.kind == value.Int:
		return value.OfInt(int64(bits))
	case c.kind == value.Float:
		return value.OfFloat(math.Float64frombits(bits))
	case c.kind == value.Time:
		return value.OfTime(int64(bits))
	case c.kind == value.Duration:
		return value.OfDuration(int64(bits))
	default:
		return value.OfBool(bits != 0)
	}
}

// GetLasting is Get, but also reports whether the value outlasts the row. All do but short texts, which are cheap to copy.
func (h *Heap) GetLasting(r Row, c *Column) (v value.Value, lasts bool) {
	v = h.Get(r, c)
	switch {
	case c.kind != value.String && c.kind != value.JSON:
		return v, true
	case len(v.Str()) >= longText:
		return h.openLarge(c.boxOf(r), c.kind), true
	}
	return v, false
}

// longText is the length from which a second copy of a text costs less than making one at each read.
const longText = 8 * largeBox

func (h *Heap) getWide(cell *wideCell, kind value.Kind) value.Value {
	switch {
	case cell.tag == boxTag:
		return h.open(arena.Ref(cell.first), kind)
	case kind == value.Decimal:
		return value.OfDecimal(udecimal.MustFromInt64(int64(cell.first), cell.tag))
	}
	return textOf(unsafe.Slice((*byte)(unsafe.Pointer(cell)), cell.tag), kind)
}

func textOf(text []byte, kind value.Kind) value.Value {
	if kind == value.JSON {
		return value.OfJSON(value.Borrow(text).Str())
	}
	return value.Borrow(text)
}

func (h *Heap) open(ref arena.Ref, kind value.Kind) value.Value {
	if ref == 0 {
		return value.Value{}
	}
	if kind == value.String || kind == value.JSON {
		return textOf(h.contents(ref), kind)
	}
	if len(h.contents(ref)) >= largeBox {
		return h.openLarge(ref, kind)
	}
	recent := &h.decoded[decodedPlace(ref)]
	if recent.box != ref {
		recent.box, recent.value = ref, h.decode(ref, kind)
	}
	return recent.value
}

func (h *Heap) decode(ref arena.Ref, kind value.Kind) value.Value {
	contents := bytes.Clone(h.contents(ref))
	if kind == value.String || kind == value.JSON {
		return textOf(contents, kind)
	}
	v, _, _ := value.Decode(contents) // newBox wrote it
	return v
}

// largeBox is the length from which a box is decoded only once, so that a lookup in a large map does not pay for all of it.
const largeBox = 512

func (h *Heap) openLarge(ref arena.Ref, kind value.Kind) value.Value {
	v, known := h.large[ref]
	if !known {
		if h.large == nil {
			h.large = make(map[arena.Ref]value.Value)
		}
		v = h.decode(ref, kind)
		h.large[ref] = v
		h.Charge(v.Size())
	}
	return v
}

// decodedPlace scatters boxes, whose refs differ by multiples of their size, over the 16 places.
func decodedPlace(ref arena.Ref) uint32 { return uint32(ref) * 0x9e37_79b1 >> 28 }

// boxOf returns the box that a cell holds, if any.
func (c *Column) boxOf(r Row) arena.Ref {
	cell := unsafe.Add(r.p, c.offset)
	first := *(*uint64)(cell)
	if c.wide && (*wideCell)(cell).tag == boxTag || !c.wide && first>>32 == boxMark {
		return arena.Ref(first)
	}
	return 0
}

// Release lets go of the boxes of a row whose cells are all filled. They then hold nothing.
func (h *Heap) Release(r Row, l *Layout) {
	if h.boxes > 0 {
		h.releaseBoxes(r, l)
	}
}

func (h *Heap) releaseBoxes(r Row, l *Layout) {
	for i := range l.Columns {
		if ref := l.Columns[i].boxOf(r); ref != 0 {
			h.releaseBox(ref)
		}
	}
}

// Replace gives a cell that is filled another value, which may borrow the one that it replaces.
func (h *Heap) Replace(r Row, c *Column, v value.Value) {
	old := c.boxOf(r)
	h.Put(r, c, v)
	if old != 0 {
		h.releaseBox(old)
	}
}

func (h *Heap) releaseBox(ref arena.Ref) {
	b := (*box)(h.At(ref))
	b.holders--
	if b.holders > 0 {
		return
	}
	if recent := &h.decoded[decodedPlace(ref)]; recent.box == ref {
		recent.box, recent.value = 0, value.Value{}
	}
	if b.length >= largeBox {
		if v, known := h.large[ref]; known {
			h.Charge(-v.Size())
			delete(h.large, ref)
		}
	}
	h.boxes--
	h.Free(ref)
}

// Copy fills a row that holds nothing with all that another holds. To move a row, copy its bytes instead.
func (h *Heap) Copy(to, from Row, l *Layout) {
	copy(to.Bytes(l.size), from.Bytes(l.size))
	for i := 0; h.boxes > 0 && i < len(l.Columns); i++ {
		if ref := l.Columns[i].boxOf(from); ref != 0 {
			(*box)(h.At(ref)).holders++
		}
	}
}

// HasBoxes reports whether releasing a row could free anything.
func (l *Layout) HasBoxes(r Row) bool {
	for i := range l.Columns {
		if l.Columns[i].boxOf(r) != 0 {
			return true
		}
	}
	return false
}

// Int returns the int in a column of that type, at less cost than [Heap.Get]. It reports false if the cell holds
// a box, or nothing. Then Get can tell.
func (c *Column) Int(r Row) (int64, bool) {
	bits := *(*int64)(unsafe.Add(r.p, c.offset))
	return bits, bits>>32 != boxMark
}
