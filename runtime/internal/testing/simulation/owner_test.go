package simulation

import (
	"fmt"
	"slices"

	"cep/internal/codec"
	"cep/runtime/internal/cluster/intake"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
)

// An owner drives a slot and its intake as a node does. It starts as a standby.
type owner struct {
	lease
	follower *slot.Follower
	claimed  int // the length of the state topic with its claim, or 0
	next     int // in the state topic, and then in the log
	slot     *slot.Slot

	intake    *intake.Intake
	topics    []string
	delivered []*entry
	taken     []*entry
	unsaved   int // records since the last checkpoint
}

func (w *world) newStandby(h *home) *owner {
	o := slot.Options{ID: h.id, Slots: w.slots, Programs: w.program}
	if w.spills {
		o.NewStore, o.NewSpool, o.Memory = newDisk, newSpool, 1
	}
	h.standby = &owner{lease: lease{world: w, home: h}, follower: slot.NewFollower(o)}
	w.processes = append(w.processes, h.standby)
	return h.standby
}

func (o *owner) claim() {
	h := o.home
	h.owner, h.standby, h.state.writer = o, nil, o
	h.state.append(record.Encode(&record.Claim{}))
	o.claimed = len(h.state.records)
}

func (o *owner) step() (bool, error) {
	if o.slot == nil {
		return o.follow()
	}
	const choices = 6
	first := o.rng.IntN(choices)
	for i := range choices {
		switch choice := (first + i) % choices; {
		case choice < 2 && len(o.writes) > 0:
			return true, o.land()
		case choice == 2 && o.next < len(o.home.log.records):
			return true, o.read()
		case choice == 3 && o.consume():
			return true, nil
		case choice == 4 && len(o.taken) > 0:
			o.flush()
			return true, nil
		case choice == 5 && o.slot.CanCheckpoint() && (o.unsaved >= o.checkpointEvery || o.slot.Deploying()):
			return true, o.checkpoint()
		}
	}
	return false, nil
}

func (o *owner) follow() (bool, error) {
	state := &o.home.state
	if o.claimed > 0 && state.trimmed >= o.claimed {
		return true, errFenced // a successor has trimmed its claim away
	}
	if o.next = max(o.next, state.trimmed); o.next == len(state.records) {
		return false, nil
	}
	o.next++
	if err := o.follower.Read(state.records[o.next-1]); err != nil || o.next != o.claimed {
		return true, err
	}
	if o.home.owner != o {
		return true, errFenced
	}
	o.next = max(int(o.follower.Log().Entry)+1, o.home.log.trimmed)
	var err error
	if o.slot, err = o.follower.Slot(); err != nil {
		return true, err
	}
	o.tell("%v resumes at entry %d of its log", o.home.id, o.next)
	if o.home.id.Zone == "" {
		o.intake = intake.New(intake.Options{Slots: o.slots, Programs: o.program})
	}
	err = o.followTick()
	o.sendReady()
	return true, err
}

func (o *owner) read() error {
	if o.next < o.home.log.trimmed {
		return errFenced
	}
	before := o.slot.Tick()
	o.next, o.unsaved = o.next+1, o.unsaved+1
	if err := o.slot.Apply(o.home.log.records[o.next-1], o); err != nil || o.slot.Tick() == before {
		return err
	}
	if before == nil || len(before.Versions) > 1 || len(o.slot.Tick().Versions) > 1 {
		o.topics = nil
	}
	return o.followTick()
}

func (o *owner) followTick() error {
	if o.intake == nil {
		return nil
	}
	err := o.intake.Follow(o.slot.Tick())
	if o.topics == nil {
		o.topics = o.intake.Topics()
	}
	return err
}

// consume has the broker deliver an entry, in any order, or takes one that it has delivered.
func (o *owner) consume() bool {
	if len(o.delivered) == 0 || o.chance(2) {
		for i, first := 0, o.rng.IntN(2); o.home.owner == o && i < len(o.unacked); i++ {
			e := o.unacked[(first+i)%len(o.unacked)]
			pause, paused := record.PauseOf(o.slot.Paused(), e.partition.id)
			if e.slot == o.home.id.Index && e.consumer != o && slices.Contains(o.topics, e.partition.id.Topic) &&
				(!paused || !e.position.After(pause.After)) {
				e.consumer, o.delivered = o, append(o.delivered, e)
				return true
			}
		}
	}
	if len(o.delivered) == 0 {
		return false
	}
	e := o.delivered[0]
	if o.delivered = o.delivered[1:]; !slices.Contains(o.topics, e.partition.id.Topic) {
		e.consumer = nil // a deploy has closed the consumer
		return true
	}
	for i, m := range e.messages {
		o.intake.Take(&intake.Message{
			Message:   codec.Message{Payload: m.payload, PublishTime: e.published},
			Partition: e.partition.id, Position: e.position, Index: i, Slot: e.slot,
		}, o.now)
	}
	o.taken = append(o.taken, e)
	return true
}

func (o *owner) flush() {
	flush, taken := o.intake.Flush(), o.taken
	for _, f := range flush.Frames {
		o.sendLog(&o.homeOf(f.To).log, f.Data, frames, 0)
	}
	o.sendLog(&o.clock.log, flush.Report, frames, 0)
	o.taken = nil
	o.send(write{to: o, after: frames, do: func() error { o.acknowledge(taken); return nil }})
}

func (t *lease) sendLog(to *topic, data []byte, c, after class) {
	t.send(write{to, c, after, func() error { t.appendLog(to, data); return nil }})
}

func (o *owner) checkpoint() error {
	h, through, first := o.home, o.next, -1
	o.unsaved = 0
	full, err := o.slot.Checkpoint(at(through-1), func(data []byte) error {
		o.send(write{&h.state, others, derived | others, func() error {
			if first < 0 {
				first = len(h.state.records)
			}
			return o.writeState(h, o, data)
		}})
		return nil
	})
	o.send(write{&h.state, others, 0, func() error {
		if h.owner != o && !o.flaw.noFence {
			return errFenced
		}
		if h.log.trimmed = max(h.log.trimmed, through); full {
			h.state.trimmed = max(h.state.trimmed, first)
		}
		return nil
	}})
	o.sendReady()
	return err
}

func (o *owner) sendReady() {
	if ready := o.slot.Ready(); ready != nil {
		o.sendLog(&o.clock.log, ready, others, others)
	}
}

func (o *owner) Result(r *slot.Result) error {
	p := producer{o.home.id, r.Partition}
	o.send(write{p, others, 0, func() error {
		if o.isNew(p, r.Number) {
			o.results = append(o.results, r)
		}
		return nil
	}})
	return nil
}

func (o *owner) Reject(r *slot.Reject) error {
	p := producer{slot: o.home.id}
	o.send(write{p, others, 0, func() error {
		if o.isNew(p, r.Number) {
			o.rejects = append(o.rejects, r)
		}
		return nil
	}})
	return nil
}

func (o *owner) Derive(to record.SlotID, data []byte) error {
	if to == o.home.id {
		return fmt.Errorf("%v sends to itself through the broker", to)
	}
	o.seen.crossings++
	o.sendLog(&o.homeOf(to).log, data, derived, 0)
	return nil
}

func (o *owner) Notify(data []byte) error {
	o.sendLog(&o.clock.log, data, others, derived)
	return nil
}
