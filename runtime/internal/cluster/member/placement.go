package member

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// A Group is a run of seats that are shared out evenly among the nodes that may hold them.
type Group struct {
	First, Count int
	Zone         string // only nodes of this zone may hold them; any node if empty
}

// A Placement names the nodes for one seat. A name is empty if there is no such node.
type Placement struct {
	Owner   string
	Standby string // the node that would be the owner, were the owner to go
}

// Place plans the seats of the groups, and returns the plan by seat.
//
// No two nodes' shares of a group differ by more than one seat, and no seat moves unless that needs it: a join
// moves seats only to the new node, and a departure moves only the seats of the node that went. The plan stays
// the same while it is carried out.
func Place(members []Member, groups []Group) map[int]Placement {
	plan := make(map[int]Placement)
	for _, g := range groups {
		nodes := eligible(members, g)
		d := newDeal(nodes, g)
		owners := d.owners(d.holders(nodes), nobody)
		for node := range nodes {
			if !slices.Contains(owners, node) {
				continue
			}
			successors := d.owners(owners, node)
			for i, owner := range owners {
				if owner != node {
					continue
				}
				p := Placement{Owner: nodes[owner].Name}
				if successors[i] != nobody {
					p.Standby = nodes[successors[i]].Name
				}
				plan[g.First+i] = p
			}
		}
	}
	return plan
}

func eligible(members []Member, g Group) []Member {
	nodes := slices.DeleteFunc(slices.Clone(members), func(m Member) bool {
		return !m.Ready || g.Zone != "" && g.Zone != m.Zone
	})
	slices.SortFunc(nodes, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	return nodes
}

// nobody stands in for the index of a node.
const nobody = -1

// A deal shares out one group. Seats and nodes are indexes, into the group and the eligible nodes.
type deal struct {
	group Group
	nodes int
	bids  []bid // every pairing, best first
}

type bid struct {
	seat, node int
	score      uint64
}

func newDeal(nodes []Member, g Group) deal {
	d := deal{group: g, nodes: len(nodes)}
	for node, m := range nodes {
		for seat := range g.Count {
			hash := sha256.Sum256(binary.AppendUvarint([]byte(m.Name), uint64(g.First+seat)))
			d.bids = append(d.bids, bid{seat, node, binary.BigEndian.Uint64(hash[:])})
		}
	}
	slices.SortStableFunc(d.bids, func(a, b bid) int { return cmp.Compare(b.score, a.score) })
	return d
}

// holders returns who says that it holds each seat. Stale gossip may name two; the better bid counts.
func (d deal) holders(nodes []Member) []int {
	holders := slices.Repeat([]int{nobody}, d.group.Count)
	for _, b := range d.bids {
		if holders[b.seat] == nobody && nodes[b.node].Holds.Has(d.group.First+b.seat) {
			holders[b.seat] = b.node
		}
	}
	return holders
}

// owners gives each seat to its holder while that has room, and the rest to the best bids that have room.
// The absent node gets nothing.
func (d deal) owners(holders []int, absent int) []int {
	room := d.shares(holders, absent)
	owners := slices.Repeat([]int{nobody}, d.group.Count)
	for _, onlyHeld := range []bool{true, false} {
		for _, b := range d.bids {
			if owners[b.seat] == nobody && room[b.node] > 0 && (!onlyHeld || holders[b.seat] == b.node) {
				owners[b.seat] = b.node
				room[b.node]--
			}
		}
	}
	return owners
}

// shares returns how many seats each node is to have. The odd seats go first to nodes that would else lose one.
func (d deal) shares(holders []int, absent int) []int {
	shares, present := make([]int, d.nodes), d.nodes
	if absent != nobody {
		present--
	}
	if present == 0 {
		return shares
	}
	held := make([]int, d.nodes)
	for _, node := range holders {
		if node != nobody {
			held[node]++
		}
	}
	even, odd := d.group.Count/present, d.group.Count%present
	for _, wouldLose := range []bool{true, false} {
		for node := range shares {
			if node == absent || (held[node] > even) != wouldLose {
				continue
			}
			shares[node] = even
			if odd > 0 {
				shares[node]++
				odd--
			}
		}
	}
	return shares
}
