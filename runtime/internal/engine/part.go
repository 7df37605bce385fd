package engine

import (
	"slices"

	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/row"
)

// A part is one thing that sessions keep: a rule's attempts, one of its windows, its `when`, its throttle,
// a state's value or a table's row. A blank part is all zeros. In storage it is found by its name.
type part interface {
	name() string
	// describe writes what a reader needs to know of how the part is laid out, such as its fields' names.
	describe(out *wire.Writer)
	// match reads a description, and returns what reads parts that were laid out so, or nil if nothing can.
	match(description *wire.Reader) partReader
	// write writes the part or, with changes, what a reader needs that has it as it was when last saved.
	write(out *wire.Writer, s row.Row, changes bool)
	saved(s row.Row)

	// holds reports whether the part has memory outside its session, and release frees that.
	holds(s row.Row) bool
	release(s row.Row)
}

// A partReader brings a part of a session up to what was written.
type partReader func(in *wire.Reader, s session)

// inline has the methods of a part that lies wholly within its session, and whose layout is always the same.
type inline struct{}

func (inline) describe(*wire.Writer) {}
func (inline) saved(row.Row)         {}
func (inline) holds(row.Row) bool    { return false }
func (inline) release(row.Row)       {}

// A form is the parts of one set's sessions.
type form struct {
	size  int // of their fields
	parts []part
	// version1 reads a session of that version of checkpoints, in which the parts have neither names nor lengths.
	version1 func() []partReader
}

// describe writes each part's name and description.
func (f *form) describe(out *wire.Writer) {
	out.Len(len(f.parts))
	for _, p := range f.parts {
		var description wire.Writer
		p.describe(&description)
		out.Text(p.name())
		out.Bytes(description.Buf)
	}
}

// match reads what describe wrote, and returns a reader for each part that was stored.
// One that has no place here is passed over.
func (f *form) match(in *wire.Reader) (readers []partReader) {
	unmatched := slices.Clone(f.parts)
	for range in.Len() {
		name, description := in.Text(), wire.NewReader(in.Bytes())
		var read partReader
		if i := slices.IndexFunc(unmatched, func(p part) bool { return p.name() == name }); i >= 0 {
			read = unmatched[i].match(description)
			unmatched = slices.Delete(unmatched, i, i+1)
		}
		if description.Err() != nil {
			in.Fail()
		}
		readers = append(readers, sized(read))
	}
	return readers
}

// sized returns a reader of a part that is written as a byte string.
func sized(read partReader) partReader {
	return func(in *wire.Reader, s session) {
		contents := wire.NewReader(in.Bytes())
		if read == nil {
			return
		}
		read(contents, s)
		if contents.Err() != nil || contents.More() {
			in.Fail()
		}
	}
}

// write writes each part of a session as a byte string, by way of some room.
func (f *form) write(out, room *wire.Writer, s session, changes bool) {
	for _, p := range f.parts {
		room.Buf = room.Buf[:0]
		p.write(room, s.Row, changes)
		out.Bytes(room.Buf)
	}
}

// readSession reads all of a session, and reports whether the bytes were sound.
func readSession(data []byte, s session, readers []partReader) bool {
	in := wire.NewReader(data)
	for _, read := range readers {
		read(in, s)
	}
	return in.Err() == nil && !in.More()
}

func (f *form) holds(s session) bool {
	return slices.ContainsFunc(f.parts, func(p part) bool { return p.holds(s.Row) })
}

func (f *form) release(s session) {
	for _, p := range f.parts {
		p.release(s.Row)
	}
}
