// Package diff compares the results of two programs on one input.
//
// A result is its rule, type, key, time and data. Results are paired in three rounds, each among what the last left:
//
//	same      all five agree
//	changed   all but the data agree
//	moved     all but the time agree
//
// What is then left of the old program's is gone, and what is left of the new one's is new.
//
// Both runs are in order of time, so reading them side by side finds most that are the same. Each of the others becomes
// a small entry, with digests for its texts and the place of its line. A round sorts each run's entries by what must
// agree, and walks the two in step. Sorting spills to disk, so memory is the same however many results differ.
package diff

import (
	"cmp"
	"context"
	"io"
	"strings"
)

// batchEntries is how many entries are sorted in memory, which take 5 MiB.
const batchEntries = 1 << 16

// A kind is how a result of one run stands to the other run.
type kind uint8

const (
	same kind = iota
	changed
	moved
	gone
	added
	kinds
)

func (k kind) String() string { return [kinds]string{"same", "changed", "moved", "gone", "new"}[k] }

// nowhere is the place of a result that a run lacks.
const nowhere = -1

// An entry stands for a result, or for a pair of them.
type entry struct {
	Rule, Type uint32 // in Comparison.names
	Key, Data  digest
	Time       int64 // of a pair, the old one's
	Old, New   int64 // where its lines start in the runs
	Kind       kind
}

// A Comparison is the outcome. It must be closed.
type Comparison struct {
	workspace
	old, new    *run
	names       []string // of rules and types
	numbers     map[string]uint32
	tallies     map[string]*tally // by rule
	differences *sorter
	differs     bool
}

// A tally counts one rule's results.
type tally struct {
	results [kinds]int
	keys    int // that have a result which is not the same
}

// Compare reads two runs' results, as `cep run` prints them. It reads them again when it writes what differs.
func Compare(ctx context.Context, oldLines, newLines io.ReaderAt) (*Comparison, error) {
	return compare(workspace{ctx: ctx, batch: batchEntries}, oldLines, newLines)
}

func compare(w workspace, oldLines, newLines io.ReaderAt) (*Comparison, error) {
	c := &Comparison{workspace: w, old: newRun(oldLines), new: newRun(newLines), numbers: map[string]uint32{}, tallies: map[string]*tally{}}
	c.differences = &sorter{workspace: &c.workspace, order: c.byTime}
	sameRound, changedRound, movedRound := c.newRound(same, byAll), c.newRound(changed, byAllButData), c.newRound(moved, byAllButTime)

	c.skim(sameRound.add)
	sameRound.pair(c.countingKeys(changedRound.add))
	changedRound.pair(movedRound.add)
	movedRound.pair(func(e entry) {
		if e.New == nowhere {
			c.record(gone, e)
		} else {
			c.record(added, e)
		}
	})
	if c.err != nil {
		c.Close()
		return nil, c.err
	}
	return c, nil
}

// Differs reports whether any result is not the same.
func (c *Comparison) Differs() bool { return c.differs }

// Close removes the comparison's temporary file.
func (c *Comparison) Close() { c.differences.close() }

func (c *Comparison) number(name string) uint32 {
	number, known := c.numbers[name]
	if !known {
		number = uint32(len(c.names))
		c.numbers[name], c.names = number, append(c.names, name)
	}
	return number
}

func (c *Comparison) tally(rule string) *tally {
	if c.tallies[rule] == nil {
		c.tallies[rule] = &tally{}
	}
	return c.tallies[rule]
}

func (c *Comparison) record(k kind, e entry) {
	c.tally(c.names[e.Rule]).results[k]++
	if k != same {
		e.Kind, c.differs = k, true
		c.differences.add(e)
	}
}

// countingKeys counts each rule's keys among the entries that it passes on, which must come in order of those.
func (c *Comparison) countingKeys(pass func(entry)) func(entry) {
	var last entry // no key has its digest
	return func(e entry) {
		if last.Rule != e.Rule || last.Key != e.Key {
			c.tally(c.names[e.Rule]).keys++
		}
		last = e
		pass(e)
	}
}

// byTime is the order in which differences are shown. Within an instant, a rule's keep the order of their lines.
func (c *Comparison) byTime(a, b entry) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	return cmp.Or(strings.Compare(c.names[a.Rule], c.names[b.Rule]), byPlace(a, b))
}

// byPlace puts what the old run has first, since nowhere is the largest offset without its sign.
func byPlace(a, b entry) int {
	return cmp.Or(cmp.Compare(uint64(a.Old), uint64(b.Old)), cmp.Compare(a.New, b.New))
}
