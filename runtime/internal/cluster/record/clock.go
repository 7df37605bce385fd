package record

import (
	"cep/internal/wire"
	"cep/runtime/internal/live/watermark"
)

// A ClockState is all that a new leader needs, and the last step that slots are to run.
type ClockState struct {
	Log  Position // the last entry of the clock's log that it includes
	Step Step

	// These are as the next step will give them.
	Logs   Logs
	Frames []Addressed

	Slots []Progress // in order
	Saved uint64     // no slot needs this step any more, or an earlier one
	// A covered event up to Horizon has been run, or waits only for a channel's lateness. Later ones are ahead.
	Horizon int64

	Watermark int64 // the clock's time
	Cause     Cause // what raised it
	Newest    int64 // the newest time when it was raised
	Limit     int64 // how far it would have gone, had anything been due

	Polled     int64 // the real time at which the broker was last heard
	GraceUntil int64 // the real time before which nothing is idle
	IdleSince  int64 // the real time from which the limit last ran on
	IdleFrom   int64 // its time then

	Versions []Version // as the next tick will give them
	Wanted   int       // the highest that has been asked for
	Deployed int       // the highest whose From all slots know
	Ready    []SlotID  // for the announced version
	Draining bool      // all are ready, and each input's Drain is set

	Orders Orders // that wait for a tick

	Topics  []Topic // all that any version has read
	Inputs  []Input // of those topics, in the order of their partitions
	Outputs []Output

	// Backfills are the topics whose past fills the first version's tables, while --from passes over that of its rules.
	// They have no say in when it started, or its rules would wake up long ago.
	Backfills []string
}

// A Topic is an input topic, with the first version that was announced to read it.
type Topic struct {
	Name  string
	First int
	Pulse watermark.Pulse
}

// An Input is what the clock knows of a partition.
type Input struct {
	Seen    Span // all its reports
	Pending []Span
	Covered Position
	// Newest and Mark are the greatest of the reports that are covered.
	Newest, Mark int64
	// Rose is the real time at which either last rose, and Heard that of the last event or `$clock` row that was not late.
	Rose, Heard int64
	Taken       Extents  // the entries beyond Covered that reports have named
	Drain       Position // the last that an intake may have read without the announced version
}

func (*ClockState) kind() kind { return kindClockState }

func (s *ClockState) write(w *wire.Writer) {
	s.Log.write(w)
	s.Step.write(w)
	writeList(w, s.Logs)
	writeList(w, s.Frames)
	writeList(w, s.Slots)
	w.Uint(s.Saved)
	w.Int(s.Horizon)
	w.Int(s.Watermark)
	w.Len(int(s.Cause))
	for _, t := range []int64{s.Newest, s.Polled, s.GraceUntil, s.IdleSince, s.IdleFrom} {
		w.Int(t)
	}
	writeList(w, s.Versions)
	w.Len(s.Wanted)
	w.Len(s.Deployed)
	writeList(w, s.Ready)
	w.Bool(s.Draining)
	writeList(w, s.Topics)
	writeList(w, s.Inputs)
	writeList(w, s.Outputs)
	for i := range s.Inputs {
		s.Inputs[i].Taken.write(w)
	}
	writeList(w, s.Orders)
	w.Len(len(s.Backfills))
	for _, topic := range s.Backfills {
		w.Text(topic)
	}
	w.Int(s.Limit)
	for _, t := range s.Topics {
		w.Int(t.Pulse.Heard)
		w.Int(t.Pulse.Since)
		w.Bool(t.Pulse.Steady)
	}
}

func (s *ClockState) read(r *wire.Reader) {
	s.Log.read(r)
	s.Step.read(r)
	s.Logs, s.Frames = readList[LogEnd](r), readList[Addressed](r)
	s.Slots, s.Saved, s.Horizon = readList[Progress](r), r.Uint(), r.Int()
	s.readTimes(r)
	s.Versions, s.Wanted, s.Deployed = readList[Version](r), readNumber(r), readNumber(r)
	s.readTopics(r)
	for i := range s.Inputs {
		s.Inputs[i].Taken = readExtents(r)
	}
	s.Orders = readList[Order](r)
	for range r.Len() {
		s.Backfills = append(s.Backfills, r.Text())
	}
	s.Limit = r.Int()
	for i := range s.Topics {
		s.Topics[i].Pulse = watermark.Pulse{Heard: r.Int(), Since: r.Int(), Steady: r.Bool()}
	}
}

func (s *ClockState) readTimes(r *wire.Reader) {
	s.Watermark, s.Cause = r.Int(), Cause(r.Index(int(causes)))
	for _, t := range []*int64{&s.Newest, &s.Polled, &s.GraceUntil, &s.IdleSince, &s.IdleFrom} {
		*t = r.Int()
	}
}

func (s *ClockState) readTopics(r *wire.Reader) {
	s.Ready, s.Draining = readList[SlotID](r), r.Bool()
	s.Topics, s.Inputs, s.Outputs = readList[Topic](r), readList[Input](r), readList[Output](r)
	if len(s.Versions) == 0 {
		r.Fail()
	}
}

func (t *Topic) write(w *wire.Writer) { w.Text(t.Name); w.Len(t.First) }
func (t *Topic) read(r *wire.Reader)  { *t = Topic{r.Text(), readNumber(r), watermark.NewPulse()} }

func (in *Input) write(w *wire.Writer) {
	in.Seen.write(w)
	writeList(w, in.Pending)
	in.Covered.write(w)
	for _, t := range []int64{in.Newest, in.Mark, in.Rose, in.Heard} {
		w.Int(t)
	}
	in.Drain.write(w)
}

func (in *Input) read(r *wire.Reader) {
	in.Seen.read(r)
	in.Pending = readList[Span](r)
	in.Covered.read(r)
	in.Newest, in.Mark, in.Rose, in.Heard = r.Int(), r.Int(), r.Int(), r.Int()
	in.Drain.read(r)
}
