package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// A server's story runs over stored states: that with which its journal starts, and that of each deploy.
// The engine then tells what it holds. An episode goes on if something that began at its time is among that.

// Resume has the story go on under a version of the program, from a time. Restore has the engine tell what it holds then.
func (l *Listener) Resume(net *network.Network, rule, version int, at int64, restore func() error) error {
	oldNet, before, isFirst := l.net, l.rule, l.resumed == nil
	l.turnTo(net, rule)
	for _, s := range l.sessions {
		l.setAside(s, oldNet, before)
	}
	if err := restore(); err != nil {
		return err
	}
	for _, s := range l.sessions {
		l.endCarried(s, version, at)
		for _, e := range s.underWay() {
			if !isFirst {
				e.say(at, "version %d was deployed, and it went on", version)
			}
		}
	}
	switch {
	case at == order.Start:
		l.resumed = append(l.resumed, fmt.Sprintf("version %d ran from the start", version))
	case isFirst:
		l.resumed = append(l.resumed, fmt.Sprintf("the story starts at %s, with version %d", phrase.Time(at), version))
	default:
		l.resumed = append(l.resumed, fmt.Sprintf("version %d ran from %s", version, phrase.Time(at)))
	}
	return nil
}

// Suspend ends all that is under way, for a version that does not have the rule.
func (l *Listener) Suspend(version int, at int64) {
	for _, s := range l.sessions {
		s.carried = s.underWay()
		l.endCarried(s, version, at)
	}
	clear(l.sessions)
	l.resumed = append(l.resumed, fmt.Sprintf("version %d, from %s, did not have the rule", version, phrase.Time(at)))
}

// underWay has the attempts in the order of their IDs. A stored state numbers them otherwise, but keeps that order.
func (s *session) underWay() (episodes []*Episode) {
	byID := func(a, b engine.AttemptID) int {
		return cmp.Or(cmp.Compare(a.Serial, b.Serial), cmp.Compare(a.Branch, b.Branch))
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.attempts), byID) {
		episodes = append(episodes, s.attempts[id])
	}
	if s.condition != nil {
		episodes = append(episodes, s.condition)
	}
	return episodes
}

// setAside takes a session's episodes out, and gives its windows the numbers that they now have.
func (l *Listener) setAside(s *session, oldNet *network.Network, before *network.Rule) {
	s.carried, s.condition = s.underWay(), nil
	clear(s.attempts)
	windows := s.windows
	s.windows = make([]window, len(l.rule.Sources))
	for old, was := range before.Sources {
		next := slices.IndexFunc(l.rule.Sources, func(source *network.Source) bool {
			return source.Window != nil && source.Name == was.Name && l.net.Types[source.Type].Name == oldNet.Types[was.Type].Name
		})
		if was.Window != nil && next >= 0 {
			s.windows[next] = windows[old]
		}
	}
}

func (l *Listener) hearHeld(s *session, n engine.Note) {
	if n.Taken == nil {
		s.condition = s.takeCarried(n)
		if s.condition == nil {
			s.condition = l.begin(s.key, "condition", n.Start)
			s.condition.say(n.Start, "it had become true before this story")
			if order.Add(n.Start, l.rule.When.For) < n.Time {
				s.condition.Outcome = Earlier
			}
		}
		return
	}
	e := s.takeCarried(n)
	if e == nil {
		e = l.begin(s.key, "attempt", n.Start)
		e.say(n.Start, "it had begun before this story")
		e.isStale = n.Deadline < n.Time
	}
	e.Deadline, e.counts, e.awaits, s.attempts[n.Attempt] = n.Deadline, n.Taken, n.Detail.Awaits, e
}

// takeCarried returns the first episode of those set aside that began when something held did, and has as many events. It may be nil.
func (s *session) takeCarried(n engine.Note) *Episode {
	i := slices.IndexFunc(s.carried, func(e *Episode) bool {
		return e.Start == n.Start && (e.counts == nil) == (n.Taken == nil) && sum(e.counts) == sum(n.Taken)
	})
	if i < 0 {
		return nil
	}
	e := s.carried[i]
	s.carried = slices.Delete(s.carried, i, i+1)
	return e
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

func (l *Listener) endCarried(s *session, version int, at int64) {
	for _, e := range s.carried {
		other := ""
		if e.counts == nil { // nothing tells of the end of a condition whose key is forgotten
			other = ", unless its `ttl` had passed already"
		}
		e.say(at, "version %d was deployed, which ended it%s", version, other)
		if e.Outcome == Waiting {
			e.Outcome = Reset
		}
		l.keep(e)
	}
	s.carried = nil
}

// Forget takes a key out of the story, since it has been erased. It is still counted.
func (l *Listener) Forget(text string, at int64) {
	parts, isNamed := engine.KeyNamed(text, l.rule)
	if !isNamed {
		return
	}
	k := keyOf(parts)
	delete(l.sessions, k)
	delete(l.tallies, k)
	l.drop(func(e *Episode) bool { return e.key == k || e.key == noKey && e.mentions(shown(text)) })
	if l.question.Key != nil && l.asked(parts) {
		l.resumed = append(l.resumed, "the key was forgotten at "+phrase.Time(at)+", and nothing before that is told")
	}
	l.otherKeys = slices.DeleteFunc(l.otherKeys, func(other string) bool { return other == keyJSON(parts) })
}

// mentions reports whether any of an episode's events has a text in it, as a row that cannot be read may have a key.
func (e *Episode) mentions(text string) bool {
	return slices.ContainsFunc(e.Lines, func(l Line) bool { return l.Event != nil && strings.Contains(l.Event.Text, text) })
}
