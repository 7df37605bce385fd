package capture

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const (
	// A text's budget is its length times the number of steps and this. A step or a byte that is read costs one.
	spareSteps = 8
	// maxChoices bounds a matcher's memory. Only a group that is repeated some thousand times reaches it.
	maxChoices = 4096
)

// A Matcher matches one pattern. It is for one goroutine.
type Matcher struct {
	pattern *Pattern
	edges   []int
	choices []choice
	budget  int // negative once it is spent
}

// A choice is what to go back to when the way that was taken at a step fails.
type choice struct {
	step *step
	at   int // the place in the text; for opMarkOrUndo, the edge as it was
	stop int // for opGreedy and opLazy, the last place to try
}

// NewMatcher returns a matcher with memory of its own.
func (p *Pattern) NewMatcher() *Matcher {
	return &Matcher{pattern: p, edges: make([]int, 2*len(p.Names()))}
}

// Match returns where the leftmost match and each of its groups start and end, with -1 for a group that took no part,
// or nil if there is no match. The slice is good until the next call.
func (m *Matcher) Match(text string) []int {
	if p := m.pattern.program; p != nil {
		m.budget = (len(text) + 1) * (len(p.steps) + spareSteps)
		if m.search(p, text) {
			return m.edges
		}
		if m.budget >= 0 {
			return nil
		}
	}
	return m.pattern.general.FindStringSubmatchIndex(text)
}

// search makes an attempt at each place where a match could start.
func (m *Matcher) search(p *program, text string) bool {
	if p.anchored && !strings.HasPrefix(text, p.prefix) || p.needed != "" && !strings.Contains(text, p.needed) {
		return false
	}
	for i := range m.edges {
		m.edges[i] = -1
	}
	m.choices = m.choices[:0]
	if p.anchored {
		return m.attempt(p.start, text, 0)
	}
	for at := 0; m.budget >= 0; {
		skipped := strings.Index(text[at:], p.prefix)
		if skipped < 0 {
			break
		}
		for at += skipped; !p.start.first.allows(text, at); {
			at++
		}
		if m.attempt(p.start, text, at) {
			return true
		}
		if p.opening != nil {
			// An attempt from later in the run could only leave it at the places that have just failed.
			at = p.opening.skipAll(text, at)
		}
		if at == len(text) {
			break
		}
		_, width := utf8.DecodeRuneInString(text[at:])
		at += width
	}
	return false
}

// attempt reports whether a match starts at a place. When it fails within the budget, it has undone its marks.
func (m *Matcher) attempt(s *step, text string, at int) bool {
	m.edges[0] = at
	for !m.follow(s, text, at) {
		if s, at = m.goBack(text); s == nil {
			return false
		}
	}
	return true
}

// follow takes the preferred way from a step, until it matches or fails.
func (m *Matcher) follow(s *step, text string, at int) bool {
	for ; m.budget >= 0; m.budget-- {
		next := s.next
		switch s.op {
		case opDone:
			m.edges[1] = at
			return true
		case opLiteral:
			if !strings.HasPrefix(text[at:], s.literal) {
				return false
			}
			at += len(s.literal)
		case opCount:
			if s.count == 1 && at < len(text) && s.class.ascii[text[at]] {
				at++
				break
			}
			var count int
			at, count = s.class.skip(text, at, s.count)
			m.budget -= count
			if count < s.count {
				return false
			}
		case opRun:
			at = m.endOfRun(s, text, at)
		case opGreedy:
			start := at
			at = m.endOfRun(s, text, at)
			if at > start {
				m.note(choice{s, at, start})
			}
		case opLazy:
			if end := m.endOfRun(s, text, at); end > at {
				m.note(choice{s, at, end})
			}
		case opEither:
			if !next.first.allows(text, at) {
				next = s.other
			} else if s.other.first.allows(text, at) {
				m.note(choice{step: s, at: at})
			}
		case opMark:
			m.edges[s.edge] = at
		case opMarkOrUndo:
			m.note(choice{step: s, at: m.edges[s.edge]})
			m.edges[s.edge] = at
		case opAssert:
			if context(text, at)&s.place == 0 {
				return false
			}
		}
		s = next
	}
	return false
}

func (m *Matcher) endOfRun(s *step, text string, at int) (end int) {
	if s.count == unbounded {
		end = s.class.skipAll(text, at)
	} else {
		end, _ = s.class.skip(text, at, s.count)
	}
	m.budget -= end - at
	return end
}

func (m *Matcher) note(c choice) {
	m.choices = append(m.choices, c)
	if len(m.choices) > maxChoices {
		m.budget = -1
	}
}

// goBack returns the newest way that has not been tried, or nil if there is none or the budget is spent.
func (m *Matcher) goBack(text string) (*step, int) {
	for m.budget--; len(m.choices) > 0 && m.budget >= 0; {
		last := len(m.choices) - 1
		c := &m.choices[last]
		switch s := c.step; s.op {
		case opEither:
			m.choices = m.choices[:last]
			return s.other, c.at
		case opMarkOrUndo:
			m.edges[s.edge] = c.at
		default:
			if c.moveEnd(text) {
				return s.next, c.at
			}
		}
		m.choices = m.choices[:last]
	}
	return nil, 0
}

// moveEnd moves the end of a run to the next place at which what follows could start, if there is one.
// The run's bytes have been paid for.
func (c *choice) moveEnd(text string) bool {
	follows := &c.step.next.first
	for at := c.at; at != c.stop; {
		if at < c.stop {
			_, width := utf8.DecodeRuneInString(text[at:])
			at += width
		} else if text[at-1] < utf8.RuneSelf {
			at--
		} else {
			_, width := utf8.DecodeLastRuneInString(text[:at])
			at -= width
		}
		if follows.allows(text, at) {
			c.at = at
			return true
		}
	}
	return false
}

// context returns the tests that a place passes. They tell only characters of ASCII apart, so bytes will do.
func context(text string, at int) syntax.EmptyOp {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(text[at-1])
	}
	if at < len(text) {
		after = rune(text[at])
	}
	return syntax.EmptyOpContext(before, after)
}
