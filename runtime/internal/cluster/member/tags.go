package member

import (
	"fmt"
	"strconv"

	"github.com/hashicorp/serf/serf"
)

// The tags that a member gossips. The first three keep their meaning in every format, so that any two releases
// can tell why they cannot work together.
const (
	tagApplication = "app"
	tagID          = "id"
	tagFormat      = "format"
	tagZone        = "zone"
	tagReady       = "ready"
	tagHolds       = "holds"
	tagWants       = "wants"
)

func (g *Gossip) tags(s State) map[string]string {
	return map[string]string{
		tagApplication: fmt.Sprintf("%.64s", g.options.Application),
		tagID:          g.options.ApplicationID,
		tagFormat:      strconv.Itoa(g.options.Format),
		tagZone:        g.options.Zone,
		tagReady:       strconv.FormatBool(s.Ready),
		tagHolds:       string(s.Holds),
		tagWants:       string(s.Wants),
	}
}

func stateOf(tags map[string]string) State {
	return State{Ready: tags[tagReady] == "true", Holds: Seats(tags[tagHolds]), Wants: Seats(tags[tagWants])}
}

// A RefusedError says why two nodes cannot be members of one cluster.
type RefusedError struct {
	Address string
	Reason  string
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("cannot form a cluster with the node at %s: %s", e.Address, e.Reason)
}

// mismatch returns why a node with these tags is a stranger, or nothing.
func (o Options) mismatch(tags map[string]string) string {
	switch application := tags[tagApplication]; {
	case application != fmt.Sprintf("%.64s", o.Application):
		return fmt.Sprintf("it runs the application %q, and this node %q; check --name and --join", application, o.Application)
	case tags[tagFormat] != strconv.Itoa(o.Format):
		return fmt.Sprintf("it writes format %q, and this node format %d; run one release on every node", tags[tagFormat], o.Format)
	case tags[tagID] != o.ApplicationID:
		return fmt.Sprintf("its application %q is another of the same name; check --pulsar and --namespace", application)
	}
	return ""
}

// A mergeFilter keeps strangers out, whichever side made the approach.
type mergeFilter struct{ *Gossip }

// NotifyMerge is called by serf for the nodes that it is about to take in.
func (f mergeFilter) NotifyMerge(members []*serf.Member) error {
	for _, m := range members {
		if reason := f.options.mismatch(m.Tags); reason != "" {
			err := &RefusedError{addressOf(*m), reason}
			f.refused(err)
			return err
		}
	}
	return nil
}

// refused logs a refusal, unless it only repeats the last, as it does when a stranger keeps trying.
func (g *Gossip) refused(err *RefusedError) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.refusal == nil || *g.refusal != *err {
		g.options.Log.Warn("refused a node", "address", err.Address, "reason", err.Reason)
	}
	g.refusal = err
}

func (g *Gossip) lastRefusal() *RefusedError {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.refusal
}
