package simulation

import "slices"

// A process is one lease of a slot or of the clock.
type process interface {
	// step does one thing, and reports whether there was any to do.
	step() (bool, error)
	base() *lease
}

// A lease is what all processes have: writes on their way, which a crash loses.
type lease struct {
	*world
	home   *home
	writes []write
	frozen int64 // until this real time
}

func (t *lease) base() *lease { return t }

// A write keeps its order among those to the same place, and waits for earlier ones of some classes.
// Otherwise any may overtake another.
type write struct {
	to           any
	class, after class
	do           func() error
}

type class uint8

const (
	frames class = 1 << iota
	derived
	others
	anything = frames | derived | others
)

func (t *lease) send(w write) { t.writes = append(t.writes, w) }

// land completes one write.
func (t *lease) land() error {
	i := t.rng.IntN(len(t.writes))
	if w := t.writes[i]; slices.ContainsFunc(t.writes[:i], func(earlier write) bool {
		return earlier.to == w.to || earlier.class&w.after != 0
	}) {
		i = 0
	}
	w := t.writes[i]
	t.writes = slices.Delete(t.writes, i, i+1)
	return w.do()
}
