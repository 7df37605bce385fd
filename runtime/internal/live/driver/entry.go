package driver

import (
	"cep/internal/wire"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
)

// An Entry is one thing that happens to a driver. Only the fields of its kind are set.
type Entry struct {
	Kind Kind
	At   int64 // the real time, which is later than the end of the entry before

	Settings Settings   // of a Start
	Pieces   []Piece    // of Input. They arrive a nanosecond apart, so that no two share an instant of arrival
	To       order.Mark // of a Step
	Key      string     // of a Forget
}

// A Kind is a sort of entry.
type Kind uint8

// The kinds are stored, so their numbers never change.
const (
	Start  Kind = iota // the sources are opened, none of which is caught up
	Input              // the clock then goes as far as the input alone allows
	Step               // the clock goes further
	Forget             // all that is kept for a key is erased
)

// Settings are those of a process that bear on results.
type Settings struct {
	Lateness int64 // of the channels that declare none; -1 for the default
	MaxAhead int64 // how far ahead of its arrival an event may be
	Sources  []SourceID
}

// A SourceID names a source, from one start to the next.
type SourceID struct{ Channel, Name string }

func (id SourceID) String() string { return id.Channel + "=" + id.Name }

// A Piece is one of a source's.
type Piece struct {
	Source SourceID
	live.Piece
}

// End returns the last real time that the entry takes up.
func (e *Entry) End() int64 { return e.At + int64(max(0, len(e.Pieces)-1)) }

// Size returns about how many bytes Append adds.
func (e *Entry) Size() int {
	const beside = 32 // for the entry, and for each piece
	size := beside
	for i := range e.Pieces {
		size += beside + len(e.Pieces[i].Rows)
	}
	return size
}

// Append appends the entry as a journal keeps it: its kind, its time, and its fields in their order, by package wire.
// A driver changes nothing in an entry, so another goroutine may do this meanwhile.
func (e *Entry) Append(to []byte) []byte {
	w := wire.Writer{Buf: to}
	w.Len(int(e.Kind))
	w.Int(e.At)
	switch e.Kind {
	case Start:
		e.Settings.write(&w)
	case Input:
		w.Len(len(e.Pieces))
		for i := range e.Pieces {
			e.Pieces[i].write(&w)
		}
	case Step:
		writeMark(&w, e.To)
	case Forget:
		w.Text(e.Key)
	}
	return w.Buf
}

// DecodeEntry returns an entry whose rows borrow the data.
func DecodeEntry(data []byte) (*Entry, error) {
	r := wire.NewReader(data)
	e := &Entry{Kind: Kind(r.Index(int(Forget) + 1)), At: r.Int()}
	switch e.Kind {
	case Start:
		e.Settings = readSettings(r)
	case Input:
		for range r.Len() {
			e.Pieces = append(e.Pieces, readPiece(r))
		}
	case Step:
		e.To = readMark(r)
	case Forget:
		e.Key = r.Text()
	}
	return e, r.Err()
}

func (s *Settings) write(w *wire.Writer) {
	w.Int(s.Lateness)
	w.Int(s.MaxAhead)
	w.Len(len(s.Sources))
	for _, id := range s.Sources {
		id.write(w)
	}
}

func readSettings(r *wire.Reader) Settings {
	s := Settings{Lateness: r.Int(), MaxAhead: r.Int()}
	for range r.Len() {
		s.Sources = append(s.Sources, readSourceID(r))
	}
	return s
}

func (id SourceID) write(w *wire.Writer) {
	w.Text(id.Channel)
	w.Text(id.Name)
}

func readSourceID(r *wire.Reader) SourceID { return SourceID{r.Text(), r.Text()} }

// write leaves out the backlog, which is news only for a moment.
func (p *Piece) write(w *wire.Writer) {
	p.Source.write(w)
	w.Int(int64(p.Part))
	w.Text(p.Name)
	w.Bytes(p.Rows)
	w.Text(p.Place)
	w.Len(int(p.State))
	w.Text(p.Lost)
}

func readPiece(r *wire.Reader) Piece {
	return Piece{readSourceID(r), live.Piece{Part: int(r.Int()), Name: r.Text(), Rows: r.Bytes(), Place: r.Text(), State: readState(r), Lost: r.Text()}}
}

func readState(r *wire.Reader) live.State { return live.State(r.Index(int(live.Gone) + 1)) }

func writeMark(w *wire.Writer, m order.Mark) {
	w.Int(m.Time)
	w.Uint(uint64(m.Turn))
}

func readMark(r *wire.Reader) order.Mark { return order.Mark{Time: r.Int(), Turn: uint32(r.Uint())} }
