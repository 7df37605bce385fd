package driver

import (
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live/decode"
	"cep/runtime/internal/live/watermark"
)

// A Command says how a command such as `cep run` reads pipes, and files beside them, where a server would do otherwise.
// This can affect results, so it is only for a driver whose entries are not kept.
type Command struct {
	Decoding decode.Options
	Adjust   func(SourceID, *watermark.Source) // is given each source as a server would have it
	Took     func(*Piece, *decode.Chunk)       // is told of each piece once its rows are no longer needed
	// Relay, if set, takes the engine's place. It is given the events and `$clock` rows in order,
	// and a time before which no more will come but late ones.
	Relay func(events engine.Batch, until int64) error
}

// serverCommand is that of a driver which has none.
var serverCommand = Command{
	Decoding: decode.Options{Keep: decode.AllFields, KeepsText: true},
	Adjust:   func(SourceID, *watermark.Source) {},
	Took:     func(*Piece, *decode.Chunk) {},
}

// A Reach is how far the input has come.
type Reach struct {
	Last   int64 // the latest time of an event
	Newest int64 // the same, with live ones counted at no later than their arrival
	Marked int64 // just past the latest `$clock` row
}

// Reach is for whoever ends a run.
func (d *Driver) Reach() Reach {
	reach := Reach{Last: d.last, Newest: order.Start, Marked: d.marked}
	for _, in := range d.inputs.Inputs {
		reach.Newest = max(reach.Newest, in.Newest)
	}
	return reach
}

// StopEvery keeps `every` from firing after an instant.
func (d *Driver) StopEvery(last int64) { d.engine.StopEvery(last) }

// Stall returns the source that is taken to have stalled and so holds the clock, if any is, and until when.
// It is for the loop's goroutine.
func (l *Loop) Stall() (id SourceID, until int64) {
	if l.limit.StalledUntil == 0 {
		return id, 0
	}
	for _, s := range l.Driver.sources {
		if &s.Source == l.limit.Holder.Source {
			return s.id, l.limit.StalledUntil
		}
	}
	return id, 0
}
