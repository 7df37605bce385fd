package slot

import (
	"maps"
	"slices"
	"strings"

	"cep/runtime/internal/cluster/record"
)

// Counts are what a slot has done.
type Counts struct {
	Results, Late, Rejected, Stranded, Faults, Repeats int64
	Ahead, Refused                                     int64
	MissingKeys, DivisionsByZero, CutShort             int64
	Firings                                            map[string]int64 // by the rule's name, through all versions
}

// rulePrefix starts the stored name of a rule's firings.
const rulePrefix = "rule "

// byName gives the other counts the names under which they are stored.
func (c *Counts) byName() map[string]*int64 {
	return map[string]*int64{
		"results": &c.Results, "late": &c.Late, "rejected": &c.Rejected, "faults": &c.Faults, "repeats": &c.Repeats,
		"missing keys": &c.MissingKeys, "divisions by zero": &c.DivisionsByZero, "cut short": &c.CutShort, "stranded": &c.Stranded,
		"ahead": &c.Ahead, "refused": &c.Refused,
	}
}

// Done returns what this copy of the slot has done, which includes what it has replayed.
func (s *Slot) Done() Counts {
	status := s.Status()
	return Counts{
		Results: status.Results, Late: status.Late, Rejected: status.Rejected, Faults: status.Faults, Repeats: status.Repeats,
		MissingKeys: status.MissingKeys, DivisionsByZero: status.DivisionsByZero, CutShort: status.CutShort, Stranded: status.Stranded,
		Ahead: status.Ahead, Refused: status.Refused, Firings: s.firingsWith(s.rules),
	}
}

// Totals returns what the slot has done under all its owners. They are part of its state, so a replay counts nothing twice.
func (s *Slot) Totals() Counts {
	c := s.Done()
	named := c.byName()
	for _, total := range s.inherited {
		if rule, ok := strings.CutPrefix(total.Name, rulePrefix); ok {
			c.Firings[rule] += total.Count
		} else if count := named[total.Name]; count != nil {
			*count += total.Count
		}
	}
	return c
}

// CountRefused takes back results that the broker has refused, and that have become dead letters.
func (s *Slot) CountRefused(n int64) {
	s.status.Results -= n
	s.status.Refused += n
}

// firingsWith adds the firings of a version's rules to those of the versions before it.
func (s *Slot) firingsWith(r *rules) map[string]int64 {
	firings := map[string]int64{}
	maps.Copy(firings, s.firedBefore)
	if r != nil {
		for i, usage := range r.shard.Usage() {
			firings[r.program.Net.Rules[i].Name] += usage.Firings
		}
	}
	return firings
}

// stored returns the counts as a checkpoint holds them: sorted, and with none that is zero.
func (c Counts) stored() []record.Total {
	var totals []record.Total
	for name, count := range c.byName() {
		totals = append(totals, record.Total{Name: name, Count: *count})
	}
	for rule, count := range c.Firings {
		totals = append(totals, record.Total{Name: rulePrefix + rule, Count: count})
	}
	totals = slices.DeleteFunc(totals, func(t record.Total) bool { return t.Count == 0 })
	slices.SortFunc(totals, func(a, b record.Total) int { return strings.Compare(a.Name, b.Name) })
	return totals
}

// totalsIn returns a checkpoint's totals. One of format 1 has none, but its numbers count results and dead letters.
func totalsIn(c *record.Commit) []record.Total {
	if len(c.Totals) > 0 {
		return c.Totals
	}
	var counts Counts
	for _, sequence := range c.Sequences {
		if sequence.Partition.Topic == "" {
			counts.Rejected += sequence.Last
		} else {
			counts.Results += sequence.Last
		}
	}
	return counts.stored()
}
