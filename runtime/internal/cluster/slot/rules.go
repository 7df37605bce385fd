package slot

import (
	"errors"
	"slices"
	"strconv"

	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// rules are a slot's share of one version of the program.
type rules struct {
	version int
	label   string // the version, as results carry it
	program *engine.Program
	shard   *engine.Shard
	store   Store
	router  *engine.Router
	encoder *codec.Encoder

	// Room for one call of the engine.
	events  []engine.Event
	derived []engine.Derived
	fields  []value.Value
	hits    []engine.Hit
	output  engine.Output
}

// switchTo makes a version the one that runs. Its rules keep what they can of the state.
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
		err = s.carry(old.version, s.tick.Until, func(visit func([]byte) error) error { return old.shard.Checkpoint(true, visit) })
	}
	return errors.Join(err, old.close())
}

// carry gives the rules that run what they keep of some records of an earlier version, which ended at a time.
func (s *Slot) carry(version int, at int64, each func(visit func(record []byte) error) error) error {
	edit, err := s.edit(version, s.rules.version)
	if err != nil {
		return err
	}
	change := edit.At(at)
	return each(func(record []byte) error { return change.Carry(record, s.rules.shard.Adopt) })
}

// edit returns the step from one version to a later one.
func (s *Slot) edit(from, to int) (*engine.Edit, error) {
	old, err := s.options.Programs.Load(from)
	if err != nil {
		return nil, err
	}
	next, err := s.options.Programs.Load(to)
	if err != nil {
		return nil, err
	}
	o := engine.EditOptions{InPlace: true}
	if s.options.Resets != nil {
		// A version that was passed over may name what this one lacks.
		o.Reset = next.Owned(s.options.Resets(from, to))
	}
	return engine.NewEdit(old, next, o)
}

// newRules returns nil if the version does not use the slot.
func newRules(o Options, version int) (*rules, error) {
	program, err := o.Programs.Load(version)
	if err != nil {
		return nil, err
	}
	if o.ID.Zone != "" && !slices.Contains(program.Zones(), o.ID.Zone) {
		return nil, nil
	}
	r := &rules{
		version: version, label: strconv.Itoa(version), program: program, router: program.NewRouter(),
		encoder: codec.NewEncoder(program.Net.Program),
	}
	options := engine.Options{Checkpoints: true}
	if o.NewStore != nil {
		r.store = o.NewStore()
		options.Store, options.Memory = r.store, o.Memory
	}
	r.shard = program.NewShard(engine.Share{Index: o.ID.Index, Count: o.Slots, Zone: o.ID.Zone}, options)
	return r, nil
}

func (r *rules) close() error {
	if r == nil || r.store == nil {
		return nil
	}
	return r.store.Drop()
}

// decode returns the event of an entry that is Needed, routed. It is good until the next reset.
func (r *rules) decode(from *entry) (e engine.Event, err error) {
	start := len(r.fields)
	if r.fields, err = appendFields(r.fields, from, r.program.Net.Types[from.Type]); err != nil {
		return e, err
	}
	e = engine.Event{Time: from.Time, Pos: from.pos(), Type: int(from.Type), Fields: slices.Clip(r.fields[start:])}
	r.hits = r.router.Route(&e, r.hits)
	return e, nil
}

func (r *rules) reset() {
	clear(r.events)
	clear(r.derived)
	clear(r.fields)
	r.events, r.derived, r.fields, r.hits = r.events[:0], r.derived[:0], r.fields[:0], r.hits[:0]
	if cap(r.derived) > 4*batchEvents { // the timers of one instant must not take memory for good
		r.derived, r.hits = nil, nil
	}
	r.output.Reset()
	r.router.Fault() // whoever routed the event first has reported it
}
