package window

import (
	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// A window is stored as the number of its oldest row, how many rows the reader has already, how many follow, and those.
// Each is its time, less that of the one before it in the record, its serial if there are serials, and its values.

// A Format says how stored windows were laid out, and where their values go now.
type Format struct {
	columns row.Mapping
	serials bool
}

// Describe writes what Match needs in order to read this spec's windows with another release or an edited program.
func (s *Spec) Describe(out *wire.Writer) {
	out.Bool(s.hasSerials)
	s.layout.Describe(out)
}

// Match reads what Describe wrote. It reports false if windows that were stored so lack something that this one needs.
func (s *Spec) Match(in *wire.Reader) (Format, bool) {
	serials := in.Bool()
	columns, ok := s.rows.Match(in)
	return Format{columns, serials}, ok && (serials || !s.hasSerials)
}

// Own returns the format of what this very spec writes.
func (s *Spec) Own() Format { return s.own }

// Version1 returns the format of the same window in checkpoints of version 1, which describe nothing.
func (s *Spec) Version1() Format { return Format{s.rows.Own(), s.hasSerials} }

// Write writes the window. With changes, the reader is taken to have the rows that were there at the last Saved.
func (p *Part) Write(out *wire.Writer, w *Window, changes bool) {
	known := 0
	if changes {
		known = int(w.count - w.unsaved)
	}
	out.Uint(uint64(w.first))
	out.Len(known)
	out.Len(int(w.count) - known)
	previous := int64(0)
	for i := known; i < int(w.count); i++ {
		r := p.row(w, i)
		out.Int(*timeField.In(r) - previous)
		previous = *timeField.In(r)
		if p.hasSerials {
			out.Int(*p.serial.In(r))
		}
		p.heap.Write(out, r, p.layout)
	}
}

// Saved notes that a checkpoint has all the window's rows.
func (w *Window) Saved() { w.unsaved = 0 }

// Read brings the window up to what Write wrote. If that is damaged, the window is good only for Clear.
func (p *Part) Read(in *wire.Reader, w *Window, f Format) {
	first, known := uint32(in.Uint()), in.Uint()
	p.dropSummary(w)
	if known == 0 {
		p.Clear(w)
		w.first = first
	}
	for uint64(w.count) > known {
		p.dropOldest(w)
	}
	if uint64(w.count) != known || w.first != first {
		in.Fail()
	}
	time, latest := int64(0), timer.LongAgo
	if w.count > 0 {
		latest = p.newest(w)
	}
	for left := in.Len(); left > 0 && in.Err() == nil; left-- {
		if time += in.Int(); time < latest {
			in.Fail()
		}
		latest = time
		p.readRow(in, p.appendRow(w, time), f)
	}
	w.Saved()
}

// readRow fills all of an event's row but its time.
func (p *Part) readRow(in *wire.Reader, r row.Row, f Format) {
	if f.serials {
		serial := in.Int()
		if p.hasSerials {
			*p.serial.In(r) = serial
		}
	}
	p.heap.Read(in, r, f.columns)
}
