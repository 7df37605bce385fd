package member

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/serf/serf"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/cluster/task"
)

// With these, a dead node is known to be so after about 0.4 s.
const (
	probeInterval  = 100 * time.Millisecond
	probeTimeout   = 50 * time.Millisecond
	suspicionTurns = 2
	gossipInterval = 25 * time.Millisecond
)

const (
	// rejoinInterval is how often seeds and dead members are tried again.
	rejoinInterval = time.Second
	// forgetAfter is how long a dead member is tried. A longer split heals through the seeds.
	forgetAfter = time.Hour
	// exchangeTimeout bounds a join, and the wait for a change of state to be sent.
	exchangeTimeout = 2 * time.Second
)

// Gossip is one node's part in the membership. It is safe for concurrent use.
type Gossip struct {
	options Options
	serf    *serf.Serf
	changed task.Wakeup
	dirty   task.Wakeup // the state has yet to be sent
	stop    context.CancelFunc
	roster  roster

	mu      sync.Mutex
	state   State
	refusal *RefusedError // the latest
}

// Start listens and joins the seeds that are up. The others are tried again for as long as it runs.
// It fails if a seed is a node of another application or format.
func Start(o Options) (*Gossip, error) {
	g := &Gossip{options: o, changed: task.NewWakeup(), dirty: task.NewWakeup()}
	events := make(chan serf.Event, 64)
	config, err := g.config(events)
	if err != nil {
		return nil, err
	}
	if g.serf, err = serf.Create(config); err != nil {
		return nil, fmt.Errorf("cannot gossip at %s: %w", o.Bind, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	g.stop = stop
	go g.relay(events)

	seeds := newSeeds(g)
	if err := seeds.join(); err != nil {
		g.Close()
		return nil, err
	}
	go seeds.retry(ctx)
	go g.publish(ctx)
	return g, nil
}

func (g *Gossip) config(events chan<- serf.Event) (*serf.Config, error) {
	bind, advertise, err := g.options.addresses()
	if err != nil {
		return nil, err
	}
	c := serf.DefaultConfig()
	c.NodeName, c.Tags, c.EventCh, c.Merge = g.options.Name, g.tags(State{}), events, mergeFilter{g}
	c.ReconnectInterval, c.ReconnectTimeout, c.TombstoneTimeout = rejoinInterval, forgetAfter, forgetAfter
	c.BroadcastTimeout, c.LeavePropagateDelay = exchangeTimeout, 4*gossipInterval
	c.DisableCoordinates = true
	c.LogOutput = io.Discard

	m := c.MemberlistConfig
	m.BindAddr, m.BindPort = bind.Addr().String(), int(bind.Port())
	if advertise.IsValid() {
		m.AdvertiseAddr, m.AdvertisePort = advertise.Addr().String(), int(advertise.Port())
	}
	m.SecretKey = g.options.cipherKey()
	m.ProbeInterval, m.ProbeTimeout, m.SuspicionMult = probeInterval, probeTimeout, suspicionTurns
	m.AwarenessMaxMultiplier = 2 // A busy node probes less often, but must still notice a death in time.
	m.GossipInterval, m.PushPullInterval, m.TCPTimeout = gossipInterval, 5*time.Second, exchangeTimeout
	m.EnableCompression = false
	m.LogOutput = io.Discard
	return c, nil
}

// relay turns serf's events into wake-ups. Asking serf anything from here could deadlock it.
func (g *Gossip) relay(events <-chan serf.Event) {
	for {
		select {
		case event := <-events:
			if change, ok := event.(serf.MemberEvent); ok {
				g.roster.note(change, time.Now())
			}
			g.changed.Signal()
		case <-g.serf.ShutdownCh():
			return
		}
	}
}

// publish sends the newest state. Changes that come while one is being sent go out together.
func (g *Gossip) publish(ctx context.Context) {
	for {
		select {
		case <-g.dirty:
			// An error means that the state is not sent yet. It still will be.
			_ = g.serf.SetTags(g.tags(g.currentState()))
		case <-ctx.Done():
			return
		}
	}
}

// Changed receives when Members may have changed.
func (g *Gossip) Changed() <-chan struct{} { return g.changed }

// Set changes what this node says of itself. It does not wait for the others to hear.
func (g *Gossip) Set(s State) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s != g.state {
		g.state = s
		g.dirty.Signal()
	}
}

func (g *Gossip) currentState() State {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.state
}

// Address is where the others reach this node.
func (g *Gossip) Address() string { return addressOf(g.serf.LocalMember()) }

// Members returns the nodes that are alive, this one among them, by name.
func (g *Gossip) Members() []Member {
	members := []Member{{g.options.Name, g.Address(), g.options.Zone, g.currentState()}}
	for _, m := range g.serf.Members() {
		if m.Status == serf.StatusAlive && m.Name != g.options.Name {
			members = append(members, Member{m.Name, addressOf(m), m.Tags[tagZone], stateOf(m.Tags)})
		}
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	return members
}

// Lost returns the nodes that this one has seen die, and that none has replaced. The earliest is first.
func (g *Gossip) Lost() []status.Lost { return g.roster.read() }

func addressOf(m serf.Member) string {
	return net.JoinHostPort(m.Addr.String(), strconv.Itoa(int(m.Port)))
}

// Leave tells the others that this node goes, and closes it.
func (g *Gossip) Leave() {
	g.stop()
	_ = g.serf.Leave() // If they do not hear, they notice.
	g.Close()
}

// Close stops gossiping, which looks to the others like a crash.
func (g *Gossip) Close() {
	g.stop()
	_ = g.serf.Shutdown() // It fails only if a socket is closed already.
}
