package story

import (
	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/runtime/internal/engine"
)

// endOfTime is where `--until done` stops the clock.
const endOfTime = never - 1

func (l *Listener) hearCondition(s *session, n engine.Note) {
	wasUnknown := s.unknown
	s.unknown = n.Kind == engine.Unknown
	if s.unknown {
		l.unknowns++
	}
	e := s.condition
	switch n.Kind {
	case engine.BecameTrue:
		l.endForgotten(s)
		s.condition = l.beginCondition(s, n)
	case engine.BecameFalse:
		l.tellWindows(e, s, n, false)
		e.say(n.Time, "%s", l.tellTest(e, n, "became false"))
		l.firing = e
		l.endCondition(s)
	case engine.StayedFalse:
		l.endForgotten(s)
		l.tellReading(s, n)
	default:
		if e != nil && s.unknown && !wasUnknown {
			e.say(n.Time, "an aggregate that it reads is missing, so nothing changes")
		}
		l.tellReading(s, n)
	}
}

func (l *Listener) beginCondition(s *session, n engine.Note) *Episode {
	e := l.begin(s.key, "condition", n.Time)
	l.tellWindows(e, s, n, l.rule.When.For == 0)
	e.say(n.Time, "%s", l.tellTest(e, n, "became true"))
	if l.rule.When.For > 0 {
		e.Deadline = n.Deadline
		e.say(n.Time, "it must stay so until %s", phrase.Time(n.Deadline))
	}
	return e
}

var readingWords = map[engine.NoteKind]string{
	engine.StayedFalse: "is false", engine.StayedTrue: "is true", engine.Unknown: "is not known, since an aggregate is missing",
}

// tellReading tells of a test that has changed nothing. Each is an episode of its own, so that the nearest misses
// are kept and none waits in memory; a chapter joins them.
func (l *Listener) tellReading(s *session, n engine.Note) {
	e := l.begin(s.key, "condition", n.Time)
	e.Outcome, e.miss = Untrue, noMiss
	if s.condition != nil {
		e.Outcome = StillTrue
	} else if n.Kind == engine.StayedFalse {
		e.miss = missOf(l.rule.When.Condition, n.Value)
	}
	if l.wants(e) {
		l.tellArrivals(e, s, n)
		e.sayVerdict(n.Time, l.tellTest(e, n, readingWords[n.Kind]))
	}
	l.keep(e)
}

// tellTest tells the `let`s that the condition reads, and returns the sentence that is to follow them.
func (l *Listener) tellTest(e *Episode, n engine.Note, verdict string) string {
	isRead := make([]bool, len(l.rule.Clauses))
	l.rule.WalkCondition(func(part *network.Expr) bool {
		if part.Op == network.OpLet {
			isRead[part.Index] = true
		}
		return true
	})
	for i, clause := range l.rule.Clauses {
		if isRead[i] {
			l.tellLet(e, clause, n)
		}
	}
	return "`" + l.spell(l.rule.When.Condition) + "` " + verdict + l.values(l.rule.When.Condition, n)
}

// endForgotten ends a condition that the engine no longer takes to be true. No note tells when a key is forgotten.
func (l *Listener) endForgotten(s *session) {
	if e := s.condition; e != nil {
		e.say(e.End, "later the key was forgotten, by `ttl %s`", phrase.Duration(l.rule.TTL))
		l.endCondition(s)
	}
}

func (l *Listener) endCondition(s *session) {
	if s.condition.Outcome == Waiting {
		s.condition.Outcome = Brief
	}
	l.keep(s.condition)
	s.condition = nil
}

func (l *Listener) finishCondition(s *session, stopped int64) {
	if e := s.condition; e != nil {
		if stopped == endOfTime {
			stopped = e.End
		}
		e.say(stopped, "it had not become false when the clock stopped")
		l.keep(e)
	}
}
