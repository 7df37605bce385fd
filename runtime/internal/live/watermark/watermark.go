// Package watermark says how far the clock of live input may go. It has no clock of its own.
//
// There are two answers. The firm one follows from the input alone: the least of the inputs' watermarks, each the newest
// time less the lateness. The clock goes there at once, and a replay finds it again.
//
// The limit also counts silence, and so depends on the real time. An input that is idle borrows the newest time of all,
// and once all are silent that runs on at the real rate. It is only a guess that nothing earlier will come, so the clock
// goes towards it no further than something is due.
//
// With a lateness of 1s and an idle time of 5s, say that inputs A and B are caught up, and that B has just fallen silent:
//
//	                       A's newest  B's newest  firm   limit
//	at first               100s        100s        99s    99s
//	3s on, B is not idle   103s        100s        99s    99s
//	6s on, B is idle       106s        100s        99s    105s    B borrows A's time
//	20s on, A is idle too  106s        100s        99s    114s    which has run on for 9s
package watermark

import (
	"slices"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
)

// DefaultLateness is that of a channel which declares none.
const DefaultLateness = int64(time.Second)

// LatenessOf returns that of a channel, given what --lateness says, or -1.
func LatenessOf(net *network.Network, channel int, given int64) int64 {
	switch declared := net.Channels[channel].Lateness; {
	case declared >= 0:
		return declared
	case IsUntimed(net, channel):
		return 0 // times of arrival are in order
	case given >= 0:
		return given
	}
	return DefaultLateness
}

// IsUntimed reports whether all of a channel's events take the time of their arrival.
func IsUntimed(net *network.Network, channel int) bool {
	return !slices.ContainsFunc(net.Channels[channel].Types, func(typ int) bool { return !net.Types[typ].Untimed })
}

// A Source is what the inputs of one source have in common.
type Source struct {
	Channel  uint16
	Lateness int64
	Ordered  bool // the channel has an `@order`, so none of an instant may run while more of it can come
	Untimed  bool // all its events take the time of their arrival
	Passive  bool
	Recorded bool // it is a file beside pipes, to which the real time means nothing
	Yields   bool // no channel runs the instant of its watermark, since a later run's input may go first

	Pulse  Pulse
	Newest int64 // of its inputs
	lead   int64 // how far its last event was ahead of its arrival, if only a little
}

// maxLead is as far ahead as a sender's clock is taken to be by mere drift.
const maxLead = int64(time.Second)

// NoteLead takes the time of the event that has just arrived, so that a stall does not keep it waiting.
func (s *Source) NoteLead(time, now int64) {
	s.lead = max(0, order.Add(time, -now))
	if s.lead > maxLead {
		s.lead = 0
	}
}

// Bound returns the latest time that the source's rows can vouch for, if they arrive now.
func (s *Source) Bound(now int64) int64 {
	if s.Recorded {
		return order.End - 1
	}
	return now
}

// An Input is one part of a source.
type Input struct {
	Source *Source
	Number uint16 // its turn within the channel
	State  live.State
	Newest int64 // of its events, each counted at no later than its arrival
	Marked int64 // just past its newest `$clock` row

	WasCaughtUp bool
	Quiet       int64 // since when it has been caught up, and has given no event
	Coming      int   // how many of its pieces have arrived, and are yet to be taken
}

// Watermark returns the time below which an event that arrives now is late.
func (in *Input) Watermark(now int64) int64 {
	if in.Source.Lateness == order.End { // it is sorted whole
		return order.Start
	}
	return max(order.Add(in.Newest, -in.Source.Lateness), min(in.Marked, in.Source.Bound(now)))
}

// markAt returns the place before which the input has no more events, if its watermark is that time.
func (in *Input) markAt(time int64) order.Mark {
	switch {
	case in.Source.Yields:
		return order.Mark{Time: time}
	case in.Source.Ordered:
		return order.Mark{Time: time, Turn: order.TurnOf(in.Source.Channel, 0)}
	}
	return order.Mark{Time: time, Turn: order.TurnOf(in.Source.Channel, in.Number) + 1}
}

func (in *Input) holdsClock() bool {
	return (in.State < live.Ended || in.Coming > 0) && (!in.Source.Passive || !in.WasCaughtUp)
}

// A Set is the inputs of one clock.
type Set struct {
	Inputs []*Input
	Newest int64 // of all that are neither passive nor recorded, with their `$clock` rows
	Heard  int64 // when any of those last gave an event
}

// Note takes the state of an input after a piece, and whether that had any event that was on time.
func (s *Set) Note(in *Input, state live.State, hadEvents bool, now int64) {
	if hadEvents || in.State == live.Behind {
		in.Quiet = now
	}
	in.State, in.WasCaughtUp = state, in.WasCaughtUp || state != live.Behind
	if source := in.Source; hadEvents && !source.Passive && !source.Recorded {
		source.Pulse.Hear(now)
		source.Newest = max(source.Newest, in.Newest, min(in.Marked, now))
		s.Newest, s.Heard = max(s.Newest, source.Newest), now
	}
}

// Firm returns the place before which no input has more events, by what they had given at a time.
func (s *Set) Firm(at int64) order.Mark {
	firm, found := order.Mark{Time: order.Start}, false
	for _, in := range s.Inputs {
		if mark := in.markAt(in.Watermark(at)); in.holdsClock() && (!found || mark.Before(firm)) {
			firm, found = mark, true
		}
	}
	return firm
}
