package driver

import (
	"fmt"

	"cep/runtime/internal/engine"
)

// PlaceOf names the row that an event came from.
func (d *Driver) PlaceOf(pos engine.Position) string {
	for _, s := range d.sources {
		for _, in := range s.parts {
			if in.Number == pos.Part {
				return fmt.Sprintf("%s:%d", in.name, pos.Entry)
			}
		}
	}
	if pos.Part == 0 {
		return "from a state file"
	}
	return fmt.Sprintf("line %d of a file that has gone", pos.Entry)
}

// TellHeld tells the trace what is under way in a driver that has just been recovered.
func (d *Driver) TellHeld() error {
	return d.engine.Each(func(shard *engine.Shard) error { return shard.TellHeld(d.clock.Time) })
}

// Warm fills the parts that an edit has left empty, in the driver that [Driver.Switch] has just made by it.
// The past is a driver of the same program that has run up to the same clock.
func (d *Driver) Warm(edit *engine.Edit, past *Driver) error {
	change := edit.At(d.clock.Time)
	return past.engine.Save(func(record []byte) error {
		return d.engine.Each(func(shard *engine.Shard) error { return change.Warm(shard, record) })
	})
}
