package reference

import (
	"slices"

	"cep/compiler/network"
)

// A turn shows one event to the chains of one attempt.
//
// Its methods take the bindings that a chain sees outside itself: those of the earlier steps of each chain around it.
// So inside a round, a name of the group stands for that round's events alone.
type turn struct {
	delivery
	event     *Event
	takesAny  bool // the attempt is a copy, or new
	wantsCopy bool // an `any` has claimed the event
}

// scopeOf returns the scope of a filter or a condition that is tested for a chain.
func (t *turn) scopeOf(c chain, outside []binding) scope {
	seen := &attempt{chain: chain{at: -1, past: slices.Concat(outside, c.bound()), latest: c.latest}}
	return scope{session: t.session, attempt: seen, this: t.event}
}

// fits reports whether the event has the type, the key, the gap and the filter of a source.
func (t *turn) fits(c chain, outside []binding, index int) bool {
	source := t.Sources[index]
	if !slices.Contains(t.sources, index) {
		return false
	}
	if gap := source.Gap; gap != nil && c.latest.event != nil {
		if elapsed := t.event.Time - c.latest.event.Time; elapsed < gap.Min || elapsed > gap.Max {
			return false
		}
	}
	return source.Filter == nil || t.scopeOf(c, outside).eval(source.Filter).Bool()
}

func (t *turn) fitsAny(c chain, outside []binding, sources []int) bool {
	return slices.ContainsFunc(sources, func(source int) bool { return t.fits(c, outside, source) })
}

func (t *turn) isAdjacent(c chain) bool { return c.latest.event == nil || c.latest.seen == t.seen-1 }

// sourceAt returns the leftmost first source of an open step that the event fits, or -1.
func (t *turn) sourceAt(c chain, outside []binding, index int) int {
	if c.steps[index].Mode == network.Next && !t.isAdjacent(c) {
		return -1
	}
	for _, source := range c.sourcesAt(index) {
		if t.fits(c, outside, source) {
			return source
		}
	}
	return -1
}

// guard tests the event against each `no` and `next no` that is active.
func (t *turn) guard(c chain, outside []binding) (chain, fate) {
	step := c.step()
	if c.hasMinimum() && (t.fitsAny(c, outside, step.No) || t.isAdjacent(c) && t.fitsAny(c, outside, step.NotNext)) {
		return c, killed
	}
	return c.eachPart(func(part chain) (chain, fate) { return t.guard(part, slices.Concat(outside, c.past)) })
}

// show shows the event to a chain. If it is not on offer, the chain can only miss it.
func (t *turn) show(c chain, outside []binding, onOffer bool) (chain, fate) {
	c, f := t.showSteps(c, outside, onOffer)
	switch {
	case f == taken:
		c.latest, c.unstarted = mark{t.event, t.seen}, false
	case c.isUnfinished() && !c.unstarted && !c.canWait():
		f = max(f, stalled)
	}
	return c, f
}

// claims returns the chain's step and those that it can reach, in the order of their claims on an event.
func claims(c chain) []int {
	var greedy, others []int
	for _, index := range slices.Insert(c.later(), 0, c.at) {
		switch {
		case index < 0:
		case c.steps[index].While != nil:
			greedy = append(greedy, index)
		default:
			others = slices.Insert(others, 0, index)
		}
	}
	return append(greedy, others...)
}

// showSteps tries each claim once. A step can change the chain and yet pass the event on, as a `while` that closes does.
func (t *turn) showSteps(c chain, outside []binding, onOffer bool) (chain, fate) {
	var tried []int
	whole := passed
	for whole < taken {
		left := slices.DeleteFunc(claims(c), func(index int) bool { return slices.Contains(tried, index) })
		if len(left) == 0 {
			break
		}
		index, f, free := left[0], passed, onOffer && whole == passed
		tried = append(tried, index)
		switch {
		case index == c.at:
			c, f = t.showStep(c, outside, free)
		case !free || t.sourceAt(c, outside, index) < 0:
		case t.withholds(&c.steps[index]):
			f = withheld
		default:
			c, f = t.showStep(c.moveTo(index), outside, true)
		}
		whole = max(whole, f)
	}
	return c, whole
}

// withholds reports whether a step that the event fits leaves it to a copy of the attempt.
func (t *turn) withholds(step *network.Step) bool {
	withholds := step.Mode == network.Any && !t.takesAny
	t.wantsCopy = t.wantsCopy || withholds
	return withholds
}

// showStep shows the event to the step at which a chain stands.
func (t *turn) showStep(c chain, outside []binding, onOffer bool) (chain, fate) {
	step, source := c.step(), -1
	if onOffer && c.hasRoom() {
		source = t.sourceAt(c, outside, c.at)
	}
	switch {
	case isRepeated(step) && source >= 0:
		return t.showRound(c.withNewRound(), outside, true)
	case isRepeated(step):
		return t.showRound(c, outside, onOffer)
	case !isPlain(step):
		return t.showSides(c, outside, onOffer)
	case source < 0:
		return c, passed
	case t.withholds(step):
		return c, withheld
	}
	with := c
	with.own = append(slices.Clip(c.own), binding{source, step.Mode, t.event})
	return t.countOne(c, with, outside)
}

func (t *turn) showRound(c chain, outside []binding, onOffer bool) (chain, fate) {
	with, f := c.eachPart(func(round chain) (chain, fate) { return t.show(round, slices.Concat(outside, c.past), onOffer) })
	if f == taken && c.inner[0].isUnfinished() && with.inner[0].isComplete() {
		return t.countOne(c, with, outside)
	}
	return with, f
}

func (t *turn) showSides(c chain, outside []binding, onOffer bool) (chain, fate) {
	step := c.step()
	return c.eachPart(func(side chain) (chain, fate) {
		moved, f := t.show(side, slices.Concat(outside, c.past), onOffer)
		switch {
		case step.All && f != passed && f != stalled:
			onOffer = false
		case !step.All && step.Mode == network.Any && side.at < 0 && f != taken:
			f = stalled // another copy, or another attempt, enters by this side
		}
		return moved, f
	})
}

// countOne counts an event or a finished round, and tests `while` or `until`. It has the chain without that and with it.
func (t *turn) countOne(without, with chain, outside []binding) (chain, fate) {
	step := with.step()
	with.count++
	if step.While != nil && !t.scopeOf(with, outside).eval(step.While).Bool() {
		return without.close(killed)
	}
	if step.Until != nil && with.count >= step.Min {
		with.closed = t.scopeOf(with, outside).eval(step.Until).Bool()
		if !with.closed && with.count == step.Max {
			return with, killed
		}
	}
	return with, taken
}
