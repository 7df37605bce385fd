package cluster

import (
	"cmp"
	"slices"
)

// --memory is for sessions, and for the store that has those on disk.
// What waits around them is sized from it too, so that a node with little stays small.

const (
	defaultMemory = 1 << 30
	// storeBytes is about what the disk's buffers and cache take.
	storeBytes = 56 << 20
)

func (o *Options) memory() int64 { return cmp.Or(o.Memory, defaultMemory) }

// sessionBytes is what the store leaves for sessions.
func (o *Options) sessionBytes() int64 { return max(o.memory()-storeBytes, o.memory()/2) }

// queueBytes is how much each of the node's readers and writers, of which a slot has several, may have under way.
func (o *Options) queueBytes() int64 { return min(max(o.sessionBytes()/256, 256<<10), 16<<20) }

// flushBytes is the size at which a consumer's frames are written without delay.
// The buffers of Pulsar's client grow to the largest frame, and stay so.
func (o *Options) flushBytes() int { return int(min(4*o.queueBytes(), 4<<20)) }

// windowBytes is how much input the node may send to wait for the clock, before its intake pauses.
func (o *Options) windowBytes() int64 { return min(max(o.sessionBytes()/8, 8<<20), 64<<20) }

// carryBytes is how much of its frames a node may send through the clock. At most one node for each slot has any,
// so a commit has at most 1 MiB of them. Beyond 64 KiB, the slots' logs are as cheap.
func (n *node) carryBytes() int { return min(1<<20/n.app.Slots, 64<<10) }

// slotMemory is one slot's share. In a small cluster a node has every slot that it may, as its owner or its standby.
func (n *node) slotMemory() int64 {
	slots := n.app.Slots
	if slices.Contains(n.app.Zones(), n.options.Gossip.Zone) {
		slots *= 2
	}
	return max(1, n.options.sessionBytes()/int64(slots))
}
