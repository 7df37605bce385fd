package slot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// rules are a slot's share of one version of the program.
type rules struct {
	version  int
	program  *engine.Program
	shard    *engine.Shard
	store    Store
	router   *engine.Router
	encoder  *codec.Encoder
	channels map[string][]uint16 // for each input topic, that of each type

	// Room for one call of the engine.
	events []engine.Event
	fields []value.Value
	hits   []engine.Hit
	output engine.Output
}

// switchTo makes a version the one that runs. What has not changed keeps its state.
func (s *Slot) switchTo(version int) error {
	if s.rules != nil && s.rules.version == version {
		return nil
	}
	old := s.rules
	next, err := newRules(s.options, version)
	if err != nil {
		return err
	}
	s.rules, s.saved.fullBytes = next, 0
	if old == nil {
		return nil
	}
	s.status.Add(old.shard.Counts())
	s.firedBefore = s.firingsWith(old)
	if next != nil {
		err = old.shard.Checkpoint(true, func(entry []byte) error { return next.shard.Adopt(slices.Clone(entry)) })
	}
	return errors.Join(err, old.close())
}

// newRules returns nil if the version does not use the slot.
func newRules(o Options, version int) (*rules, error) {
	program, err := o.Programs(version)
	if err != nil {
		return nil, fmt.Errorf("loading version %d of the program: %w", version, err)
	}
	if o.ID.Zone != "" && !slices.Contains(program.Zones(), o.ID.Zone) {
		return nil, nil
	}
	r := &rules{
		version: version, program: program, router: program.NewRouter(),
		encoder: codec.NewEncoder(program.Net.Program), channels: channelsOf(program.Net.Program),
	}
	options := engine.Options{Checkpoints: true}
	if o.NewStore != nil {
		r.store = o.NewStore()
		options.Store, options.Memory = r.store, o.Memory
	}
	r.shard = program.NewShard(engine.Share{Index: o.ID.Index, Count: o.Slots, Zone: o.ID.Zone}, options)
	return r, nil
}

// channelsOf tells apart the channels of a type that comes in by several.
func channelsOf(p *network.Program) map[string][]uint16 {
	channels := map[string][]uint16{}
	for i, c := range p.Channels {
		if c.From == "" {
			continue
		}
		if channels[c.From] == nil {
			channels[c.From] = make([]uint16, len(p.Types))
		}
		for _, t := range c.Types {
			channels[c.From][t] = uint16(i)
		}
	}
	return channels
}

func (r *rules) close() error {
	if r == nil || r.store == nil {
		return nil
	}
	return r.store.Drop()
}

// A placed is an event that has yet to be decoded, with all that orders it.
type placed struct {
	time int64
	pos  engine.Position
	item *record.Item
}

// inOrder lists the items of the lists in the order in which they take effect.
func (r *rules) inOrder(lists []partitionItems) []placed {
	n := 0
	for _, l := range lists {
		n += len(l.items)
	}
	list := make([]placed, 0, n)
	for _, l := range lists {
		channels := r.channels[l.partition.Topic]
		for i := range l.items {
			item := &l.items[i]
			pos := engine.Position{
				Part: uint16(l.partition.Index), Index: item.Index,
				Ledger: uint64(item.Position.Ledger), Entry: uint64(item.Position.Entry),
			}
			if int(item.Type) < len(channels) {
				pos.Channel, pos.Order = channels[item.Type], r.orderOf(item)
			}
			list = append(list, placed{item.Time, pos, item})
		}
	}
	slices.SortFunc(list, func(a, b placed) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return a.pos.Compare(b.pos)
	})
	return list
}

// orderOf finds an item's `@order` among its fields.
func (r *rules) orderOf(item *record.Item) engine.Order {
	typ := r.program.Net.Types[item.Type]
	if len(typ.Order) == 0 {
		return engine.Order{}
	}
	r.fields = append(r.fields, make([]value.Value, len(typ.Fields))...)
	defer r.reset()
	_ = item.ReadFields(r.fields, typ.Record) // decode reads them again, and reports any damage
	return engine.OrderOf(typ, r.fields)
}

// decode returns an item's event, routed. It is good until the next reset.
func (r *rules) decode(p placed) (engine.Event, error) {
	e := engine.Event{Time: p.time, Pos: p.pos, Type: int(p.item.Type)}
	if e.Type >= len(r.program.Net.Types) {
		return e, wire.ErrDamaged
	}
	typ, start := r.program.Net.Types[e.Type], len(r.fields)
	r.fields = append(r.fields, make([]value.Value, len(typ.Fields))...)
	e.Fields = r.fields[start:len(r.fields):len(r.fields)]
	if err := p.item.ReadFields(e.Fields, typ.Record); err != nil {
		return e, err
	}
	if typ.Time >= 0 {
		e.Fields[typ.Time] = value.OfTime(e.Time)
	}
	r.hits = r.router.Route(&e, r.hits)
	return e, nil
}

func (r *rules) reset() {
	clear(r.events)
	clear(r.fields)
	r.events, r.fields, r.hits = r.events[:0], r.fields[:0], r.hits[:0]
	if cap(r.events) > 4*batchEvents { // one crowded instant must not take memory for good
		r.events, r.fields, r.hits = nil, nil, nil
	}
	r.output.Reset()
	r.router.Fault() // whoever routed the event first has reported it
}
