package aggregate

import (
	"slices"

	"cep/lang/value"
)

type counter struct{ n int64 }

func (c *counter) Add(value.Value)              { c.n++ }
func (c *counter) Remove(value.Value)           { c.n-- }
func (c *counter) Result() (value.Value, error) { return value.OfInt(c.n), nil }
func (c *counter) Reset()                       { c.n = 0 }

// A quantifier is `any` or `all`. It counts the bools that decide it: true ones for `any`, false ones for `all`.
type quantifier struct {
	sought bool
	n      int64
}

func (w *quantifier) Add(v value.Value) {
	if v.Bool() == w.sought {
		w.n++
	}
}

func (w *quantifier) Remove(v value.Value) {
	if v.Bool() == w.sought {
		w.n--
	}
}

func (w *quantifier) Result() (value.Value, error) { return value.OfBool(w.n > 0 == w.sought), nil }
func (w *quantifier) Reset()                       { w.n = 0 }

type collector struct{ values deque }

func (c *collector) Add(v value.Value)  { c.values.push(v) }
func (c *collector) Remove(value.Value) { c.values.popFront() }
func (c *collector) Reset()             { c.values.reset() }

func (c *collector) Result() (value.Value, error) {
	return value.OfList(slices.Clone(c.values.all())), nil
}

// An extreme is min or max, as a monotonic deque. It keeps only the values that no later one beats, so the best is the
// oldest of them. Of 3 9 2 7 4, max keeps 9 7 4: the 2 will leave the window before the 7, and so can never be the answer.
type extreme struct {
	beats      int // what Compare returns if its first value is the better
	candidates deque
}

func (e *extreme) Add(v value.Value) {
	for kept := e.candidates.all(); len(kept) > 0 && value.Compare(v, kept[len(kept)-1]) == e.beats; {
		e.candidates.popBack()
		kept = e.candidates.all()
	}
	e.candidates.push(v)
}

func (e *extreme) Remove(v value.Value) {
	if value.Compare(v, e.candidates.all()[0]) == 0 {
		e.candidates.popFront()
	}
}

func (e *extreme) Result() (value.Value, error) {
	if kept := e.candidates.all(); len(kept) > 0 {
		return kept[0], nil
	}
	return value.Value{}, nil
}

func (e *extreme) Reset() { e.candidates.reset() }

// push is append that doubles a long slice too. Growing by a quarter leaves the collector four times the slice to sweep up.
func push[T any](s []T, v T) []T {
	if len(s) == cap(s) {
		s = slices.Grow(s, len(s))
	}
	return append(s, v)
}

// A deque is a queue in one piece of memory, which can also give back its newest value.
type deque struct {
	values []value.Value
	front  int
}

func (d *deque) all() []value.Value { return d.values[d.front:] }
func (d *deque) push(v value.Value) { d.values = push(d.values, v) }

func (d *deque) popBack() {
	last := len(d.values) - 1
	d.values[last] = value.Value{}
	d.values = d.values[:last]
}

func (d *deque) popFront() {
	d.values[d.front] = value.Value{}
	d.front++
	if 2*d.front >= len(d.values) {
		d.values, d.front = slices.Delete(d.values, 0, d.front), 0
	}
}

func (d *deque) reset() { d.values, d.front = d.values[:0], 0 }
