package differential

import (
	"fmt"
	"math"
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// A runner runs every stage of a program.
type runner interface {
	Begin(t int64)
	Run(events []engine.Event, until int64, out *engine.Output) error
	Counts() engine.Counts
	Usage() []engine.Usage
}

// lone is a runner of one shard, which unlike a group can checkpoint only what has changed.
type lone struct {
	*engine.Shard
	stages int
}

func (l lone) Run(events []engine.Event, until int64, out *engine.Output) error {
	var derived []engine.Derived
	for stage := range l.stages {
		var own engine.Output
		if err := l.Shard.Run(stage, events, derived, until, &own); err != nil {
			return err
		}
		derived, out.Results = append(derived, own.Derived...), append(out.Results, own.Results...)
		out.Faults = append(out.Faults, own.Faults...)
		slices.SortStableFunc(derived, func(a, b engine.Derived) int { return a.Stamp.Compare(b.Stamp) })
	}
	slices.SortStableFunc(out.Results, func(a, b engine.Result) int { return a.Stamp.Compare(b.Stamp) })
	return nil
}

// drive gives a runner the input, in batches of some sizes. Between two of them it may be replaced.
func (t *trial) drive(r runner, batchSize func() int, replace func() (runner, error)) (outcome, error) {
	var lines []byte
	o := outcome{firings: make([]int64, len(t.net.Rules))}
	router, repeats := t.program.NewRouter(), order.NewRepeats(t.net.Program)
	r.Begin(t.input[0].Time)
	for from, clock := 0, int64(0); from < len(t.input); {
		to := t.batchEnd(from, batchSize())
		var batch []engine.Event
		var lent [][]byte
		for i := from; i < to; i++ {
			e, buffers := t.lend(i)
			if lent = append(lent, buffers...); !e.Late {
				clock = e.Time
			}
			router.Route(&e, nil)
			if router.Fault() != "" {
				o.inputFaults++
			}
			if repeats.Seen(&e) {
				o.repeats++
			} else if len(e.Hits) > 0 {
				batch = append(batch, e)
			}
		}
		var out engine.Output
		if err := r.Run(batch, t.untilAfter(to, clock), &out); err != nil {
			return outcome{}, err
		}
		spoil(batch, lent)
		for _, r := range out.Results {
			lines = t.encoder.AppendLine(lines, r.ForEncoder())
		}
		for _, f := range out.Faults {
			o.addFault(t.program.PlaceOf(&f), f.Cause)
		}
		if from = to; replace != nil && to < len(t.input) {
			next, err := replace()
			if err != nil {
				return outcome{}, err
			}
			if next != r {
				o.addCounts(r)
			}
			r = next
		}
	}
	if err := t.checkNothingLeaks(r); err != nil {
		return outcome{}, err
	}
	o.addCounts(r)
	o.lines, o.missingKeys, o.divisions = string(lines), o.missingKeys+router.Counts.MissingKeys, o.divisions+router.Counts.DivisionsByZero
	return o, nil
}

// checkNothingLeaks wants a rule that has no sessions to have given all its memory back.
func (t *trial) checkNothingLeaks(r runner) error {
	for i, usage := range r.Usage() {
		rule := t.net.Rules[i]
		if usage.Sessions == 0 && usage.Bytes != 0 && !slices.ContainsFunc(rule.Sources, func(s *network.Source) bool { return s.Shared }) {
			return fmt.Errorf("rule %s has no sessions, and %d bytes", rule.Name, usage.Bytes)
		}
	}
	return nil
}

// batchEnd returns where a batch ends: early if need be, since late events must open one.
func (t *trial) batchEnd(from, size int) int {
	to := from + 1
	for to < min(from+size, len(t.input)) && !t.input[to].Late {
		to++
	}
	return to
}

// untilAfter returns how far the clock runs after a batch that ends before the input at next:
// not at all, halfway to that input, or all the way.
func (t *trial) untilAfter(next int, clock int64) int64 {
	switch {
	case next == len(t.input):
		return min(t.Until, math.MaxInt64-1) + 1
	case t.input[next].Late:
		return clock
	}
	return clock + (t.input[next].Time-clock)/2*int64(next%3)
}

// lend returns an input as a decoder would: without the fields that nothing reads, and borrowing buffers.
func (t *trial) lend(i int) (engine.Event, [][]byte) {
	e := t.input[i]
	buffer := value.Append(nil, value.OfRecord(e.Fields))
	record, _, _ := value.Decode(buffer) // it has just been encoded
	fields := record.Elems()
	lent := [][]byte{buffer}
	for field, v := range e.Fields {
		if v.Kind() == value.JSON { // it has come back as canonical text, which no decoder makes
			lent = append(lent, []byte(v.Str()))
			fields[field] = value.OfJSON(value.Borrow(lent[len(lent)-1]).Str())
		}
	}
	for field, isRead := range t.net.Read[e.Type] {
		if !isRead {
			fields[field] = value.Value{}
		}
	}
	place := engine.Position{Channel: uint16(t.Rows[i].Channel), Entry: uint64(i)}
	return engine.Event{Time: e.Time, Pos: place, Type: e.Type, Fields: fields, Late: e.Late}, lent
}

// spoil overwrites what a batch has borrowed, so that whatever the engine has kept without copying shows.
func spoil(batch []engine.Event, lent [][]byte) {
	for _, e := range batch {
		clear(e.Fields)
	}
	for _, buffer := range lent {
		clear(buffer)
	}
}
