package record

import "cep/internal/wire"

// A Claim is the first thing that a new owner writes to a state topic. All that counts is before it.
type Claim struct{ Owner string }

func (*Claim) kind() kind             { return kindClaim }
func (c *Claim) write(w *wire.Writer) { w.Text(c.Owner) }
func (c *Claim) read(r *wire.Reader)  { c.Owner = r.Text() }

// A Part is a piece of a slot's checkpoint, and counts only once a Commit follows.
//
// The pieces together are a stream of entries, cut with no regard for where one ends. An entry is a byte that
// tells its section, a length as a varint, and that many bytes.
type Part struct {
	Index int
	Piece []byte
}

// The sections of a checkpoint. Their numbers are stored.
const (
	SectionEngine byte = iota // a record of the engine's checkpoint
	SectionLog                // a Frame or a Derived that the slot holds
)

func (*Part) kind() kind             { return kindPart }
func (p *Part) write(w *wire.Writer) { w.Len(p.Index); w.Bytes(p.Piece) }
func (p *Part) read(r *wire.Reader)  { *p = Part{readNumber(r), r.Bytes()} }

// A Commit closes a checkpoint. One that is not full holds what changed since the one numbered just below it.
type Commit struct {
	Number    uint64
	Full      bool
	Parts     int
	Log       Position // the last entry of the log that it includes
	Tick      Tick
	Sequences []Sequence
	Step      uint64 // the last that it includes
	Totals    []Total
}

// A Total is a count that belongs to the slot, whoever owns it.
type Total struct {
	Name  string
	Count int64
}

// A Sequence is the number of a slot's last message to one partition of an output. Dead letters have no topic.
type Sequence struct {
	Partition Partition
	Last      int64
}

func (*Commit) kind() kind { return kindCommit }

func (c *Commit) write(w *wire.Writer) {
	w.Uint(c.Number)
	w.Bool(c.Full)
	w.Len(c.Parts)
	c.Log.write(w)
	c.Tick.write(w)
	writeList(w, c.Sequences)
	w.Uint(c.Step)
	writeList(w, c.Totals)
}

func (c *Commit) read(r *wire.Reader) {
	c.Number, c.Full, c.Parts = r.Uint(), r.Bool(), readNumber(r)
	c.Log.read(r)
	c.Tick.read(r)
	c.Sequences, c.Step, c.Totals = readList[Sequence](r), r.Uint(), readList[Total](r)
}

func (s *Sequence) write(w *wire.Writer) { s.Partition.write(w); w.Int(s.Last) }
func (s *Sequence) read(r *wire.Reader)  { s.Partition.read(r); s.Last = r.Int() }

func (t *Total) write(w *wire.Writer) { w.Text(t.Name); w.Int(t.Count) }
func (t *Total) read(r *wire.Reader)  { *t = Total{r.Text(), r.Int()} }
