package row

import "unsafe"

// Int returns the int in a column of that type, at less cost than [Heap.Get]. It reports false if the cell holds
// a box, or nothing. Then Get can tell.
func (c *Column) Int(r Row) (int64, bool) {
	bits := *(*int64)(unsafe.Add(r.p, c.offset))
	return bits, bits>>32 != boxMark
}
