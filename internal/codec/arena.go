package codec

import (
	"unsafe"

	"cep/lang/value"
)

// An arena hands out room for what rows need beyond their own text.
// When it grows, what it has handed out stays where it is.
type arena struct {
	values []value.Value
	text   []byte
}

func (a *arena) reset() { a.values, a.text = a.values[:0], a.text[:0] }

// take returns room for n values, which may hold old ones.
func (a *arena) take(n int) []value.Value {
	used := len(a.values)
	if used+n > cap(a.values) {
		a.values, used = make([]value.Value, 0, 2*cap(a.values)+n), 0
	}
	a.values = a.values[:used+n]
	return a.values[used : used+n : used+n]
}

// keep takes over text, which is a.text with something appended, and returns what was appended.
func (a *arena) keep(text []byte) string {
	added := text[len(a.text):]
	a.text = text
	return borrow(added)
}

// borrow returns a string that is good until the bytes change.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
