package member

import (
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/serf/serf"

	"cep/runtime/internal/cluster/status"
)

// maxLost bounds the nodes that are remembered as lost, since each report lists them. The earliest are forgotten.
const maxLost = 32

// A roster remembers the nodes that have died, for as long as the cluster is short of them. A node has a new name at
// each start, so any that joins replaces one of its zone. It is safe for concurrent use.
type roster struct {
	mu    sync.Mutex
	names map[string]string // of the node that last joined at each address, while it lives
	lost  []status.Lost
}

func (r *roster) note(change serf.MemberEvent, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range change.Members {
		node := status.Lost{Name: m.Name, Address: addressOf(m), Zone: m.Tags[tagZone], Since: now}
		switch change.Type {
		case serf.EventMemberJoin:
			r.joined(node)
		case serf.EventMemberFailed:
			// A quick restart at the same address can join before the death is noticed.
			if r.vacate(node) {
				r.lost = append(r.lost[max(0, len(r.lost)+1-maxLost):], node)
			}
		case serf.EventMemberLeave: // Word of it may come after the node was taken for dead.
			r.vacate(node)
			r.dropFirst(func(l status.Lost) bool { return l.Name == node.Name })
		}
	}
}

func (r *roster) joined(node status.Lost) {
	if r.names == nil {
		r.names = map[string]string{}
	}
	r.names[node.Address] = node.Name
	for _, isReplaced := range []func(status.Lost) bool{
		func(l status.Lost) bool { return l.Address == node.Address }, // It is back, or has been restarted.
		func(l status.Lost) bool { return l.Zone == node.Zone },
	} {
		if r.dropFirst(isReplaced) {
			return
		}
	}
}

// vacate reports whether the node still had its address.
func (r *roster) vacate(node status.Lost) bool {
	if r.names[node.Address] != node.Name {
		return false
	}
	delete(r.names, node.Address)
	return true
}

func (r *roster) dropFirst(matches func(status.Lost) bool) (found bool) {
	i := slices.IndexFunc(r.lost, matches)
	if i >= 0 {
		r.lost = slices.Delete(r.lost, i, i+1)
	}
	return i >= 0
}

func (r *roster) read() []status.Lost {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.lost)
}
