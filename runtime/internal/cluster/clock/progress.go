package clock

import (
	"errors"
	"slices"

	"cep/runtime/internal/cluster/record"
)

var errLost = errors.New("the slots have run steps that the clock's state lacks, so its topic has lost messages; " + record.StartAgain)

func (c *Clock) notice(n *record.Notice) error {
	s := &c.state
	s.Logs.Add(n.Logs...)
	for _, p := range n.Slots {
		if p.Step > s.Step.Number {
			return errLost
		}
		i, found := c.findProgress(p.Slot)
		if !found {
			s.Slots = slices.Insert(s.Slots, i, p)
		}
		// A successor that replays is behind what the last owner has given notice of, which stays true.
		known := &s.Slots[i]
		known.Saved = max(known.Saved, p.Saved)
		if p.Step > known.Step {
			known.Step, known.Due, known.Last = p.Step, p.Due, p.Last
		}
	}
	return nil
}

func (c *Clock) findProgress(id record.SlotID) (int, bool) {
	return slices.BinarySearchFunc(c.state.Slots, id, func(p record.Progress, id record.SlotID) int { return p.Slot.Compare(id) })
}

func (c *Clock) progressOf(id record.SlotID) record.Progress {
	if i, found := c.findProgress(id); found {
		return c.state.Slots[i]
	}
	return record.Progress{Slot: id, Last: record.LongAgo}
}

// slowest returns the last step that every running slot has given notice of.
func (c *Clock) slowest() uint64 {
	step := c.state.Step.Number
	for _, id := range c.running {
		step = min(step, c.progressOf(id).Step)
	}
	return step
}

// behind returns the running slots that have come least far, unless all have run the last step.
func (c *Clock) behind() []record.SlotID {
	slowest := c.slowest()
	return slices.DeleteFunc(slices.Clone(c.running), func(id record.SlotID) bool {
		return slowest == c.state.Step.Number || c.progressOf(id).Step > slowest
	})
}

// saved returns the last step that no slot will need again. The slots of a zone that is only announced may start from
// any step, so until they are ready they count for nothing, and a zone with no node does not fill the clock's topic.
func (c *Clock) saved() uint64 {
	scheduled := c.programs
	if c.announced() != nil {
		scheduled = scheduled[:len(scheduled)-1]
	}
	needing := c.running
	if len(c.programs) > 1 {
		needing = append(record.SlotsOf(c.options.Slots, scheduled...), c.state.Ready...)
	}
	saved := c.state.Step.Number
	for _, id := range needing {
		saved = min(saved, c.progressOf(id).Saved)
	}
	return saved
}
