package engine

import (
	"fmt"
	"slices"

	"cep/internal/phrase"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// A Holding is how much one part holds. Rows are attempts, a window's events, values or a table's rows.
// Timers are the firings that wait for the clock.
type Holding struct{ Keys, Rows, Timers int64 }

func (h Holding) String() string {
	if h == (Holding{}) {
		return "nothing"
	}
	return fmt.Sprintf("%s, %s and %s", phrase.Count(h.Keys, "key"), phrase.Count(h.Rows, "row"), phrase.Count(h.Timers, "timer"))
}

// Holdings are those of some parts. One that is absent holds nothing.
type Holdings map[PartName]Holding

// Add adds to what a part holds.
func (all Holdings) Add(part PartName, more Holding) {
	h := all[part]
	all[part] = Holding{h.Keys + more.Keys, h.Rows + more.Rows, h.Timers + more.Timers}
}

// A Census counts what the parts of some owners hold at one time. It serves one goroutine at a time.
type Census struct {
	Holdings Holdings

	owners  []Owner
	scratch *Shard
}

// NewCensus returns a census that has counted nothing.
func (p *Program) NewCensus(owners []Owner, now int64) *Census {
	return &Census{Holdings: Holdings{}, owners: owners, scratch: p.newScratch(now)}
}

// Add counts the sessions in a record of [Shard.Save].
func (c *Census) Add(record []byte) error {
	h, entries, err := readHeader(record)
	k := c.scratch.setOf(h)
	if err != nil || k == nil || !slices.Contains(c.owners, k.owner.public()) {
		return err
	}
	return c.scratch.visit(h, entries, func(s session) error {
		add := func(part string, rows, timers int) {
			c.Holdings.Add(PartName{k.owner.public(), part}, Holding{1, int64(rows), int64(timers)})
		}
		switch h.kind {
		case ruleRecord:
			k.rule.count(s, add)
		case commonRecord:
			countWindows(c.scratch.rule(c.scratch.program.owners[h.fingerprint]).common.windows, s.Row, add)
		case stateRecord:
			add("", 1, 0)
		case tableRecord:
			if k.holds(s) { // else it was deleted
				add("", 1, 0)
			}
		}
		return nil
	})
}

// count calls add for each part of the session at hand that holds anything.
func (r *rule) count(s session, add func(part string, rows, timers int)) {
	timers := 0
	if s.times().due != timer.Never {
		timers = 1
	}
	if r.hasAttempts() {
		if attempts := r.matcher.DropEnded(s.Row); attempts > 0 {
			add(partAttempts, attempts, attempts*timers)
		}
	}
	countWindows(r.windows, s.Row, add)
	if r.When != nil && (r.truth.In(s.Row).holds || timers > 0) {
		add(partWhen, 0, timers)
	}
	if r.Every != nil {
		add(partEvery, 0, timers)
	}
	if r.Throttle > 0 && r.quietUntil.In(s.Row).get() > r.env.Now {
		add(partThrottle, 0, 0)
	}
}

func countWindows(windows []windowPart, s row.Row, add func(part string, rows, timers int)) {
	for i := range windows {
		switch w := &windows[i]; {
		case w.in(s).IsEmpty():
		case w.FiresByClock:
			add(w.partName(), w.Len(w.in(s)), 1)
		default:
			add(w.partName(), w.Len(w.in(s)), 0)
		}
	}
}
