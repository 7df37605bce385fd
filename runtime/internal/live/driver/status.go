package driver

import (
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
)

// A Status is how a loop stands at one moment. Nothing in it changes afterwards.
type Status struct {
	Program *network.Network
	Version int
	Counts  Counts
	Usage   []engine.Usage // for each rule

	Clock     int64 // events before it are late
	Reached   int64 // the time up to which nothing is due: the clock, or as far as silence would let it go
	Held      int   // events that wait for the clock
	HeldBytes int64

	Sources []SourceStatus // those that are open
}

// A SourceStatus is how one source stands.
type SourceStatus struct {
	SourceID
	Lateness, Needed time.Duration // that which it has, and that which would have admitted the last hour's events
	Late             int64         // in the last minute
	Passive          bool
	Stalled          time.Duration // for how much longer the clock waits for it, if its steady input has stopped
	Parts            []PartStatus
}

// A PartStatus is how one part of a source stands.
type PartStatus struct {
	Name       string
	State      live.State
	Backlog    int64
	IsAhead    bool
	HoldsClock bool // it is the one that is furthest behind
}

// Status is for the loop's goroutine.
func (l *Loop) Status() Status {
	d, now := l.Driver, l.Now()
	status := Status{
		Program: d.Program.Net, Version: d.Version, Counts: d.Counts(), Usage: d.Usage(),
		Clock: d.clock.Time, Reached: d.clock.Time, Held: d.hold.Len(), HeldBytes: d.hold.Bytes(),
	}
	if d.clock.Time != order.Start || d.last != order.Start {
		status.Reached = l.Reached().Time
	}
	for _, s := range d.sources {
		if s.isOpen {
			status.Sources = append(status.Sources, l.statusOf(s, now))
		}
	}
	return status
}

func (l *Loop) statusOf(s *source, now int64) SourceStatus {
	status := SourceStatus{
		SourceID: s.id, Lateness: time.Duration(s.Lateness), Needed: s.disorder.Needed(now), Late: s.late.Count(now), Passive: s.Passive,
	}
	for _, number := range s.sortedParts() {
		in := s.parts[number]
		part := PartStatus{
			Name: in.name, State: in.State, Backlog: in.backlog,
			IsAhead: (*l.ahead.Load())[partID{s.id, number}], HoldsClock: l.limit.Holder == &in.Input,
		}
		if part.HoldsClock && l.limit.StalledUntil > now {
			status.Stalled = time.Duration(l.limit.StalledUntil - now)
		}
		if number != live.Whole || in.State != live.Ended {
			status.Parts = append(status.Parts, part)
		}
	}
	return status
}
