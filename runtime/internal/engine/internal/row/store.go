package row

import (
	"cep/internal/wire"
	"cep/lang/value"
)

// Write writes a row's values, in the order of its columns.
func (h *Heap) Write(out *wire.Writer, r Row, l *Layout) {
	for i := range l.Columns {
		c := &l.Columns[i]
		if ref := c.boxOf(r); ref != 0 && !c.wide { // it has the very bytes
			out.Buf = append(out.Buf, h.contents(ref)...)
		} else {
			out.Value(h.Get(r, c))
		}
	}
}

// Read fills every cell of a row that holds nothing, even if the record turns out to be damaged.
func (h *Heap) Read(in *wire.Reader, r Row, l *Layout) {
	for i := range l.Columns {
		c := &l.Columns[i]
		h.Put(r, c, in.Typed(c.Type))
	}
}

// NthValue returns one of some values whose bytes follow each other, from 0. It is missing if there are too few.
func NthValue(data []byte, nth int) (v value.Value) {
	for range nth + 1 {
		var err error
		if v, data, err = value.Decode(data); err != nil {
			return value.Value{}
		}
	}
	return v
}
