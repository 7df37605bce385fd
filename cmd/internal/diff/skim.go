package diff

import (
	"bytes"

	"cep/cmd/internal/program"
)

// skim counts the results that both runs have at the same point, and passes on the others.
func (c *Comparison) skim(pass func(entry)) {
	before, after := c.newSkimmer(c.old), c.newSkimmer(c.new)
	for c.ok(nil) && (before.more() || after.more()) {
		switch {
		case bytes.Equal(before.line, after.line): // as most are, so they are never parsed
			c.tally(string(program.RuleOf(before.line))).results[same]++
			before.advance()
			after.advance()
		case !after.more() || before.more() && before.head().Time < after.head().Time:
			pass(before.take())
		case !before.more() || after.head().Time < before.head().Time:
			pass(after.take())
		case byAll(before.head(), after.head()) == 0:
			c.record(same, before.take())
			after.advance()
		default:
			pass(before.take())
			pass(after.take())
		}
	}
}

// A skimmer goes through a run's lines, and parses one only when its entry is asked for.
type skimmer struct {
	*Comparison
	run    *run
	line   []byte // empty at the end
	offset int64

	entry    entry
	isParsed bool
}

func (c *Comparison) newSkimmer(r *run) *skimmer {
	s := &skimmer{Comparison: c, run: r}
	r.seek(0)
	s.advance()
	return s
}

func (s *skimmer) more() bool { return len(s.line) > 0 }

func (s *skimmer) advance() {
	line, err := s.run.nextLine()
	s.ok(err)
	s.line, s.offset, s.isParsed = line, s.offset+int64(len(s.line)), false
}

func (s *skimmer) take() entry {
	taken := s.head()
	s.advance()
	return taken
}

// head returns the entry for the line in hand. If that is no result, the comparison has failed.
func (s *skimmer) head() entry {
	if s.isParsed {
		return s.entry
	}
	r, err := parseResult(s.line)
	if !s.ok(err) {
		r = &result{}
	}
	s.entry, s.isParsed = entry{
		Rule: s.number(r.Rule), Type: s.number(r.Type), Key: digestOf(r.Key), Data: digestOf(r.Data),
		Time: r.Time.UnixNano(), Old: s.offset, New: nowhere,
	}, true
	if s.run == s.new {
		s.entry.Old, s.entry.New = nowhere, s.offset
	}
	return s.entry
}
