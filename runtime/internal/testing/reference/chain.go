package reference

import (
	"slices"

	"cep/compiler/network"
)

// A chain is how far an attempt has got along a list of steps: the whole sequence, a round, or a side of `and` or `or`.
// It is a value. Whatever moves it returns another, and writes to no slice that the old one has.
//
//	on A then (B then C)+ then D        after A1 B1 C1 B2
//
//	{at: 1, past: A1, own: B1 C1, count: 1, inner: [{at: 0, own: B2, count: 1}]}
type chain struct {
	steps []network.Step
	at    int       // the step that it stands at, or -1 before the first
	past  []binding // of the steps before that
	own   []binding // of that step: its events, or those of its rounds before the current one
	inner []chain   // that step's current round, or its live sides

	count  int  // of that step's events, or of its finished rounds
	closed bool // that step takes no more, whatever its count

	latest    mark // what `prev`, `gap` and `next` go by
	unstarted bool // it is a side of `and` that has taken no event
}

// A binding is an event in the place of a source.
type binding struct {
	source int
	mode   network.Mode
	event  *Event
}

// A mark is an event, or none, with the session's count of events when it came.
type mark struct {
	event *Event
	seen  int
}

// A fate is what has become of a chain. Where its parts have several, the greatest is the whole's.
type fate uint8

const (
	passed   fate = iota // it did not take the event
	withheld             // nor did it, but an `any` has claimed the event for a copy
	taken
	stalled // by `next` or `gap`
	killed  // by `no`, `while` or `until`
)

func (f fate) failed() bool { return f >= stalled }

func isPlain(step *network.Step) bool    { return step.Sides == nil }
func isRepeated(step *network.Step) bool { return len(step.Sides) == 1 }
func isOr(step *network.Step) bool       { return len(step.Sides) > 1 && !step.All }
func isAnd(step *network.Step) bool      { return len(step.Sides) > 1 && step.All }

// beforeFirst stands for the step of a chain that has reached none. It has its minimum, and takes nothing.
var beforeFirst network.Step

func (c chain) step() *network.Step {
	if c.at < 0 {
		return &beforeFirst
	}
	return &c.steps[c.at]
}

// moveTo returns the chain at the start of a later step.
func (c chain) moveTo(index int) chain {
	moved := chain{steps: c.steps, at: index, past: c.bound(), latest: c.latest, unstarted: c.unstarted}
	if step := moved.step(); !isRepeated(step) {
		for _, side := range step.Sides {
			moved.inner = append(moved.inner, chain{steps: side, at: -1, latest: c.latest, unstarted: step.All})
		}
	}
	return moved
}

// withNewRound returns the chain at the start of its group's next round.
func (c chain) withNewRound() chain {
	c.own = c.bound()[len(c.past):]
	c.inner = []chain{{steps: c.step().Sides[0], at: -1}}
	return c
}

// parts returns the inner chains. A round has the last event of the chain around it, and so has an unstarted side.
func (c chain) parts() []chain {
	parts := slices.Clone(c.inner)
	for i := range parts {
		if isRepeated(c.step()) || parts[i].unstarted {
			parts[i].latest = c.latest
		}
	}
	return parts
}

// bound returns what the chain's names stand for, which is all that it holds but for unfinished rounds.
func (c chain) bound() []binding {
	all := slices.Concat(c.past, c.own)
	for _, part := range c.inner {
		if !isRepeated(c.step()) || part.isComplete() {
			all = append(all, part.bound()...)
		}
	}
	return all
}

// has reports whether the chain holds such a binding, in an unfinished round too.
func (c chain) has(such func(binding) bool) bool {
	return slices.ContainsFunc(c.past, such) || slices.ContainsFunc(c.own, such) ||
		slices.ContainsFunc(c.inner, func(part chain) bool { return part.has(such) })
}

func (c chain) hasMinimum() bool {
	switch step := c.step(); {
	case step.Until != nil:
		return c.closed
	case isOr(step):
		return slices.ContainsFunc(c.inner, chain.isComplete)
	case isAnd(step):
		return !slices.ContainsFunc(c.inner, chain.isUnfinished)
	case step.All:
		return c.count == len(step.Sources)
	default:
		return c.count >= step.Min
	}
}

func (c chain) isComplete() bool {
	return c.hasMinimum() && !slices.ContainsFunc(c.steps[c.at+1:], func(step network.Step) bool { return step.Min > 0 })
}

func (c chain) isUnfinished() bool { return !c.isComplete() }

// hasRoom reports whether the chain's step may take one more event at a source of its own, or start one more round.
func (c chain) hasRoom() bool {
	switch step := c.step(); {
	case c.at < 0 || c.closed || isOr(step) || isAnd(step) || slices.ContainsFunc(c.inner, chain.isUnfinished):
		return false
	case step.All:
		return !c.hasMinimum()
	default:
		return step.Max == network.Unlimited || c.count < step.Max
	}
}

// later returns the later steps that the chain can reach, the nearest first.
func (c chain) later() (steps []int) {
	for i := c.at + 1; i < len(c.steps) && c.hasMinimum(); i++ {
		steps = append(steps, i)
		if c.steps[i].Min > 0 {
			break
		}
	}
	return steps
}

// open returns the steps at whose first sources the chain could take an event. Its parts have theirs besides.
func (c chain) open() []int {
	if c.hasRoom() {
		return append(c.later(), c.at)
	}
	return c.later()
}

// sourcesAt returns the first sources of an open step, less those of an `and` that have their event.
func (c chain) sourcesAt(index int) []int {
	sources := firstSources(&c.steps[index])
	if index == c.at && c.step().All {
		for _, b := range c.own {
			sources = slices.DeleteFunc(sources, func(source int) bool { return source == b.source })
		}
	}
	return sources
}

func firstSources(step *network.Step) []int {
	sources := slices.Clone(step.Sources)
	for _, side := range step.Sides {
		sources = append(sources, firstSources(&side[0])...)
	}
	return sources
}

// canTake reports whether there is a source, at any depth, at which the chain could take an event.
func (c chain) canTake() bool {
	return len(c.open()) > 0 || slices.ContainsFunc(c.inner, chain.canTake)
}

// canWait reports whether it could take one there that is not the key's very next.
func (c chain) canWait() bool {
	waits := func(index int) bool { return c.steps[index].Mode != network.Next }
	return slices.ContainsFunc(c.open(), waits) || slices.ContainsFunc(c.inner, chain.canWait)
}

// eachPart moves the chain's parts, from left to right, and returns what comes of that for the chain.
func (c chain) eachPart(move func(part chain) (chain, fate)) (chain, fate) {
	step, parts, whole := c.step(), c.parts(), passed
	c.inner = nil
	for _, part := range parts {
		part, f := move(part)
		switch {
		case isOr(step) && f.failed():
			continue
		case isOr(step) && part.isComplete():
			c.inner = []chain{part}
			return c, f
		case isRepeated(step) && f == stalled:
			return c.close(stalled)
		}
		c.inner = append(c.inner, part)
		whole = max(whole, f)
	}
	if isOr(step) && c.inner == nil {
		return c, stalled
	}
	return c, whole
}

// close ends a repetition for good, and leaves out its current round. Below its minimum, the chain fails.
func (c chain) close(failure fate) (chain, fate) {
	if !c.hasMinimum() {
		return c, failure
	}
	c.closed, c.inner = true, nil
	return c, passed
}
