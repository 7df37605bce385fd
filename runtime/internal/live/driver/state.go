package driver

import (
	"cmp"
	"io"
	"strings"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live"
)

// Saved says what a state file holds.
type Saved struct {
	Clock            int64
	Sessions, Events int64 // the events are those that have yet to run
}

// Save writes all that the driver has as a state file.
func (d *Driver) Save(to io.Writer) (Saved, error) {
	w, saved := statefile.NewWriter(to, d.Program.Net, d.clock.Time, d.savedPlaces()), Saved{Clock: d.clock.Time}
	err := d.engine.Save(func(record []byte) error {
		saved.Sessions += int64(engine.SessionsIn(record))
		return w.Sessions(record)
	})
	if err != nil {
		return saved, err
	}
	var next renumbering
	err = d.eachEvent(func(e statefile.Event) error {
		if !e.Ran {
			saved.Events++
		}
		return w.Event(next.of(e))
	})
	return saved, cmp.Or(err, w.Close())
}

// savedPlaces has the parts counted from 0, which stands for a source as a whole.
func (d *Driver) savedPlaces() []statefile.Place {
	places := statefile.Unplaced(d.last)
	for _, s := range d.sources {
		for _, part := range s.sortedParts() {
			if in := s.parts[part]; in.place != "" {
				places = append(places, statefile.Place{Source: s.id.String(), Partition: part - live.Whole, Position: in.place, Newest: in.Newest})
			}
		}
	}
	return places
}

// A renumbering gives events positions that keep their order, and go before those of any input to come.
// Their own mean nothing to another reader of other inputs.
type renumbering struct{ count uint64 }

func (r *renumbering) of(e statefile.Event) statefile.Event {
	r.count++
	e.Pos = engine.Position{Channel: e.Pos.Channel, Order: e.Pos.Order, Entry: r.count}
	return e
}

// eachEvent visits those that a state file keeps, in order: the last instant's that have an `@id`, and those that wait.
func (d *Driver) eachEvent(visit func(statefile.Event) error) (err error) {
	e := statefile.Event{Ran: true}
	ran := d.repeats.Remembered(d.clock.Time)
	for i := 0; i < ran.Len() && err == nil; i++ {
		ran.At(i).Unpack(&e.Event)
		err = visit(e)
	}
	e.Ran = false
	failure := d.hold.Filter(func(p engine.Packed) bool {
		if err == nil {
			p.Unpack(&e.Event)
			err = visit(e)
		}
		return true
	})
	return cmp.Or(err, failure)
}

// Restore has a driver that has seen nothing go on from a state file.
func (d *Driver) Restore(file *statefile.Carried, now int64) error {
	d.clock, d.last = order.Mark{Time: file.Clock}, file.Newest()
	if d.last != order.Start {
		d.inputs.Newest, d.inputs.Heard = min(max(d.last, file.Clock), now), now
	}
	for _, place := range file.Places {
		if channel, name, isOurs := strings.Cut(place.Source, "="); isOurs && !strings.Contains(channel, "/") { // a topic's name has a slash
			in, err := d.part(d.ensure(SourceID{channel, name}), place.Partition+live.Whole, now)
			if err != nil {
				return err
			}
			in.place, in.Newest = place.Position, place.Newest
		}
	}
	router, next := d.Program.NewRouter(), renumbering{}
	err := file.Read(statefile.Visitor{Sessions: d.engine.Adopt, Event: func(e statefile.Event) error { return d.restoreEvent(router, next.of(e)) }})
	if d.engine.HasBegun() {
		d.engine.Begin(file.Clock) // for the rules that are new
	}
	return cmp.Or(err, d.holdSpare())
}

// restoreEvent takes back one that eachEvent gave. After the last, the spare ones must be held.
func (d *Driver) restoreEvent(router *engine.Router, e statefile.Event) error {
	const enough = 1 << 20
	if e.Ran {
		d.repeats.Restore(&e.Event)
		return nil
	}
	d.first, d.last = min(d.first, e.Time), max(d.last, e.Time)
	router.Match(&e.Event)
	d.spare.Add(&e.Event)
	if d.spare.Since(0).Bytes() >= enough {
		return d.holdSpare()
	}
	return nil
}

// Switch returns a driver that goes on from this one under an edited program. It leaves this one as it was.
func (d *Driver) Switch(edit *engine.Edit) (*Driver, error) {
	next, err := New(edit.Next, d.options)
	if err != nil {
		return nil, err
	}
	next.Version = d.Version + 1
	change, router := edit.At(d.clock.Time), edit.Next.NewRouter()
	err = cmp.Or(
		next.readProgress(d.encodeProgress()),
		d.engine.Save(func(record []byte) error { return change.Carry(record, next.engine.Adopt) }),
		d.eachEvent(func(e statefile.Event) error {
			if event, taken, _ := edit.Event(e.Event); taken { // one that is lost has been listed
				return next.restoreEvent(router, statefile.Event{Event: event, Ran: e.Ran})
			}
			return nil
		}),
		next.holdSpare(),
	)
	if err != nil {
		next.Close()
		return nil, err
	}
	next.clock = MarkFor(edit.Next.Net, d.clock, d.Program.Net)
	if d.engine.HasBegun() {
		next.engine.Begin(d.clock.Time)
	}
	return next, nil
}

// forget erases a key's sessions, its events that wait, and those that are remembered for their `@id`.
func (d *Driver) forget(key string) error {
	isOfKey := d.Program.EventsOfKey(key)
	var e engine.Event
	ran := d.repeats.Remembered(d.clock.Time)
	d.repeats = order.NewRepeats(d.Program.Net.Program)
	for i := range ran.Len() {
		ran.At(i).Unpack(&e)
		if !isOfKey(&e) {
			d.repeats.Restore(&e)
		}
	}
	return cmp.Or(
		d.engine.Each(func(shard *engine.Shard) error { return shard.Forget(key) }),
		d.hold.Filter(func(p engine.Packed) bool {
			p.Unpack(&e)
			return !isOfKey(&e)
		}),
	)
}
