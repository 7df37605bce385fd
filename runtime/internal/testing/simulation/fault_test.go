package simulation

import "slices"

func (w *world) injectFault() {
	n, p := w.nodes[w.rng.IntN(len(w.nodes))], w.plan[w.rng.IntN(len(w.plan))]
	switch fault := w.rng.IntN(20); {
	case fault < 3:
		w.tell("%s crashes", n.name)
		w.crash(n)
		w.at(w.now+w.outage(), func() { w.forget(n) })
		w.at(w.now+w.outage(), w.addNode)
	case fault < 6:
		w.tell("%s freezes, and is replaced", n.name)
		w.freeze(n, w.upTo(400*ms))
		w.replace(n)
	case fault < 8:
		w.tell("%s is delayed", n.name)
		w.freeze(n, w.outage())
	case fault < 12 && len(n.handles) > 0:
		w.tell("%s loses something that it has open", n.name)
		n.handles[w.rng.IntN(len(n.handles))].end(errDropped)
	case fault < 14:
		w.tell("%v is to move to %s", p.seat, n.name)
		p.owner, w.replan = n, true
	case fault < 17:
		p.standby, w.replan = n, true
	case fault == 17 && w.chance(3):
		w.tell("the broker crashes")
		w.forgetAcks()
		for _, n := range w.nodes {
			n.disconnect()
		}
	case fault == 18:
		w.tell("the admin API is down")
		w.adminDown = w.now + w.outage()
	case fault == 19:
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

func (w *world) freeze(n *node, d int64) {
	n.frozen = max(n.frozen, w.now+d)
	w.at(n.frozen, func() { w.replan = true })
}

// replace has the broker let go of all that a node has open. The node finds out some time after it wakes.
func (w *world) replace(n *node) {
	w.seen.zombies++
	n.zombie = w.now
	for _, h := range n.handles {
		h.released = true
		w.at(n.frozen+w.upTo(300*ms), func() { h.end(errDropped) })
	}
	w.forget(n)
}

func (n *node) disconnect() {
	for len(n.handles) > 0 {
		n.handles[0].end(errDropped)
	}
}

// crash leaves a node's tasks to end by themselves, with no effect on anything.
func (w *world) crash(n *node) {
	if step := &w.state.Step; step.Awaited && step.Stage > 0 {
		w.seen.midTick++
	}
	n.dead, n.frozen = true, 0
	n.stop()
	n.disconnect()
	w.nodes = slices.DeleteFunc(w.nodes, func(other *node) bool { return other == n })
}
