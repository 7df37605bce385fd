package files

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/internal/phrase"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live/decode"
)

// listed is how many tags or rules a line of the summary names.
const listed = decode.MaxTags - 1

// A Summary is what a run has to say beside its results and reports.
type Summary struct {
	net                                   *network.Network
	rows, rejected, late, faults, repeats int64
	passiveLate                           int64 // which are no findings
	counts                                engine.Counts
	channels                              []channelTally
	usage                                 []engine.Usage
	leftOut                               []string // what folders hold beside their data files
	assumed                               []string // for each input whose year was assumed, its name and its first time

	last, stopped int64 // the time of the last event, and the clock's last instant
	untilPassed   bool  // the time to run until was before the last event

	restored, saved bool
	savedEvents     int64 // that wait in the state file
}

type channelTally struct {
	used   bool
	others int64
	tags   []string // the first few of the others'
	fields codec.Tally
}

func newSummary(net *network.Network, inputs []Input) *Summary {
	s := &Summary{net: net, channels: make([]channelTally, len(net.Channels))}
	for _, in := range inputs {
		s.leftOut = append(s.leftOut, in.leftOut...)
	}
	return s
}

func (s *Summary) count(in Input, c *decode.Chunk) {
	tally := &s.channels[in.channel]
	tally.fields.Take(&c.Tally)
	if c.IsYearAssumed {
		s.assumed = append(s.assumed, in.name+" begins at "+phrase.Time(c.Assumed))
	}
	s.rows += int64(c.Rows)
	tally.others += int64(c.Others)
	tally.used = tally.used || c.HasEvents()
	for _, tag := range c.Tags {
		tally.tags = decode.WithTag(tally.tags, tag)
	}
}

func (t channelTally) wasted() bool { return t.others > 0 && !t.used }

// Findings reports whether rows were rejected or late, a rule had a fault, or no row of a channel was used.
func (s *Summary) Findings() bool {
	return s.rejected+s.late+s.faults > 0 || slices.ContainsFunc(s.channels, channelTally.wasted)
}

// Firings returns how often the rule at that place in the program acted.
func (s *Summary) Firings(rule int) int64 { return s.usage[rule].Firings }

// Stopped returns the clock's last instant.
func (s *Summary) Stopped() int64 { return s.stopped }

// Lines returns the summary in words. There are none if nothing was amiss and nothing still waits.
func (s *Summary) Lines() []string {
	var lines []string
	say := func(n int64, format, noun string) {
		if n > 0 {
			lines = append(lines, fmt.Sprintf(format, phrase.Count(n, noun)))
		}
	}
	if s.rows == 0 && !s.restored {
		lines = append(lines, "the input has no rows")
	}
	if len(s.leftOut) > 0 {
		lines = append(lines, "not read: "+someOf(s.leftOut)+"; a folder stands only for the files in it that are named as data")
	}
	if len(s.assumed) > 0 {
		lines = append(lines, "the times have no year, so it was assumed that "+someOf(s.assumed)+"; --year gives another")
	}
	say(s.rejected, "rejected: %s of "+phrase.Number(s.rows), "row")
	say(s.late, "late: %s", "event")
	say(s.passiveLate, "passive: %s came behind the clock, and applied from then on", "row")
	say(s.faults, "%s in rules", "fault")
	for i, tally := range s.channels {
		if tally.others > 0 {
			lines = append(lines, s.others(s.net.Channels[i], tally))
		}
		lines = append(lines, fieldLines(&tally.fields)...)
	}
	say(s.repeats, "dropped by @id: %s", "repeat")
	say(s.counts.MissingKeys, "missing keys: %s a rule did not see an event"+s.keyless(), "time")
	say(s.counts.DivisionsByZero, "%s by zero gave a missing value", "division")
	say(s.counts.CutShort, "`within` ended %s before the `deadline`", "attempt")
	if s.untilPassed {
		lines = append(lines, "--until changed nothing: it only runs the clock on, and the last event is at "+phrase.Time(s.last))
	}
	say(s.savedEvents, "saved but not run yet: %s that later input may precede; `--until 0s` runs all, and closes the last instant", "event")
	if s.saved && s.stopped == order.End-1 {
		lines = append(lines, "--until done ran the saved clock to the end of time, so all later input will be late; give --until a time, or leave it out")
	}
	if waiting := s.waiting(); len(waiting) > 0 && !s.saved {
		lines = append(lines, fmt.Sprintf("still waiting at %s: %s; --until done runs the clock on", phrase.Time(s.stopped), someOf(waiting)))
	}
	return lines
}

// fieldLines tells of the fields that good rows had no value for, where that may be a mistake.
func fieldLines(tally *codec.Tally) (lines []string) {
	for _, gap := range tally.Excused() {
		lines = append(lines, fmt.Sprintf("@lenient: %s of %s did not fit, and became missing", phrase.Count(gap.Rows, "value"), gap.Field))
	}
	for _, gap := range tally.Unread() {
		line := fmt.Sprintf("%s had no value in %s", gap.Field, phrase.Count(gap.Rows, "row"))
		if gap.Hint != "" {
			line += "; " + gap.Hint
		}
		lines = append(lines, line)
	}
	return lines
}

func (s *Summary) keyless() string {
	var lacks []string
	for _, lack := range s.counts.Keyless.Lacks() {
		typ := s.net.Types[lack.Type]
		lacks = append(lacks, fmt.Sprintf("rule %s needs %s.%s", s.net.Rules[lack.Rule].Name, typ.Name, typ.Record.Fields[lack.Field].Name))
	}
	return " (" + someOf(lacks) + ")"
}

// others tells of the rows that were of none of a channel's types.
func (s *Summary) others(channel *network.Channel, tally channelTally) string {
	switch rows := phrase.Count(tally.others, "row"); {
	case tally.tags != nil:
		return s.otherTags(channel, tally)
	case tally.wasted():
		return fmt.Sprintf("no row was used: no pattern of channel %s matched any of its %s", channel.Name, rows)
	default:
		return fmt.Sprintf("passed over: %s that no pattern matched", rows)
	}
}

func (s *Summary) otherTags(channel *network.Channel, tally channelTally) string {
	var seen, wanted []string
	for _, tag := range tally.tags {
		seen = append(seen, fmt.Sprintf("%.40q", tag))
	}
	if !tally.wasted() {
		return fmt.Sprintf("passed over: %s with other tags (%s)", phrase.Count(tally.others, "row"), someOf(seen))
	}
	for _, typ := range channel.Types {
		wanted = append(wanted, strconv.Quote(s.net.Types[typ].Tag))
	}
	return fmt.Sprintf("no row was used: channel %s takes those whose `%s` is one of %s, but %s had other tags (%s); @tag gives an event its tag",
		channel.Name, channel.TagField, someOf(wanted), phrase.Count(tally.others, "row"), someOf(seen))
}

func (s *Summary) waiting() (rules []string) {
	for i, usage := range s.usage {
		if usage.Waiting > 0 {
			rules = append(rules, phrase.Count(usage.Waiting, "key")+" in rule "+s.net.Rules[i].Name)
		}
	}
	return rules
}

func someOf(items []string) string {
	if len(items) > listed {
		return strings.Join(items[:listed], ", ") + " and more"
	}
	return strings.Join(items, ", ")
}
