package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/feed"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/seat"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/cluster/worker"
	"cep/runtime/internal/testing/storetest"
)

// A node is a worker, with its runner and its connection to the broker.
type node struct {
	*world
	name    string
	worker  *worker.Worker
	health  *health.Registry
	stop    context.CancelFunc
	handles []*handle // those that it takes to be open
	frozen  int64     // until this real time
	dead    bool
	zombie  int64 // when the broker last dropped it without its knowing
}

func (w *world) addNode() {
	w.started++
	n := &node{world: w, name: fmt.Sprint("node ", w.started)}
	log := slog.New(slog.DiscardHandler)
	if w.story != nil {
		log = slog.New(slog.NewTextHandler(n, &slog.HandlerOptions{ReplaceAttr: withoutTime}))
	}
	o := worker.Options{
		Name: n.name, Runner: n, Broker: n, Health: health.NewRegistry(log), Log: log,
		Slots: w.slots, Programs: func(context.Context) record.Programs { return w.program }, Latest: func() int { return w.latest },
		Timing: clock.Timing{Idle: second, Stalls: !w.flaw.noStalls, Lateness: second}, CheckpointInterval: w.checkpointInterval,
		Intake:  feed.Options{Carry: w.carry, FlushBytes: int(w.window), Window: w.window},
		Storage: w.storage, Changed: func() { w.replan = true }, Failed: n.failed,
	}
	if w.style == inPieces {
		o.Timing.Idle = record.Never
	}
	ctx, stop := context.WithCancel(context.Background())
	n.worker, n.health, n.stop = worker.Start(ctx, o), o.Health, stop
	w.nodes, w.replan = append(w.nodes, n), true
}

func (w *world) storage() slot.Options {
	if !w.spills {
		return slot.Options{}
	}
	return slot.Options{
		Memory: 1, NewStore: func() slot.Store { return storetest.Map{} }, NewSpool: func() slot.Spool { return new(storetest.Spool) },
	}
}

// failed lets a seat start again only for a fault that the schedule has brought.
// A node that has been replaced may also find that the records which it needs have been trimmed.
func (n *node) failed(err error) {
	brought := errors.Is(err, broker.ErrDisconnected) || errors.Is(err, broker.ErrUnreachable) || n.dead
	if !brought && n.now > n.zombie+15*second && n.failure == nil {
		n.failure = fmt.Errorf("%s: %w", n.name, err)
	}
}

// Write puts the node's log in the story.
func (n *node) Write(line []byte) (int, error) {
	n.tell("%s: %s", n.name, line[:len(line)-1])
	return len(line), nil
}

func withoutTime(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey || a.Key == slog.LevelKey {
		return slog.Attr{}
	}
	return a
}

// A placement is the nodes that are to have a seat. It stands in for gossip.
type placement struct {
	seat           link.Seat
	owner, standby *node
}

// addSeats adds those that the latest version needs.
func (w *world) addSeats() {
	seats := []link.Seat{link.Clock}
	for _, id := range record.SlotsOf(w.slots, w.versions[w.latest-1].program()) {
		seats = append(seats, link.Seat{Slot: id})
	}
	for _, s := range seats {
		if !slices.ContainsFunc(w.plan, func(p *placement) bool { return p.seat == s }) {
			w.plan, w.replan = append(w.plan, &placement{seat: s}), true
		}
	}
}

// forget takes a node's seats from it, as when gossip has given it up.
func (w *world) forget(n *node) {
	for _, p := range w.plan {
		if p.standby == n {
			p.standby = nil
		}
		if p.owner == n {
			p.owner, p.standby = p.standby, nil
		}
	}
	w.replan = true
}

// assign gives the nodes that are awake their roles.
func (w *world) assign() {
	awake := slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return n.frozen > w.now })
	for _, p := range w.plan {
		if p.owner == nil && len(awake) > 0 {
			p.owner = awake[w.rng.IntN(len(awake))]
		}
		if p.owner == nil {
			continue
		}
		_, wanted := p.owner.worker.Standing(p.seat)
		for _, n := range awake {
			n.worker.Assign(p.seat, seat.Role{Follow: n == p.owner || n == p.standby, Take: n == p.owner, Yield: n != p.owner && wanted})
		}
	}
}
