package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/member"
	"cep/runtime/internal/cluster/record"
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
	managers map[int]*manager
	running  sync.WaitGroup
	members  []member.Member
	leaving  bool
}

func newSupervisor(n *node) *supervisor { return &supervisor{node: n, managers: map[int]*manager{}} }

// run supervises until stop is closed and the seats have been handed over.
func (s *supervisor) run(ctx context.Context, stop <-chan struct{}) {
	ctx, cancel := context.WithCancel(ctx)
	defer s.running.Wait()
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
	for seat, k := range s.managers {
		if holds, wants := k.standing(); holds {
			state.Holds = state.Holds.With(seat)
		} else if wants {
			state.Wants = state.Wants.With(seat)
		}
	}
	s.gossip.Set(state)
	s.noteMembers(s.gossip.Members())

	groups := s.groups()
	plan := member.Place(s.members, groups)
	for _, g := range groups {
		for i := range g.Count {
			seat := g.First + i
			role := s.roleIn(seat, plan)
			if s.managers[seat] == nil && role.follow {
				k := newManager(s.node, s.seat(seat, record.SlotID{Zone: g.Zone, Index: i}))
				s.managers[seat] = k
				s.running.Go(func() { k.run(ctx) })
			}
			if k := s.managers[seat]; k != nil {
				k.assign(role)
			}
		}
	}
	return state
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

func (s *supervisor) seat(number int, slot record.SlotID) seat {
	if number == clockSeat {
		return seat{name: "the clock", topics: s.app.Name.Clock(), newReplica: s.newClockReplica}
	}
	return seat{name: slot.String(), slot: &slot, topics: s.app.Name.Slot(slot), newReplica: func(ctx context.Context) replica {
		return s.newSlotReplica(ctx, slot)
	}}
}

func (s *supervisor) roleIn(seat int, plan map[int]member.Placement) role {
	p := plan[seat]
	r := role{
		follow: p.Owner == s.name || p.Standby == s.name, take: p.Owner == s.name,
		last: s.leaving && plan[clockSeat].Owner == "", free: !s.isHeld(seat),
	}
	if p.Owner == "" {
		// When all stop, the clock goes first. Each slot is then between ticks, and can leave nothing to replay.
		r.yield = s.leaving && (!r.last || seat == clockSeat || !s.isHeld(clockSeat))
	} else if !r.take {
		r.yield = slices.ContainsFunc(s.members, func(m member.Member) bool { return m.Name == p.Owner && m.Wants.Has(seat) })
	}
	return r
}

func (s *supervisor) isHeld(seat int) bool {
	return slices.ContainsFunc(s.members, func(m member.Member) bool { return m.Holds.Has(seat) })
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
