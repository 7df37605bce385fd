package member

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/serf/serf"
)

// seeds keeps trying the addresses that a node was told to join, whenever no member is known at one of them.
type seeds struct {
	gossip  *Gossip
	failing []bool // for each, whether its last try failed, so that an outage is logged once
}

func newSeeds(g *Gossip) *seeds { return &seeds{g, make([]bool, len(g.options.Seeds))} }

// join tries them all at once, and returns the refusal if one of them is a stranger.
func (s *seeds) join() error {
	members := s.gossip.Members()
	failures := make([]error, len(s.failing))
	var tries sync.WaitGroup
	for i := range failures {
		tries.Go(func() { failures[i] = s.try(i, members) })
	}
	tries.Wait()

	// serf passes on only the text of the mergeFilter's error.
	refusal := s.gossip.lastRefusal()
	for _, err := range failures {
		if err != nil && refusal != nil && strings.Contains(err.Error(), refusal.Reason) {
			return refusal
		}
	}
	return nil
}

func (s *seeds) try(i int, members []Member) error {
	seed := s.gossip.options.Seeds[i]
	at, err := resolve(seed)
	if err == nil && !slices.ContainsFunc(members, func(m Member) bool { return m.Address == at.String() }) {
		_, err = s.gossip.serf.Join([]string{at.String()}, true)
	}
	if err != nil && !s.failing[i] && s.gossip.serf.State() == serf.SerfAlive {
		s.gossip.options.Log.Warn("cannot join a seed; trying again every second", "seed", seed, "cause", joinFailure(err))
	}
	s.failing[i] = err != nil
	return err
}

func joinFailure(err error) string {
	text := strings.Join(strings.Fields(err.Error()), " ")
	if strings.Contains(text, "crypt") || strings.HasSuffix(text, "EOF") {
		return "it has another gossip key, or is not a node"
	}
	return strings.TrimPrefix(text, "1 error occurred: * ")
}

func (s *seeds) retry(ctx context.Context) {
	for len(s.failing) > 0 {
		select {
		case <-time.After(rejoinInterval):
			_ = s.join() // A node that is already at work stays so; the refusal is in its log.
		case <-ctx.Done():
			return
		}
	}
}
