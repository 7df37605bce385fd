package status

import (
	"slices"
	"time"
)

const (
	// overdueAfter is when a node has missed a report. If gossip has dropped it too, it has gone.
	overdueAfter = 2 * ReportInterval
	// silentAfter is when what a node said no longer counts, whatever gossip says.
	silentAfter = 5 * time.Second
	// ForgetAfter is when its last report is no longer shown.
	ForgetAfter = time.Minute
)

// A Lost is a node that died, as opposed to one that left.
type Lost struct {
	Name    string    `json:"name"`
	Address string    `json:"address"`
	Zone    string    `json:"zone,omitempty"`
	Since   time.Time `json:"since"`
}

// latestOfEach returns each node's last report, unless that is to be forgotten. The newest is first.
func latestOfEach(said []Node, now time.Time) (latest []Node) {
	seen := map[string]bool{}
	for _, n := range slices.SortedStableFunc(slices.Values(said), func(a, b Node) int { return b.Time.Compare(a.Time) }) {
		if !seen[n.Name] && now.Sub(n.Time) <= ForgetAfter {
			latest = append(latest, n)
		}
		seen[n.Name] = true
	}
	return latest
}

// callRoll says what has become of each node, and keeps their order. There are two witnesses, and either can fail alone:
// reports come through the broker, and gossip does not.
//
//	its reports   gossip           it is
//	arrive        anything         among the Nodes
//	have stopped  has it alive     Unheard
//	have stopped  saw it die       Lost until another joins, and at first Silent too, where older scripts look for it
//	have stopped  saw it leave     not shown
//	have stopped  never knew it    Silent
func (c *Cluster) callRoll(latest []Node) {
	witnesses := slices.DeleteFunc(slices.Clone(latest), func(n Node) bool { return c.Time.Sub(n.Time) > overdueAfter })
	alive := map[string]bool{}
	for _, n := range witnesses {
		for _, name := range append([]string{n.Name}, n.Members...) {
			alive[name] = true
		}
		if n.Outage != "" {
			c.Outage = n.Outage
		}
	}
	if len(witnesses) > 0 {
		// A node knows only of deaths since it started.
		oldest := slices.MinFunc(witnesses, func(a, b Node) int { return a.Started.Compare(b.Started) })
		c.Lost = slices.DeleteFunc(slices.Clone(oldest.Lost), func(l Lost) bool { return alive[l.Name] })
	}
	for _, n := range latest {
		switch hasGone := !alive[n.Name] && slices.ContainsFunc(n.Members, func(peer string) bool { return alive[peer] }); {
		case hasGone && c.HasLost(n.Name):
			c.Silent = append(c.Silent, n)
		case hasGone: // A peer that knew it no longer does.
		case c.Time.Sub(n.Time) <= silentAfter:
			c.Nodes = append(c.Nodes, n)
		case !alive[n.Name]:
			c.Silent = append(c.Silent, n)
		}
	}
	for name := range alive {
		if !slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.Name == name }) {
			c.Unheard = append(c.Unheard, name)
		}
	}
	slices.Sort(c.Unheard)
}

// HasLost reports whether a node is among the Lost.
func (c *Cluster) HasLost(name string) bool {
	return slices.ContainsFunc(c.Lost, func(l Lost) bool { return l.Name == name })
}

// WithoutStandby returns the slots that have an owner and no standby, though they are meant to have one.
// Those of a node that is alone on purpose are not.
func (c *Cluster) WithoutStandby() (slots []SlotID) {
	if c.Outage != "" { // The others cannot say what they stand by for.
		return nil
	}
	inZone := map[string]int{}
	for _, n := range c.Nodes {
		inZone[n.Zone]++
	}
	for _, l := range c.Lost {
		inZone[l.Zone]++
	}
	inZone[""] = len(c.Nodes) + len(c.Lost) + len(c.Unheard) // Any node may have a common slot.
	for _, slot := range c.Slots {
		if slot.Owner != "" && slot.Standby == "" && inZone[slot.Zone] > 1 {
			slots = append(slots, slot.SlotID)
		}
	}
	return slots
}
