// Package window holds the events of one key's windows, and works out aggregates over them.
//
// A window is a ring of rows, oldest first. A row is not an event but what will be asked of it: its time,
// the arguments of the aggregates, worked out once on arrival, and the event's kept fields only if something needs them.
//
// Most windows are small, and are scanned when read, so they cost a key nothing but their rows.
// A large one gets a summary: accumulators that follow the rows as they come and go, one set for each value
// of the filter's equalities. Accumulators depend on their contents alone, so both ways give the same results,
// and a summary need not be stored.
package window

import (
	"sort"
	"unsafe"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/prefetch"
	"cep/runtime/internal/engine/internal/timer"
)

// A Window is the state of one window for one key. The zero Window is empty.
// With its session it takes two cache lines, and leaves what is the same for all keys to its Spec.
type Window struct {
	cells   []value.Value // room for a power of two of rows
	count   uint32
	mask    uint32 // that number of rows, less one
	unsaved uint32 // how many of the newest rows are in no checkpoint
	extra   uint32 // the bytes that cells point at
	dropped uint64 // how many rows have left: the number of the oldest one, which tells its place in the ring
	summary *summary
}

// smallRing is the room, in rows, that is not worth giving back.
const smallRing = 16

// Len returns the number of events.
func (w *Window) Len() int { return int(w.count) }

// Bytes estimates the window's memory.
func (w *Window) Bytes() int {
	size := int(unsafe.Sizeof(*w)) + len(w.cells)*int(unsafe.Sizeof(value.Value{})) + int(w.extra)
	if w.summary != nil {
		size += w.summary.bytes(w)
	}
	return size
}

// Prefetch fetches the rows that the next event will need: all of a small window, and the ends of a large one.
func (s *Spec) Prefetch(w *Window) {
	if w.count > 2*smallRing {
		prefetch.Slice(s.row(w, 0))
		prefetch.Slice(s.row(w, w.Len()))
		return
	}
	from := w.place(0) * s.stride
	to := from + (w.Len()+1)*s.stride
	prefetch.Slice(w.cells[from:min(to, len(w.cells))])
	prefetch.Slice(w.cells[:min(max(0, to-len(w.cells)), from)])
}

// place returns where in the ring a row is, counted from the oldest.
func (w *Window) place(i int) int { return int((uint32(w.dropped) + uint32(i)) & w.mask) }

func (s *Spec) row(w *Window, i int) []value.Value {
	at := w.place(i) * s.stride
	return w.cells[at : at+s.stride]
}

// TimeOf returns the time of an event, counted from the oldest.
func (s *Spec) TimeOf(w *Window, i int) int64 {
	return w.cells[w.place(i)*s.stride].Int()
}

// Oldest returns the time of the first event of a window that has one.
func (s *Spec) Oldest(w *Window) int64 { return s.TimeOf(w, 0) }

// Newest returns the time of the last event of a window that has one.
func (s *Spec) Newest(w *Window) int64 { return s.TimeOf(w, w.Len()-1) }

// Add lets in env.This, which happens at env.Now. Serials rise, and name events within a session.
func (s *Spec) Add(w *Window, env *eval.Env, serial int64) {
	if s.Kind == network.Last && int64(w.count) == s.Size {
		s.drop(w)
	}
	row := s.appendRow(w)
	row[0] = value.OfTime(env.Now)
	if s.serial > 0 {
		row[s.serial] = value.OfInt(serial)
	}
	env.Item = env.This
	for _, c := range s.columns {
		row[c.place] = c.work(env)
	}
	s.weigh(w, row, 1)
}

func (s *Spec) appendRow(w *Window) []value.Value {
	if w.cells == nil {
		s.resize(w, 4)
	} else if w.count > w.mask {
		s.resize(w, 2*w.count)
	}
	w.count++
	w.unsaved++
	return s.row(w, w.Len()-1)
}

func (s *Spec) weigh(w *Window, row []value.Value, sign int) {
	if s.pointers {
		for _, v := range row {
			w.extra += uint32(sign * (v.Size() - int(unsafe.Sizeof(v))))
		}
	}
}

func (s *Spec) resize(w *Window, rows uint32) {
	old := *w
	w.cells, w.mask = make([]value.Value, int(rows)*s.stride), rows-1
	for i := range w.Len() {
		copy(s.row(w, i), s.row(&old, i))
	}
}

func (s *Spec) drop(w *Window) {
	row := s.row(w, 0)
	if w.summary != nil {
		w.summary.remove(s, row)
	}
	if s.pointers {
		s.weigh(w, row, -1)
		clear(row)
	}
	w.count--
	w.dropped++
	w.unsaved = min(w.unsaved, w.count)
	if w.mask >= smallRing && w.count < w.mask/8 {
		s.resize(w, (w.mask+1)/2)
	}
}

// DropBefore lets out the events before a time, and reports whether there were any.
func (s *Spec) DropBefore(w *Window, t int64) bool {
	before := w.count
	if before > smallRing && s.Newest(w) < t {
		s.Clear(w)
	}
	for w.count > 0 && s.TimeOf(w, 0) < t {
		s.drop(w)
	}
	return w.count < before
}

// Clear lets out every event.
func (s *Spec) Clear(w *Window) {
	cleared := Window{dropped: w.dropped + uint64(w.count)}
	if w.mask < smallRing {
		if cleared.cells, cleared.mask = w.cells, w.mask; s.pointers {
			clear(w.cells)
		}
	}
	*w = cleared
}

// Slide lets out the events that a `with` window, or a sliding trigger, no longer holds now.
// It reports whether there were any.
func (s *Spec) Slide(w *Window, now int64) bool {
	switch {
	case w.count == 0 || s.FiresByClock || s.Kind == network.Last:
		return false
	case s.Kind == network.Tumbling:
		start, _ := s.bucket(now)
		return s.DropBefore(w, start)
	}
	return s.DropBefore(w, timer.Before(now, s.Size-1))
}

// search returns the first of the oldest n rows whose cell at a place is at least the given number.
func (s *Spec) search(w *Window, n, place int, least int64) int {
	return sort.Search(n, func(i int) bool { return s.row(w, i)[place].Int() >= least })
}

// Write writes the window: the number of its oldest row, how many rows the reader has already, and the others.
// With changes, the reader is taken to have those that were there at the last Saved.
func (s *Spec) Write(out *wire.Writer, w *Window, changes bool) {
	known := 0
	if changes {
		known = int(w.count - w.unsaved)
	}
	out.Uint(w.dropped)
	out.Len(known)
	out.Len(w.Len() - known)
	previous := int64(0)
	for i := known; i < w.Len(); i++ {
		row := s.row(w, i)
		out.Int(row[0].Int() - previous)
		previous = row[0].Int()
		if s.serial > 0 {
			out.Int(row[s.serial].Int())
		}
		for _, c := range s.columns {
			if c.place == s.event {
				s.kept.Write(out, row[c.place])
			} else {
				out.Value(row[c.place])
			}
		}
	}
}

// Saved notes that a checkpoint has all the window's rows.
func (w *Window) Saved() { w.unsaved = 0 }

// Read brings the window up to what Write wrote.
func (s *Spec) Read(in *wire.Reader, w *Window) {
	dropped, known := in.Uint(), in.Uint()
	for w.count > 0 && (known == 0 || w.dropped < dropped) {
		s.drop(w)
	}
	if uint64(w.count) != known || known > 0 && w.dropped != dropped {
		in.Fail()
	}
	w.dropped, w.summary = dropped, nil
	previous := int64(0)
	for range in.Len() {
		row := s.appendRow(w)
		previous += in.Int()
		row[0] = value.OfTime(previous)
		if s.serial > 0 {
			row[s.serial] = value.OfInt(in.Int())
		}
		for _, c := range s.columns {
			if c.place == s.event {
				row[c.place] = s.kept.Read(in, make([]value.Value, s.kept.Width()))
			} else {
				row[c.place] = in.Typed(c.typ).Clone()
			}
		}
		s.weigh(w, row, 1)
	}
	w.Saved()
}
