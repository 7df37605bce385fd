package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// silentAfter is several of the intervals at which a node describes itself. What it said then no longer counts.
	silentAfter = 5 * time.Second
	// goneAfter is when a silent node is no longer shown.
	goneAfter = time.Minute
)

// A Cluster is the state of one application, as its nodes last told it.
type Cluster struct {
	Application string    `json:"application"`
	Time        time.Time `json:"time"`
	Nodes       []Node    `json:"nodes"`            // by name
	Silent      []Node    `json:"silent,omitempty"` // lately heard of, but not now
	Leader      string    `json:"leader,omitempty"`
	Clock       *Clock    `json:"clock,omitempty"`
	Slots       []Slot    `json:"slots"`
	EmptyZones  []string  `json:"empty_zones,omitempty"` // named by rules, but with no node
	Problems    []string  `json:"problems,omitempty"`    // all that an operator should look at
	Warnings    []string  `json:"warnings,omitempty"`    // what may do harm later

	// Unsettled says that some slot is counted by no node or by two, as during a takeover, so the sums are off.
	Unsettled bool `json:"unsettled,omitempty"`

	// The rest are sums over the nodes, of their [Totals] where a count is among those.
	Counts Counts `json:"counts"`
	Rates  Rates  `json:"rates"`
	Rules  []Rule `json:"rules"`
}

// A Slot says where one slot is. A name is empty if no node has that part.
type Slot struct {
	SlotID
	Owner   string `json:"owner,omitempty"`
	Standby string `json:"standby,omitempty"`
}

// String returns the slot's name, such as "3" or "eu/3".
func (id SlotID) String() string {
	if id.Zone == "" {
		return strconv.Itoa(id.Index)
	}
	return id.Zone + "/" + strconv.Itoa(id.Index)
}

func (id SlotID) compare(other SlotID) int {
	return cmp.Or(cmp.Compare(id.Zone, other.Zone), cmp.Compare(id.Index, other.Index))
}

// Merge makes a cluster of what nodes have said, in any order. Each node's newest word counts, and where two nodes
// claim one slot or the clock, as they may for a moment in a handoff, so does the newer.
func Merge(application string, said []Node, now time.Time) Cluster {
	c := Cluster{Application: application, Time: now}
	said = slices.SortedStableFunc(slices.Values(said), func(a, b Node) int { return b.Time.Compare(a.Time) })
	seen := map[string]bool{}
	for _, n := range said {
		switch age := now.Sub(n.Time); {
		case seen[n.Name] || age > goneAfter:
		case age > silentAfter:
			c.Silent = append(c.Silent, n)
		default:
			c.Nodes = append(c.Nodes, n)
			if c.Clock == nil && n.Clock != nil {
				c.Leader, c.Clock, c.Warnings = n.Name, n.Clock, n.Warnings
			}
		}
		seen[n.Name] = true
	}
	c.placeSlots()
	for _, nodes := range [][]Node{c.Nodes, c.Silent} {
		slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	}
	c.addUp()
	c.addUpLateness()
	c.findProblems()
	return c
}

// placeSlots needs the nodes newest first.
func (c *Cluster) placeSlots() {
	known := map[SlotID]bool{}
	owners, standbys := map[SlotID]string{}, map[SlotID]string{}
	for _, n := range slices.Backward(c.Nodes) {
		for _, id := range n.Owns {
			known[id], owners[id] = true, n.Name
		}
		for _, id := range n.StandsBy {
			known[id], standbys[id] = true, n.Name
		}
	}
	if c.Clock != nil {
		for _, id := range c.Clock.Slots {
			known[id] = true
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(known), SlotID.compare) {
		c.Slots = append(c.Slots, Slot{id, owners[id], standbys[id]})
		hasNode := slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.Zone == id.Zone })
		if id.Zone != "" && !hasNode && !slices.Contains(c.EmptyZones, id.Zone) {
			c.EmptyZones = append(c.EmptyZones, id.Zone)
		}
	}
}

func (c *Cluster) addUp() {
	places := map[string]int{}
	counted := 0
	for _, n := range c.Nodes {
		if n.Totals != nil {
			counted += n.Totals.Slots
		}
		c.Counts.Add(n.overall())
		c.Rates.Messages += n.Rates.Messages
		c.Rates.Results += n.Rates.Results
		for _, rule := range n.Rules {
			if _, ok := places[rule.Name]; !ok {
				places[rule.Name] = len(c.Rules)
				c.Rules = append(c.Rules, Rule{Name: rule.Name})
			}
			sum := &c.Rules[places[rule.Name]]
			sum.Firings += rule.Firings
			sum.Sessions += rule.Sessions
			sum.Spilled += rule.Spilled
			sum.Waiting += rule.Waiting
			sum.Bytes += rule.Bytes
		}
	}
	c.Unsettled = c.Clock == nil || counted != len(c.Slots) || slices.ContainsFunc(c.Slots, func(s Slot) bool { return s.Owner == "" })
}

func (c *Cluster) findProblems() {
	note := func(format string, args ...any) { c.Problems = append(c.Problems, fmt.Sprintf(format, args...)) }
	switch {
	case len(c.Nodes) == 0:
		note("no node is running")
	case c.Clock == nil:
		note("no node leads, so the clock stands still")
	case c.Clock.Stopped:
		note("`cep export --stop` has stopped the application for good: start its successor with --restore and another --name, and then `cep remove` this one")
	}
	if c.Clock != nil {
		for _, channel := range c.Clock.Channels {
			if problem := channel.Problem(); problem != "" {
				note("%s", problem)
			}
		}
	}
	for _, zone := range c.EmptyZones {
		note("zone %q has no node, which holds the clock: start one with --zone %s", zone, zone)
	}
	var orphans []SlotID
	for _, slot := range c.Slots {
		if slot.Owner == "" && !slices.Contains(c.EmptyZones, slot.Zone) {
			orphans = append(orphans, slot.SlotID)
		}
	}
	if len(orphans) > 0 {
		note("slots with no owner: %s", SlotList(orphans))
	}
	for _, n := range c.Nodes {
		if n.NotReady != "" {
			note("%s is not ready: %s", n.Name, n.NotReady)
		}
		for _, problem := range n.Problems {
			note("%s: %s", n.Name, problem)
		}
	}
}

// SlotList spells sorted slots with their runs joined, as in "0-3 7 eu/0-15".
func SlotList(ids []SlotID) string {
	var runs []string
	for len(ids) > 0 {
		n := 1
		for n < len(ids) && ids[n] == (SlotID{ids[0].Zone, ids[0].Index + n}) {
			n++
		}
		run := ids[0].String()
		if n > 1 {
			run += "-" + strconv.Itoa(ids[n-1].Index)
		}
		runs, ids = append(runs, run), ids[n:]
	}
	return strings.Join(runs, " ")
}
