package status

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Cluster is the state of one application, as its nodes last told it.
type Cluster struct {
	Application string    `json:"application"`
	Time        time.Time `json:"time"`
	Nodes       []Node    `json:"nodes"`             // those that report, by name
	Lost        []Lost    `json:"lost,omitempty"`    // dead, and not replaced
	Unheard     []string  `json:"unheard,omitempty"` // alive by gossip, but their reports do not arrive
	Silent      []Node    `json:"silent,omitempty"`  // lately heard of, but not now, and not known to be alive
	Outage      string    `json:"outage,omitempty"`  // why the node that tells this has no broker, and so knows only of itself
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
	c.callRoll(latestOfEach(said, now))
	if i := slices.IndexFunc(c.Nodes, func(n Node) bool { return n.Clock != nil }); i >= 0 {
		c.Leader, c.Clock = c.Nodes[i].Name, c.Nodes[i].Clock
	}
	c.placeSlots()
	for _, nodes := range [][]Node{c.Nodes, c.Silent} {
		slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	}
	c.addUp()
	c.addUpLateness()
	c.Problems, c.Warnings = c.findProblems(), c.findWarnings()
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
