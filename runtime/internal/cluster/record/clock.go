package record

import "cep/internal/wire"

// A ClockState is all that a new leader needs. Each one replaces those before it.
type ClockState struct {
	Log  Position // the last entry of the clock's log that it includes
	Tick Tick     // the last; with number 0, none has been made and none of it is stored
	Pace Pace

	Stage   int      // the one that slots are running, or the number of stages once the tick is done
	Noticed []SlotID // those that have run it
	Due     int64    // the earliest that their notices of the last stage gave

	Watermark int64 // the clock's time
	Cause     Cause // what raised it
	Newest    int64 // the newest time when it was raised

	Polled     int64 // the real time of the last poll
	GraceUntil int64 // the real time before which nothing is idle
	IdleSince  int64 // the real time from which the clock last ran on
	IdleFrom   int64 // its time then

	Versions []Version // as the next tick will give them
	Retired  int       // the version that the last tick ended, or 0
	Wanted   int       // the highest that has been asked for
	Deployed int       // the highest whose From all slots know
	Ready    []SlotID  // for the announced version
	Draining bool      // all are ready, and each input's Drain is set

	Topics  []Topic // all that any version has read
	Inputs  []Input // of those topics, in the order of their partitions
	Outputs []Output
}

// A Topic is an input topic, with the first version that was announced to read it.
type Topic struct {
	Name  string
	First int
}

// An Input is what the clock knows of a partition.
type Input struct {
	Seen    Span // all its reports
	Pending []Span
	Covered Position
	// Newest and Mark are the greatest of the reports that are covered.
	Newest, Mark int64
	// Rose is the real time at which either last rose, and Heard that of the last event that was not late.
	Rose, Heard int64
	Drain       Position // the last that an intake may have read without the announced version
}

func (*ClockState) kind() kind { return kindClockState }

func (s *ClockState) write(w *wire.Writer) {
	s.Log.write(w)
	w.Bool(s.Tick.Number > 0)
	if s.Tick.Number > 0 {
		s.Tick.write(w)
	}
	s.Pace.write(w)
	w.Len(s.Stage)
	writeList(w, s.Noticed)
	w.Int(s.Due)
	w.Int(s.Watermark)
	w.Len(int(s.Cause))
	for _, t := range []int64{s.Newest, s.Polled, s.GraceUntil, s.IdleSince, s.IdleFrom} {
		w.Int(t)
	}
	writeList(w, s.Versions)
	w.Len(s.Retired)
	w.Len(s.Wanted)
	w.Len(s.Deployed)
	writeList(w, s.Ready)
	w.Bool(s.Draining)
	writeList(w, s.Topics)
	writeList(w, s.Inputs)
	writeList(w, s.Outputs)
}

func (s *ClockState) read(r *wire.Reader) {
	s.Log.read(r)
	if r.Bool() {
		if s.Tick.read(r); s.Tick.Number == 0 {
			r.Fail()
		}
	}
	s.Pace.read(r)
	s.Stage, s.Noticed, s.Due = readNumber(r), readList[SlotID](r), r.Int()
	s.Watermark, s.Cause = r.Int(), Cause(r.Index(int(causes)))
	for _, t := range []*int64{&s.Newest, &s.Polled, &s.GraceUntil, &s.IdleSince, &s.IdleFrom} {
		*t = r.Int()
	}
	s.Versions, s.Retired, s.Wanted, s.Deployed = readList[Version](r), readNumber(r), readNumber(r), readNumber(r)
	s.Ready, s.Draining = readList[SlotID](r), r.Bool()
	s.Topics, s.Inputs, s.Outputs = readList[Topic](r), readList[Input](r), readList[Output](r)
	if len(s.Versions) == 0 {
		r.Fail()
	}
}

func (t *Topic) write(w *wire.Writer) { w.Text(t.Name); w.Len(t.First) }
func (t *Topic) read(r *wire.Reader)  { *t = Topic{r.Text(), readNumber(r)} }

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

// IsClockState reports whether data is a ClockState, or a record of a format that Decode will refuse.
func IsClockState(data []byte) bool {
	return len(data) >= 2 && (data[0] != Format || kind(data[1]) == kindClockState)
}
