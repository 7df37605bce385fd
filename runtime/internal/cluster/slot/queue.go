package slot

import (
	"slices"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// A queue holds one version's events that wait for the clock.
type queue struct {
	version  int
	programs record.Programs
	net      *network.Network
	channels map[string][]uint16 // for each input topic, that of each type
	isNew    map[string]bool     // for the topics that have been asked about: see readsFirst

	waiting spillHeap
	// history is for a version that has yet to run. It has the events of topics that the version is the first
	// to read, but for those that tables may take. They are dropped as the clock passes them.
	history spillHeap

	fresh, freshHistory []entry // what the tick at hand adds to each
	prompt              []entry // and what it runs at once
	fields              []value.Value
}

func newQueue(version int, programs record.Programs, s *blobStore) (*queue, error) {
	program, err := programs.Load(version)
	if err != nil {
		return nil, err
	}
	return &queue{
		version: version, programs: programs, net: program.Net, channels: channelsOf(program.Net.Program),
		isNew: map[string]bool{}, waiting: spillHeap{blobs: s}, history: spillHeap{blobs: s},
	}, nil
}

// channelsOf tells apart the channels of a type that comes in by several.
func channelsOf(p *network.Program) map[string][]uint16 {
	channels := map[string][]uint16{}
	for i, c := range p.Channels {
		if c.From == "" {
			continue
		}
		if channels[c.From] == nil {
			channels[c.From] = slices.Repeat([]uint16{uint16(i)}, len(p.Types))
		}
		for _, t := range c.Types {
			channels[c.From][t] = uint16(i)
		}
	}
	return channels
}

// readsFirst reports whether no earlier version has read a topic. All that it has from before the switch
// is then history, which was never this application's to run.
func (q *queue) readsFirst(topic string) (bool, error) {
	isNew, known := q.isNew[topic]
	if known {
		return isNew, nil
	}
	isNew = true
	for version := q.version - 1; version > 0 && isNew; version-- {
		program, err := q.programs.Load(version)
		if err != nil {
			return false, err
		}
		isNew = !record.Reads(program, topic)
	}
	q.isNew[topic] = isNew
	return isNew, nil
}

func (q *queue) partitionOf(e *entry) record.Partition {
	return record.Partition{Topic: q.net.Channels[e.channel].From, Index: int(e.part)}
}

// An inlet is the way into a queue for the items of one partition.
type inlet struct {
	*queue
	channelOf []uint16 // each type
	part      uint16
	isPending bool // its version has yet to run
	isHistory bool
}

// inlet makes room for so many items.
func (q *queue) inlet(p record.Partition, items int, pending bool) (in *inlet, err error) {
	in = &inlet{queue: q, channelOf: q.channels[p.Topic], part: uint16(p.Index), isPending: pending}
	q.fresh = slices.Grow(q.fresh, items)
	if pending {
		in.isHistory, err = q.readsFirst(p.Topic)
	}
	return in, err
}

// add takes an item. One that is from a checkpoint or a state file, where it waited, goes on waiting.
func (in *inlet) add(item *record.Item, hasWaited bool) error {
	if int(item.Type) >= len(in.channelOf) {
		return wire.ErrDamaged
	}
	e := entry{Item: *item, channel: in.channelOf[item.Type], part: in.part}
	if typ := in.net.Types[item.Type]; len(typ.Order) > 0 && e.has(record.Needed) {
		fields, err := in.fieldsOf(&e)
		if err != nil {
			return err
		}
		e.order = engine.OrderOf(typ, fields)
	}
	switch {
	case record.IsPrompt(in.net.Channels[e.channel], in.net.Types[item.Type]) && !in.isPending && !hasWaited:
		e.Flags |= isPrompt
		in.prompt = append(in.prompt, e)
	case in.isHistory && !e.has(record.Shared):
		in.freshHistory = append(in.freshHistory, e)
	default:
		in.fresh = append(in.fresh, e)
	}
	return nil
}

// fieldsOf returns the fields of an entry that is Needed. They are good until the next call.
func (q *queue) fieldsOf(e *entry) (fields []value.Value, err error) {
	q.fields, err = appendFields(q.fields[:0], e, q.net.Types[e.Type])
	return q.fields, err
}

func appendFields(dst []value.Value, e *entry, typ *network.EventType) ([]value.Value, error) {
	start := len(dst)
	dst = append(dst, make([]value.Value, len(typ.Fields))...)
	err := e.ReadFields(dst[start:], typ.Record)
	if typ.Time >= 0 {
		dst[start+typ.Time] = value.OfTime(e.Time)
	}
	return dst, err
}

// takeDue adds what the tick has covered, and takes out what it decides on.
func (q *queue) takeDue(tick *record.Tick, to taker) error {
	q.addFresh(tick)
	place := placeOf(tick, q.version)
	if place > 0 {
		if err := q.waiting.trim(); err != nil {
			return err
		}
		return q.history.take(tick.Until, func([]entry) error { return nil })
	}
	if prompt := q.prompt; len(prompt) > 0 {
		q.prompt = nil
		sortEntries(prompt)
		if err := to.prompt(withoutCopies(prompt, nil)); err != nil {
			return err
		}
	}
	q.waiting.absorb(&q.history)
	if place == 0 {
		if err := q.waiting.take(tick.Until, func(entries []entry) error { return to.due(q, entries) }); err != nil || !tick.EndsVersion() {
			return err
		}
	}
	return q.waiting.take(record.Never, func(entries []entry) error { return to.stranded(q, entries) })
}

func (q *queue) addFresh(tick *record.Tick) {
	sortEntries(q.fresh)
	unpin(q.fresh[countBefore(q.fresh, tick.Real+record.FarAhead):]) // few of a frame's events wait so long
	q.waiting.add(q.fresh)
	sortEntries(q.freshHistory)
	q.history.add(q.freshHistory)
	q.fresh, q.freshHistory = nil, nil
}
