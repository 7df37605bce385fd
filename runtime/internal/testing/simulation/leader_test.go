package simulation

import (
	"slices"

	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/record"
)

// A leader drives the clock as a node does.
type leader struct {
	lease
	machine *clock.Clock
	next    int // in the log
	// A poll reads the time, the cursors, and is handed over, in three steps.
	poll    *clock.Poll
	answers bool
}

func (w *world) elect() error {
	h := &w.clock
	l := &leader{lease: lease{world: w, home: h}}
	h.owner, h.state.writer = l, l
	var committed []byte
	for _, data := range h.state.records[h.state.trimmed:] {
		if clock.IsState(data) {
			committed = data
		}
	}
	h.state.append(record.Encode(&record.Claim{}))
	o := clock.Options{Slots: w.slots, Programs: w.program, Version: 1, Idle: second, MaxHeld: w.maxHeld}
	if w.style == inPieces {
		o.Idle = record.Never
	}
	var err error
	if l.machine, err = clock.New(o, committed); err != nil {
		return err
	}
	l.next = max(int(l.machine.Log().Entry)+1, h.log.trimmed)
	w.processes = append(w.processes, l)
	w.tell("a new leader resumes at entry %d of its log", l.next)
	return nil
}

func (l *leader) step() (bool, error) {
	if len(l.writes) > 0 {
		return true, l.land()
	}
	unread := l.next < len(l.home.log.records)
	switch {
	case (l.poll != nil || l.now >= l.machine.NextPoll()) && (!unread || l.chance(3)):
		if !l.stepPoll() {
			return true, nil
		}
		if err := l.machine.Poll(*l.poll); err != nil {
			return true, err
		}
		l.poll, l.answers = nil, false
	case unread:
		l.next++
		if err := l.machine.Read(l.home.log.records[l.next-1], at(l.next-1), l.now); err != nil {
			return true, err
		}
	default:
		return l.work(), nil
	}
	l.work()
	return true, nil
}

// stepPoll reports whether the poll is complete.
func (l *leader) stepPoll() bool {
	if l.poll == nil {
		l.poll = &clock.Poll{Time: l.now}
		return false
	}
	if l.answers {
		return true
	}
	inputs, outputs := l.machine.Topics()
	for _, p := range l.partitions {
		if p.created <= l.now && slices.Contains(inputs, p.id.Topic) {
			l.poll.Cursors = append(l.poll.Cursors, p.cursor())
		}
	}
	for _, topic := range outputs {
		l.poll.Outputs = append(l.poll.Outputs, record.Output{Topic: topic, Partitions: l.outputPartitions})
	}
	l.answers = true
	return false
}

func (l *leader) work() bool {
	w := l.machine.Work()
	if w == nil {
		return false
	}
	if !l.flaw.sendBeforeCommit {
		l.commit(w)
	}
	if w.Barrier != nil {
		l.sendLog(&l.home.log, w.Barrier, others, others)
	}
	for _, data := range w.Send {
		l.send(write{do: func() error { return l.observe(data) }, class: others, after: others})
		for _, to := range w.To {
			l.sendLog(&l.homeOf(to).log, data, frames, others)
		}
	}
	if l.flaw.sendBeforeCommit {
		l.commit(w)
	}
	return true
}

func (l *leader) commit(w *clock.Work) {
	if w.Commit == nil {
		return
	}
	h := l.home
	l.send(write{&h.state, others, anything, func() error {
		if err := l.writeState(h, l, w.Commit); err != nil {
			return err
		}
		h.state.trimmed, h.log.trimmed = len(h.state.records)-1, max(h.log.trimmed, int(w.Log.Entry)+1)
		return nil
	}})
}

// observe notes what the clock has decided, for the reference.
func (w *world) observe(data []byte) error {
	r, err := record.Decode(data)
	switch r := r.(type) {
	case *record.Pace:
		w.tell("pace %d pauses %v", r.Number, r.Paused)
		w.seen.pauses += len(r.Paused)
	case *record.Tick:
		if r.Number > w.tick.Number {
			w.tell("tick %d until %s covers %v for %v", r.Number, timeText(r.Until), r.Covered, r.Versions)
			w.tick, w.ran[r.Versions[0].Number] = *r, r.Versions[0]
		}
	}
	return err
}
