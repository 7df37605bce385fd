// Package reference is a second evaluator of the language, against which tests hold the engine.
//
// It is written to be believed, not to be fast. It reads the checked program and no plan. It shows every event to
// every rule, keeps every event that a window has ever admitted, and works each aggregate out afresh. It has no
// timers: it finds the clock's next firing by asking every session. It shares no code with the engine but the values
// and the library's functions of scalars. It has its own json, lists of patterns and tables by network.
//
// [Edit] is its own reading of what an edit keeps.
//
// It gives up on a run long before the cap on attempts, or on a session's events, would bind.
package reference

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

// An Event is one input.
type Event struct {
	Time   int64
	Type   int
	Fields []value.Value
	Late   bool   // it came behind the clock, just after the event before it, so only tables take it
	copyOf *Event // if it is what a part has kept of that through an edit
}

// is reports whether two events are the same one, though different parts may have kept them.
func (e *Event) is(other *Event) bool { return cmp.Or(e.copyOf, e) == cmp.Or(other.copyOf, other) }

// A Result is an event that a rule has emitted to an outbound channel.
type Result struct {
	Time       int64
	Rule, Type int
	Key        []value.Value
	Fields     []value.Value
}

// An Outcome is all that a run reports.
type Outcome struct {
	Results []Result
	Faults  []Fault

	InputFaults Range // inputs for which a filter's test of the event alone overflows
	Divisions   Range // by zero; only whether there are any is fixed, since a value may be worked out once or often
	MissingKeys int64
	Repeats     int64
	CutShort    int64   // attempts that `within` ended before their `deadline`
	Firings     []int64 // for each rule, those that acted
}

// Attempts can multiply, and so can events along a chain of rules, and loops over windows. These keep a run short.
const (
	maxAttempts = 1000
	maxEmits    = 5000
	maxRescans  = 1_000_000
)

// ErrTooBusy is returned for a run that would take this evaluator too long.
var ErrTooBusy = errors.New("too many attempts, emitted events or loops for the reference evaluator")

// never is the time of what is not due.
const never int64 = math.MaxInt64

// A world is everything that a run remembers.
type world struct {
	*network.Program
	now        int64
	rules      []*rule // in the order in which they see an event
	clockOrder []*rule
	variables  map[entryKey]*variable
	rows       map[entryKey]*tableRow
	instant    []*Event   // the inputs that have the time now
	emitted    []emission // by the event or the firing at hand, and not yet taken
	cascade    cascade    // that the event at hand is a part of, if it was emitted
	emits      int
	rescans    int // the events that aggregates inside loops have gone through
	tooBusy    bool
	Outcome
}

type emission struct {
	event *Event
	by    *rule
}

// Run returns the outcome of a program, given its input in order. The clock stops after the instant until,
// or after that of the last event if that is later.
func Run(p *network.Program, input []Event, until int64) (Outcome, error) {
	w := newWorld(p)
	w.takeInput(input)
	return w.finish(max(until, w.now))
}

func newWorld(p *network.Program) *world {
	w := &world{Program: p, now: longAgo, variables: map[entryKey]*variable{}, rows: map[entryKey]*tableRow{}}
	w.Firings = make([]int64, len(p.Rules))
	for i, r := range p.Rules {
		w.rules = append(w.rules, &rule{Rule: r, world: w, index: i, started: never, shared: make([][]entry, len(r.Sources))})
	}
	w.clockOrder = clockOrder(w.rules)
	w.fillFixedTables()
	return w
}

func (w *world) takeInput(input []Event) {
	for i := range input {
		e := &input[i]
		if may, must := w.screen(e); may {
			w.InputFaults.add(must)
		}
		if e.Late {
			w.updateTables(e)
			continue
		}
		w.runClock(e.Time - 1)
		w.begin(e.Time)
		if w.isRepeat(e) {
			w.Repeats++
		} else {
			w.take(e)
		}
	}
}

// begin moves the clock to an input, or to a switch. Rules that have not started do so.
func (w *world) begin(now int64) {
	w.now = now
	for _, r := range w.rules {
		r.started = min(r.started, now)
	}
}

// finish runs the clock through an instant, and returns the outcome.
func (w *world) finish(until int64) (Outcome, error) {
	w.runClock(until)
	if w.tooBusy {
		return Outcome{}, ErrTooBusy
	}
	return w.Outcome, nil
}

// isRepeat reports whether an earlier input had the same type, time, key and @id.
func (w *world) isRepeat(e *Event) bool {
	typ := w.Types[e.Type]
	id, hasID := e.pick(typ.ID)
	if len(id) == 0 || !hasID {
		return false
	}
	w.instant = slices.DeleteFunc(w.instant, func(earlier *Event) bool { return earlier.Time != e.Time })
	for _, earlier := range w.instant {
		differs := func(field int) bool { return value.Compare(earlier.Fields[field], e.Fields[field]) != 0 }
		if earlier.Type == e.Type && !slices.ContainsFunc(typ.ID, differs) && !slices.ContainsFunc(typ.Key, differs) {
			return true
		}
	}
	w.instant = append(w.instant, e)
	return false
}

// take shows an event to the tables and then to every rule, and goes on with what they have emitted.
func (w *world) take(e *Event) {
	if w.tooBusy {
		return
	}
	w.updateTables(e)
	for _, r := range w.rules {
		r.see(e)
	}
	w.takeEmitted()
}

// takeEmitted takes each emitted event, with all that follows from it, before the next.
func (w *world) takeEmitted() {
	emitted, outer := w.emitted, w.cascade
	w.emitted = nil
	for i, e := range emitted {
		if outer == nil && (i == 0 || e.by != emitted[i-1].by) {
			w.cascade = cascade{}
		}
		w.take(e.event)
	}
	w.cascade = outer
}

// pick returns some of the event's fields, and whether none of them is missing.
func (e *Event) pick(fields []int) ([]value.Value, bool) {
	picked := make([]value.Value, len(fields))
	for i, field := range fields {
		picked[i] = e.Fields[field]
	}
	return picked, !slices.ContainsFunc(picked, value.Value.IsMissing)
}

// record returns the event as a value, which for no event is missing.
func (e *Event) record() value.Value {
	if e == nil {
		return missing
	}
	return value.OfRecord(e.Fields)
}

// after returns the time a duration later than t.
func after(t, duration int64) int64 {
	if duration == network.Forever {
		return never
	}
	return t + duration
}
