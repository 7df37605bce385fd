package slot

import (
	"errors"
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// A stage is run in batches, so that what is decoded and what comes out stays small, even when one tick takes in
// a year, or one instant has a million events. Every slot keeps the room of its largest.
// Where they are cut does not show in the output.
const (
	batchEvents  = 256
	batchBytes   = 256 << 10
	shortestSpan = int64(time.Millisecond) // of timers in a batch; it doubles while they give little
)

// A round is a tick that has stages left to run.
type round struct {
	stage  int   // the next
	from   int64 // where the tick before ended
	events tickEvents
}

// runStage runs the next stage.
func (s *Slot) runStage(out Sink) error {
	stage := s.round.stage
	derived, err := s.inbox.arrivals(s.tick.Number, stage, s.rules.program)
	if err != nil {
		return err
	}
	b := batcher{Slot: s, events: s.round.events, derived: derived, repeats: order.NewRepeats(s.rules.program.Net.Program)}
	sender := sender{slot: s, out: out, mark: record.Mark{Sender: s.options.ID, Tick: s.tick.Number, Stage: stage}}
	if err := b.runAll(&sender); err != nil {
		return err
	}
	if err := sender.flush(); err != nil {
		return err
	}
	s.round.stage++
	if s.round.stage < s.rules.program.Net.Stages {
		return nil
	}
	err, s.round = errors.Join(s.round.events.free(), s.inbox.dropThrough(s.tick.Number)), nil
	if err == nil {
		err = s.carryOutOrders()
	}
	if err != nil {
		return err
	}
	return s.lendTables(out)
}

// A batcher takes one stage through a tick's events, and those that earlier stages have derived.
type batcher struct {
	*Slot
	events  tickEvents
	derived arrivals
	repeats *order.Repeats
}

func (b *batcher) runAll(sender *sender) error {
	r := b.rules
	for from, span := b.round.from, shortestSpan; from < b.tick.Until || !b.events.isEmpty(); r.reset() {
		until := b.tick.Until
		if next, ok := r.shard.NextFiring(); ok {
			until = min(until, order.Add(max(next, from), span))
		}
		until, err := b.fill(from, until)
		if err != nil {
			return err
		}
		if err := r.shard.Run(b.round.stage, r.events, r.derived, until, &r.output); err != nil {
			return err
		}
		if err := b.publish(&r.output, sender.out); err != nil {
			return err
		}
		if err := sender.send(r.output.Derived); err != nil {
			return err
		}
		from = until
		if len(r.output.Results)+len(r.output.Derived) < batchEvents {
			span = order.Add(span, span)
		} else {
			span = max(shortestSpan, span/2)
		}
	}
	return nil
}

// fill decodes a batch of what lies below until, and returns the time at which it ends.
func (b *batcher) fill(from, until int64) (int64, error) {
	r := b.rules
	afterDerived := false
	for count, bytes := 0, 0; ; count++ {
		e, err := b.events.peek()
		if err != nil {
			return 0, err
		}
		full, late := count >= batchEvents || bytes >= batchBytes, e != nil && (e.Time < b.tick.Watermark || e.has(isPrompt))
		d := b.derived.peek()
		isDerived := d != nil && !late && (e == nil || d.Precedes(&engine.Event{Time: e.Time, Pos: e.pos()}))
		switch {
		case late && full:
			return from, nil
		case isDerived && d.Stamp.Time < until:
			if full && afterDerived && d.Stamp.MayBeginRunAfter(r.derived[len(r.derived)-1].Stamp) {
				return d.Stamp.Time, nil
			}
			r.derived = append(r.derived, *d)
			r.hits = r.router.Route(&r.derived[len(r.derived)-1].Event, r.hits)
			err = b.derived.skip()
		case !late && (e == nil || e.Time >= until):
			return until, nil
		case full:
			return e.Time, nil
		default:
			bytes += len(e.Body)
			err = b.decode(e, late)
			b.events.skip()
		}
		afterDerived = isDerived
		if err != nil {
			return 0, err
		}
	}
}

// decode adds an event to the batch, if anything takes it.
func (b *batcher) decode(from *entry, late bool) error {
	if !from.has(record.Needed) || late && !from.has(record.Shared) {
		return nil
	}
	e, err := b.rules.decode(from)
	if err != nil {
		return err
	}
	e.Late = late
	switch repeat := b.repeats.Seen(&e); {
	case from.has(record.Ran):
	case !repeat:
		b.rules.events = append(b.rules.events, e)
	case b.round.stage == 0 && from.has(record.Reporter):
		b.status.Repeats++
	}
	return nil
}
