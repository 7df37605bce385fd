package simulation

import "slices"

func (w *world) injectFault() {
	p := w.processes[w.rng.IntN(len(w.processes))]
	if w.clock.owner != nil && w.chance(4) {
		p = w.clock.owner
	}
	t, who := p.base(), "the leader"
	o, isOwner := p.(*owner)
	if isOwner {
		who = t.home.id.String()
	}
	switch fault := w.rng.IntN(12); {
	case fault < 4:
		w.tell("%s crashes", who)
		if isOwner && o.slot != nil && o.unsaved > 0 && o.slot.Tick() != nil && !o.slot.CanCheckpoint() {
			w.seen.midTick++
		}
		w.end(p)
	case fault < 7 && t.home.owner == p:
		w.tell("%s freezes, and is replaced", who)
		w.seen.zombies++
		t.frozen = w.now + w.upTo(400*ms)
		w.vacate(t.home)
	case fault < 9:
		w.tell("%s is delayed", who)
		t.frozen = w.now + w.outage()
	case fault < 11 && isOwner && t.home.standby == nil:
		w.newStandby(t.home)
	case fault == 11 && w.chance(3):
		w.tell("the broker crashes")
		w.forgetAcks()
		for len(w.processes) > 0 {
			w.end(w.processes[0])
		}
	case fault == 11:
		w.outputPartitions++
	}
}

// outage is mostly short, and sometimes longer than the idle time, or than a gap in the polls.
func (w *world) outage() int64 {
	if w.chance(12) {
		return w.upTo(4 * second)
	}
	return w.upTo(100 * ms)
}

func (w *world) vacate(h *home) { h.owner, h.vacant = nil, w.now+w.outage() }

// end removes a process, with the writes that it has not completed.
func (w *world) end(p process) {
	i := slices.Index(w.processes, p)
	if i < 0 {
		return
	}
	w.processes = slices.Delete(w.processes, i, i+1)
	switch h := p.base().home; p {
	case h.owner:
		w.vacate(h)
	case h.standby:
		h.standby = nil
	}
}
