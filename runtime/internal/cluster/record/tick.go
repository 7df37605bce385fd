package record

import (
	"slices"

	"cep/internal/wire"
)

// A Tick tells every slot how far the input is complete. A slot runs its first stage at once.
type Tick struct {
	Number uint64 // from 1
	Real   int64  // the real time at which it was made
	// A newly covered event below Watermark is late. Watermark is the Until of the tick before,
	// or more if the clock has since run on with nothing to fire.
	Watermark int64
	Until     int64 // events and timers strictly below it are run
	// Cause is what raised the clock to Watermark, and Newest the newest time that had then been seen.
	Cause     Cause
	Newest    int64
	RunningOn bool      // the input is silent, so the clock goes on from Until at the real rate
	Versions  []Version // the one that runs this tick, and then those that are to follow it
	Covered   []Covered // in the order of their partitions
	Outputs   []Output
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
}

func (t *Tick) read(r *wire.Reader) {
	*t = Tick{
		r.Uint(), r.Int(), r.Int(), r.Int(), Cause(r.Index(int(causes))), r.Int(), r.Bool(),
		readList[Version](r), readList[Covered](r), readList[Output](r),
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

// A Release lets slots run a later stage of a tick: what the earlier stages derived is before it in every log.
type Release struct {
	Tick  uint64
	Stage int
}

func (*Release) kind() kind             { return kindRelease }
func (s *Release) write(w *wire.Writer) { w.Uint(s.Tick); w.Len(s.Stage) }
func (s *Release) read(r *wire.Reader)  { *s = Release{r.Uint(), readNumber(r)} }

// A Pace names the partitions whose intake is to pause. It replaces any with a lower number.
// It is not part of a tick, because it is needed most when no tick can be made.
type Pace struct {
	Number uint64
	Paused []Pause
}

// A Pause stops a partition's intake beyond a position, which is Origin to stop it altogether.
type Pause struct {
	Partition Partition
	After     Position
}

// PauseOf returns a partition's pause, if it has one.
func PauseOf(paused []Pause, p Partition) (Pause, bool) {
	if i := slices.IndexFunc(paused, func(pause Pause) bool { return pause.Partition == p }); i >= 0 {
		return paused[i], true
	}
	return Pause{}, false
}

func (p *Pause) write(w *wire.Writer) { p.Partition.write(w); p.After.write(w) }
func (p *Pause) read(r *wire.Reader)  { p.Partition.read(r); p.After.read(r) }

func (*Pace) kind() kind             { return kindPace }
func (p *Pace) write(w *wire.Writer) { w.Uint(p.Number); writeList(w, p.Paused) }
func (p *Pace) read(r *wire.Reader)  { *p = Pace{r.Uint(), readList[Pause](r)} }
