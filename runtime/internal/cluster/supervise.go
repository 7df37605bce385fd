package cluster

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/member"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/seat"
	"cep/runtime/internal/cluster/worker"
)

// handoverTimeout is how long a node that is leaving waits for others to be ready for its seats.
// It is within the 30 s that Kubernetes allows by default.
const handoverTimeout = 20 * time.Second

// Seats are numbered from the clock, through the common slots, to the slots of each zone in the order in which
// the zones came, so a deploy changes no seat's number.
const clockSeat = 0

// A supervisor turns what gossip says into a role for each seat, and tells gossip what came of it.
type supervisor struct {
	*node
	worker  *worker.Worker
	members []member.Member
	leaving bool
}

// run supervises until stop is closed and the seats have been handed over.
func (s *supervisor) run(ctx context.Context, stop <-chan struct{}) {
	ctx, cancel := context.WithCancel(ctx)
	s.worker = s.startWorker(ctx)
	defer s.worker.Wait()
	var answering sync.WaitGroup
	answering.Go(func() { s.answerQuestions(ctx, s.worker.Jobs()) })
	defer answering.Wait()
	defer cancel()
	var deadline <-chan time.Time
	for {
		if state := s.steer(ctx); s.leaving && state.Holds == "" {
			return
		}
		select {
		case <-s.changed:
		case <-s.gossip.Changed():
		case <-stop:
			s.log.Info("leaving; handing over")
			s.registry.SetNotReady(health.Leaving, "it is leaving")
			s.leaving, stop, deadline = true, nil, time.After(handoverTimeout)
		case <-deadline:
			s.log.Warn("leaving without a handover: no other node became ready in time")
			return
		}
	}
}

// steer gives each manager its role, and returns what the node now says of itself.
func (s *supervisor) steer(ctx context.Context) member.State {
	state := member.State{Ready: s.registry.NotReady() == ""}
	groups := s.groups()
	for number, at := range seatsOf(groups) {
		if holds, wants := s.worker.Standing(at); holds {
			state.Holds = state.Holds.With(number)
		} else if wants {
			state.Wants = state.Wants.With(number)
		}
	}
	s.gossip.Set(state)
	s.noteMembers(s.gossip.Members())

	plan := member.Place(s.members, groups)
	for number, at := range seatsOf(groups) {
		s.worker.Assign(at, s.roleIn(number, plan))
	}
	return state
}

// seatsOf gives the seats of some groups, with their numbers.
func seatsOf(groups []member.Group) iter.Seq2[int, link.Seat] {
	return func(yield func(int, link.Seat) bool) {
		for _, g := range groups {
			for i := range g.Count {
				if !yield(g.First+i, link.Seat{Slot: record.SlotID{Zone: g.Zone, Index: i}, IsClock: g.First == clockSeat}) {
					return
				}
			}
		}
	}
}

// groups returns the seats that this node may hold.
func (s *supervisor) groups() []member.Group {
	slots := s.app.Slots
	groups := []member.Group{{First: clockSeat, Count: 1}, {First: clockSeat + 1, Count: slots}}
	if i := slices.Index(s.app.Zones(), s.options.Gossip.Zone); i >= 0 {
		groups = append(groups, member.Group{First: clockSeat + 1 + (i+1)*slots, Count: slots, Zone: s.options.Gossip.Zone})
	}
	return groups
}

func (s *supervisor) roleIn(number int, plan map[int]member.Placement) seat.Role {
	p := plan[number]
	r := seat.Role{
		Follow: p.Owner == s.name || p.Standby == s.name, Take: p.Owner == s.name,
		Last: s.leaving && plan[clockSeat].Owner == "", Free: !s.isHeld(number),
	}
	if p.Owner == "" {
		// When all stop, the clock goes first. Each slot is then between ticks, and can leave nothing to replay.
		r.Yield = s.leaving && (!r.Last || number == clockSeat || !s.isHeld(clockSeat))
	} else if !r.Take {
		r.Yield = slices.ContainsFunc(s.members, func(m member.Member) bool { return m.Name == p.Owner && m.Wants.Has(number) })
	}
	return r
}

func (s *supervisor) isHeld(number int) bool {
	return slices.ContainsFunc(s.members, func(m member.Member) bool { return m.Holds.Has(number) })
}

func (s *supervisor) noteMembers(members []member.Member) {
	announce := func(these, notIn []member.Member, what string) {
		for _, m := range these {
			if m.Name != s.name && !slices.ContainsFunc(notIn, func(other member.Member) bool { return other.Name == m.Name }) {
				s.log.Info(what, "node", m.Name, "address", m.Address)
			}
		}
	}
	announce(members, s.members, "a node is up")
	announce(s.members, members, "a node is gone")
	s.members = members
}
