package clock

import (
	"slices"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live/watermark"
)

// A deploy goes in steps, because an intake drops what its program does not need, and a new rule that waits for
// the absence of such an event would fire falsely.
//
//  1. A tick announces the version. From then on intakes read each message for the old program and for the new.
//  2. Once every slot is ready, a poll notes each partition's last position. Only messages up to there can have
//     been read for the old program alone.
//  3. Once a tick has covered those, the version is given a time From, later than all of them. It does not wait for
//     events that are far ahead of their arrival, which slots turn into dead letters.
//  4. A tick runs up to From exactly. After a barrier, the next is the new version's first.

// maxVersions is how many programs intakes read for at once. A further deploy waits for the next switch.
const maxVersions = 4

// maxReadyLag is how many steps a slot may fall behind and still count as ready. It says so again at each checkpoint.
const maxReadyLag = 1000

// loadPrograms brings all that follows from the list of versions into line with it.
func (c *Clock) loadPrograms() error {
	s := &c.state
	c.programs = nil
	for _, v := range s.Versions {
		p, err := c.options.Programs.Load(v.Number)
		if err != nil {
			return err
		}
		c.programs = append(c.programs, p)
		inputs, _ := record.TopicsOf(p)
		for _, name := range inputs {
			if !slices.ContainsFunc(s.Topics, func(t record.Topic) bool { return t.Name == name }) {
				s.Topics = append(s.Topics, record.Topic{Name: name, First: v.Number, Pulse: watermark.NewPulse()})
			}
		}
	}
	c.applyPrograms()
	return nil
}

// applyPrograms works out which slots run, and how each partition is read.
func (c *Clock) applyPrograms() {
	c.running = record.SlotsOf(c.options.Slots, c.programs[0])
	for _, in := range c.inputs {
		c.describe(in)
	}
}

// announced returns the version that has no From yet, or nil.
func (c *Clock) announced() *record.Version {
	if v := &c.state.Versions[len(c.state.Versions)-1]; v.From == record.Never {
		return v
	}
	return nil
}

func (c *Clock) stepDeploy() error {
	s := &c.state
	if !s.Draining { // Steps are kept for those that are ready, which must not be for ever.
		s.Ready = slices.DeleteFunc(s.Ready, func(id record.SlotID) bool { return c.progressOf(id).Step+maxReadyLag < s.Step.Number })
	}
	if s.Draining && c.drained() {
		c.schedule()
	}
	c.noteDeployed()
	scheduled := len(s.Versions)
	if s.Wanted == s.Versions[scheduled-1].Number || c.stopping() {
		return nil
	}
	if c.announced() != nil {
		scheduled-- // a newer deploy replaces one that is stuck, say for a zone with no node
	}
	if scheduled == maxVersions {
		return nil
	}
	s.Versions = append(s.Versions[:scheduled], record.Version{Number: s.Wanted, From: record.Never, Started: record.Never})
	s.Ready, s.Draining = nil, false
	return c.loadPrograms()
}

func (c *Clock) ready(r *record.Ready) {
	if v := c.announced(); v != nil && v.Number == r.Version && !contains(c.state.Ready, r.Slot) {
		c.state.Ready, c.readyAt = insert(c.state.Ready, r.Slot), c.now
	}
}

// unready returns the slots that the announced version waits for.
func (c *Clock) unready() []record.SlotID {
	slots := record.SlotsOf(c.options.Slots, c.programs[len(c.programs)-1])
	return slices.DeleteFunc(slots, func(id record.SlotID) bool { return contains(c.state.Ready, id) })
}

// needsDrain reports whether every slot is ready, so that the next poll is to note where each partition ends.
func (c *Clock) needsDrain() bool {
	return !c.state.Draining && len(c.state.Ready) > 0 && len(c.unready()) == 0
}

func (c *Clock) noteDrain(p *Poll) {
	if !c.needsDrain() || p.Time <= c.readyAt || len(p.Cursors) < len(p.Partitions) {
		return
	}
	c.state.Draining = true
	for _, cursor := range p.Cursors {
		if in := c.find(cursor.Partition); c.readBefore(in) {
			in.Drain = cursor.Last
		}
	}
}

// readBefore reports whether a version before the announced one may have consumed some of an input.
// If none has, the announced one will see it from the start.
func (c *Clock) readBefore(in *input) bool {
	return slices.ContainsFunc(c.state.Topics, func(t record.Topic) bool {
		return t.Name == in.Seen.Partition.Topic && t.First < c.announced().Number
	})
}

func (in *input) draining() bool { return in.polled && in.Drain.After(in.Covered) }

// drained asks the last tick, since slots take all that later ones cover to have been read for the new version.
func (c *Clock) drained() bool {
	return !slices.ContainsFunc(c.inputs, func(in *input) bool {
		return in.polled && in.Drain.After(c.state.Step.Tick.CoveredOf(in.Seen.Partition))
	})
}

// schedule gives the announced version its From.
func (c *Clock) schedule() {
	s := &c.state
	last := len(s.Versions) - 1
	from := max(s.Watermark, s.Versions[last-1].From)
	for _, in := range c.inputs {
		latest := min(in.Seen.Furthest, order.Add(in.Seen.Newest, record.FarAhead))
		if slices.ContainsFunc(c.programs[:last], func(old *engine.Program) bool {
			return readsMore(c.programs[last], old, in.Seen.Partition.Topic)
		}) {
			latest = max(latest, in.Seen.Passed)
		}
		if in.polled && c.readBefore(in) && latest > record.LongAgo {
			from = max(from, order.Add(latest, 1))
		}
	}
	s.Versions[last].From, s.Ready, s.Draining = from, nil, false
	for _, in := range c.inputs {
		c.noteFirst(last, &in.Seen)
	}
}

// readsMore reports whether next has a type on a topic whose messages old has no use for.
func readsMore(next, old *engine.Program, topic string) bool {
	type reading struct{ format, tagField, tag, pattern, cell string }
	readings := func(p *engine.Program) (list []reading) {
		for _, c := range p.Net.Channels {
			for _, t := range c.Types {
				if typ := p.Net.Types[t]; c.From == topic {
					list = append(list, reading{c.Format, c.TagField, typ.Tag, typ.Pattern, typ.PatternCell})
				}
			}
		}
		return list
	}
	known := readings(old)
	return slices.ContainsFunc(readings(next), func(r reading) bool { return !slices.Contains(known, r) })
}

// nextSwitch returns the time beyond which the running version must not go.
func (c *Clock) nextSwitch() int64 {
	if v := c.state.Versions; len(v) > 1 {
		return v[1].From
	}
	return record.Never
}

// switchDue reports whether the last tick has run all that is the running version's, and the next can begin.
func (c *Clock) switchDue() bool { return c.state.Step.Tick.EndsVersion() && c.lagging() == nil }

// canSwitch reports whether the slots are done with the running version. They may have sent each other tables at its
// end, which a barrier then finds.
func (c *Clock) canSwitch() bool {
	return c.tickIsRun() && len(c.unsaved()) == 0
}

// unsaved returns the slots that the next version has no use for, and that would need steps again after a crash.
// Their zone's nodes may be stopped for good as soon as it runs.
func (c *Clock) unsaved() []record.SlotID {
	next := record.SlotsOf(c.options.Slots, c.programs[1])
	return slices.DeleteFunc(slices.Clone(c.running), func(id record.SlotID) bool {
		return contains(next, id) || c.progressOf(id).Saved == c.state.Step.Number
	})
}

// switchVersion ends the running version.
func (c *Clock) switchVersion() {
	s := &c.state
	s.Versions, c.programs = s.Versions[1:], c.programs[1:]
	c.applyPrograms()
	c.recordHistory()
}

// lagging returns a partition that only the next version reads, and whose past would be late if it began now.
func (c *Clock) lagging() *input {
	for _, in := range c.inputs {
		if in.running || !record.Reads(c.programs[1], in.Seen.Partition.Topic) || in.holdsNothing() || c.runningOn && c.idle(in) {
			continue
		}
		if c.timeOf(in) < c.nextSwitch() {
			return in
		}
	}
	return nil
}

// noteDeployed counts a version as deployed once all slots know its From, and an event of the present is its own.
func (c *Clock) noteDeployed() {
	s := &c.state
	for _, v := range s.Step.Tick.Versions {
		if v.Number > s.Deployed && v.From <= c.now && c.slowest() == s.Step.Number {
			s.Deployed = v.Number
		}
	}
}
