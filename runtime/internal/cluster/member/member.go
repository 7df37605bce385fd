// Package member finds out which nodes of an application are alive, by gossip, and says which of them
// should own each seat. A seat is what a node can own: a slot, or the clock.
//
// All of it is advice. Locks in Pulsar decide who does own a seat, so two nodes that disagree, or one that is
// wrongly suspected, cost some attempts on a lock and never a result. That is why detection can be quick.
//
// Each node gossips the seats that it holds. [Place] turns any node's view of that into the same plan: holders
// keep their seats up to an even share, and the rest are dealt out by rendezvous hashing. A node that is to take
// a seat first warms a standby and then gossips that it wants the seat; only then does the holder let go.
package member

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
)

// MaxSeats is what the 512 bytes of a member's gossip have room for, in two sets beside the other tags.
const MaxSeats = 1025

// MaxZone bounds a zone's name, which shares those bytes.
const MaxZone = 64

// A Member is a node that is alive.
type Member struct {
	Name    string
	Address string
	Zone    string
	State
}

// State is what a member says of itself that changes.
type State struct {
	Ready bool  // it can take seats: it has Pulsar and its disk, and is not leaving
	Holds Seats // it has their locks
	Wants Seats // they are planned for it, and its standbys are warm
}

// Seats is an immutable set of seat numbers: a bitmap without trailing zeros, so equal sets are ==.
type Seats string

// Has reports whether the seat is in the set.
func (s Seats) Has(seat int) bool { return seat/8 < len(s) && s[seat/8]&(1<<(seat%8)) != 0 }

// With returns the set with a seat added.
func (s Seats) With(seat int) Seats {
	bits := make([]byte, max(len(s), seat/8+1))
	copy(bits, s)
	bits[seat/8] |= 1 << (seat % 8)
	return Seats(bits)
}

// NewName returns a name for this process. Each start has its own, so that nothing that is still being said
// about an earlier one can apply to it.
func NewName() string {
	const longestHost = 40
	host, err := os.Hostname()
	if err != nil {
		host = "node"
	}
	host, _, _ = strings.Cut(host, ".")
	return fmt.Sprintf("%.*s-%s", longestHost, host, strings.ToLower(rand.Text()[:6]))
}
