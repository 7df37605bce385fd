package slot

import (
	"cmp"
	"slices"
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// A stage is run in batches, so that what is decoded and what comes out stays small,
// even when one tick takes in a year. Every slot keeps the room of its largest.
// Where they are cut does not show in the output.
const (
	batchEvents  = 256
	shortestSpan = int64(time.Millisecond) // of timers in a batch; it doubles while they give little
)

// A round is a tick that has stages left to run.
type round struct {
	stage   int   // the next
	from    int64 // where the tick before ended
	late    []placed
	events  []placed
	derived []engine.Derived // by the stages so far, in order
}

// runStage runs the next stage.
func (s *Slot) runStage(out Sink) error {
	if err := s.collectDerived(); err != nil {
		return err
	}
	stage := s.round.stage
	sender := sender{slot: s, out: out, mark: record.Mark{Sender: s.options.ID, Tick: s.tick.Number, Stage: stage}}
	if err := s.runBatches(&sender); err != nil {
		return err
	}
	if err := sender.flush(); err != nil {
		return err
	}
	if s.round.stage++; s.round.stage < s.rules.program.Net.Stages {
		return nil
	}
	s.round = nil
	return s.lendTables(out)
}

func (s *Slot) runBatches(sender *sender) error {
	r, stage := s.rules, s.round.stage
	late, events, derived := s.round.late, s.round.events, s.round.derived
	repeats := order.NewRepeats(r.program.Net.Program)
	for from, span := s.round.from, shortestSpan; from < s.tick.Until || len(late) > 0; late = nil {
		until := s.batchEnd(from, span, events)
		n, _ := slices.BinarySearchFunc(events, until, func(p placed, t int64) int { return cmp.Compare(p.time, t) })
		m, _ := slices.BinarySearchFunc(derived, until, func(d engine.Derived, t int64) int { return cmp.Compare(d.Stamp.Time, t) })
		if err := s.decodeBatch(late, events[:n], repeats); err != nil {
			return err
		}
		if err := r.shard.Run(stage, r.events, derived[:m], until, &r.output); err != nil {
			return err
		}
		if err := s.publish(&r.output, sender.out); err != nil {
			return err
		}
		if err := sender.send(r.output.Derived); err != nil {
			return err
		}
		if len(r.output.Results)+len(r.output.Derived) < batchEvents {
			span = order.Add(span, span)
		} else {
			span = max(shortestSpan, span/2)
		}
		from, events, derived = until, events[n:], derived[m:]
		r.reset()
	}
	return nil
}

// batchEnd returns where the batch that starts at from ends. It never parts the events of one instant.
func (s *Slot) batchEnd(from, span int64, events []placed) int64 {
	until := s.tick.Until
	if len(events) > batchEvents {
		until = min(until, events[batchEvents-1].time+1)
	}
	if next, ok := s.rules.shard.NextFiring(); ok {
		until = min(until, order.Add(max(next, from), span))
	}
	return until
}

func (s *Slot) decodeBatch(late, events []placed, repeats *order.Repeats) error {
	for i, list := range [][]placed{late, events} {
		for _, p := range list {
			e, err := s.rules.decode(p)
			if err != nil {
				return err
			}
			if e.Late = i == 0; !repeats.Seen(&e) {
				s.rules.events = append(s.rules.events, e)
			} else if s.round.stage == 0 && p.item.Flags&record.Reporter != 0 {
				s.status.Repeats++
			}
		}
	}
	return nil
}
