package record

import (
	"slices"

	"cep/internal/wire"
	"cep/runtime/internal/live/watermark"
)

// A Tick tells every slot how far the input is complete.
type Tick struct {
	Number uint64 // from 1
	Real   int64  // the real time at which it was made
	// A newly covered event below Watermark is late. Watermark is the Until of the tick before,
	// or more if a leader of the first release had since run the clock on.
	Watermark int64
	Until     int64 // events and timers strictly below it are run
	// Cause is what raised the clock to Watermark, and Newest the newest time that had then been seen.
	Cause     Cause
	Newest    int64
	RunningOn bool      // the input is silent, so the clock may go on as things fall due
	Versions  []Version // the one that runs this tick, and then those that are to follow it
	Covered   []Covered // in the order of their partitions
	Outputs   []Output
	Orders    Orders // to be carried out at its end
	Lateness  int64  // of the channels that declare none
}

// A Cause is what moved the clock.
type Cause uint8

// The causes. Their numbers are stored.
const (
	NewerEvents Cause = iota
	ClockRow
	Idling
	causes
)

// A Version is a deployed program that is in use or about to be.
type Version struct {
	Number  int
	From    int64 // the time from which events are its own; Never while it is only announced
	Started int64 // the time of its first event; final once the clock has passed it
}

// Covered says that all of a partition up to and including a position is in the slots' logs.
type Covered struct {
	Partition Partition
	Through   Position
}

// An Output is an output topic with its number of partitions, which is 1 if it is unpartitioned.
type Output struct {
	Topic      string
	Partitions int
}

func (*Tick) kind() kind { return kindTick }

func (t *Tick) write(w *wire.Writer) {
	w.Uint(t.Number)
	w.Int(t.Real)
	w.Int(t.Watermark)
	w.Int(t.Until)
	w.Len(int(t.Cause))
	w.Int(t.Newest)
	w.Bool(t.RunningOn)
	writeList(w, t.Versions)
	writeList(w, t.Covered)
	writeList(w, t.Outputs)
	writeList(w, t.Orders)
	w.Int(t.Lateness)
}

func (t *Tick) read(r *wire.Reader) {
	t.readFormat1(r)
	t.Orders, t.Lateness = readList[Order](r), r.Int()
}

func (t *Tick) readFormat1(r *wire.Reader) {
	*t = Tick{
		r.Uint(), r.Int(), r.Int(), r.Int(), Cause(r.Index(int(causes))), r.Int(), r.Bool(),
		readList[Version](r), readList[Covered](r), readList[Output](r), nil, watermark.DefaultLateness,
	}
	if len(t.Versions) == 0 {
		r.Fail()
	}
}

func (v *Version) write(w *wire.Writer) { w.Len(v.Number); w.Int(v.From); w.Int(v.Started) }
func (v *Version) read(r *wire.Reader)  { *v = Version{readNumber(r), r.Int(), r.Int()} }

func (c *Covered) write(w *wire.Writer) { c.Partition.write(w); c.Through.write(w) }
func (c *Covered) read(r *wire.Reader)  { c.Partition.read(r); c.Through.read(r) }

func (o *Output) write(w *wire.Writer) { w.Text(o.Topic); w.Len(o.Partitions) }
func (o *Output) read(r *wire.Reader)  { *o = Output{r.Text(), readNumber(r)} }

// CoveredOf returns how far the tick covers a partition. There may be no tick.
func (t *Tick) CoveredOf(p Partition) Position {
	if t != nil {
		if i, found := slices.BinarySearchFunc(t.Covered, p, func(c Covered, p Partition) int { return c.Partition.Compare(p) }); found {
			return t.Covered[i].Through
		}
	}
	return Origin
}

// EndsVersion reports whether the tick has run all that is its version's own, so that the next may be another's.
func (t *Tick) EndsVersion() bool { return len(t.Versions) > 1 && t.Until >= t.Versions[1].From }
