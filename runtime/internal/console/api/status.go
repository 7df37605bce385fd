package api

import (
	"slices"
	"time"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/server"
)

// problemsOf returns those that follow from a server's description.
func problemsOf(n *status.Node) (problems []string) {
	if n.Clock.Stopped {
		problems = append(problems, "`cep export --stop` has stopped the server for good: start its successor with --restore, and end this one once its destinations have no backlog")
	}
	if n.Server.Refusing != "" {
		problems = append(problems, n.Server.Refusing)
	}
	for _, d := range n.Server.Destinations {
		if d.Problem != "" {
			problems = append(problems, d.Name+": "+d.Problem)
		}
	}
	for _, c := range n.Clock.Channels {
		if problem := c.Problem(); problem != "" {
			problems = append(problems, problem)
		}
	}
	return problems
}

func countsOf(s server.Status) status.Counts {
	c, undeliverable := s.Counts, int64(0)
	for _, outbox := range s.Outboxes {
		undeliverable += outbox.Undeliverable()
	}
	return status.Counts{
		Messages: c.Rows, Results: c.Results, Faults: c.Faults,
		Late: c.Late, Malformed: c.Malformed - c.Ahead, Ahead: c.Ahead, Undeliverable: undeliverable,
		OtherTags: c.Others, Repeats: c.Repeats, Lenient: c.Lenient,
		MissingKeys: c.Engine.MissingKeys, DivisionsByZero: c.Engine.DivisionsByZero, CutShort: c.Engine.CutShort,
		CacheHits: s.Cache.Hits, CacheMisses: s.Cache.Misses,
	}
}

func serverOf(s server.Status) *status.Server {
	described := &status.Server{JournalBytes: s.Journal.Bytes, JournalFrom: s.Journal.Oldest.UTC(), HeldEvents: int64(s.Held)}
	if s.Refusing != nil {
		described.Refusing = s.Refusing.Error()
	}
	for _, outbox := range s.Outboxes {
		delivered, _ := outbox.Progress()
		described.Destinations = append(described.Destinations, status.Destination{
			Name: outbox.Name, Delivered: delivered, Backlog: max(0, int64(s.Stored-delivered)), Problem: outbox.Problem(),
		})
	}
	return described
}

func clockOf(s *driver.Status) *status.Clock {
	clock := &status.Clock{Time: timeOf(s.Reached), LateBefore: timeOf(s.Clock), Version: s.Version, Slots: []status.SlotID{}}
	for _, source := range s.Sources {
		addToChannel(clock, source)
		for _, part := range source.Parts {
			name := source.Channel + "=" + part.Name
			if part.HoldsClock && source.Stalled > 0 {
				clock.Waiting = status.StalledWait(source.String(), source.Stalled)
			} else if part.HoldsClock && s.Held > 0 && part.State == live.Behind {
				clock.Waiting = "the backlog of " + name
			} else if part.HoldsClock && s.Held > 0 {
				clock.Waiting = "a newer event from " + name
			}
			addInput(clock, status.Input{Name: name, Backlog: part.Backlog, Paused: part.IsAhead})
		}
	}
	return clock
}

// addToChannel adds up the sources of one channel.
func addToChannel(clock *status.Clock, source driver.SourceStatus) {
	i := slices.IndexFunc(clock.Channels, func(c status.Channel) bool { return c.Name == source.Channel })
	if i < 0 {
		i, clock.Channels = len(clock.Channels), append(clock.Channels, status.Channel{Name: source.Channel, Lateness: source.Lateness.Seconds(), Passive: source.Passive})
	}
	c := &clock.Channels[i]
	c.Needed, c.Late, c.Stalled = max(c.Needed, source.Needed.Seconds()), c.Late+source.Late, max(c.Stalled, source.Stalled.Seconds())
}

// addInput adds up parts of one name, such as a file and the one that it has replaced. Metrics could not tell them apart.
func addInput(clock *status.Clock, in status.Input) {
	if i := slices.IndexFunc(clock.Inputs, func(other status.Input) bool { return other.Name == in.Name }); i >= 0 {
		clock.Inputs[i].Backlog += in.Backlog
	} else {
		clock.Inputs = append(clock.Inputs, in)
	}
}

func timeOf(nanos int64) time.Time {
	if nanos == order.Start {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}
