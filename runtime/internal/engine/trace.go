package engine

import (
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/timer"
)

// A Note tells one thing that a rule did. What it points at is good only during the call.
type Note struct {
	Kind  NoteKind
	Time  int64
	Rule  int
	Key   []value.Value
	Event *Event // that the rule is seeing, or nil in a firing of the clock

	Attempt  AttemptID // for the kinds from Took to TimedOut
	From     AttemptID // Branched: the attempt whose events it starts with
	Source   int       // Took, Dropped, LetGo, Guarded, Unfit, Entered; Closed, Unmet: the step, among all the sequence's
	Deadline int64     // the attempt's; Throttled: when the throttle ends; BecameTrue: when it will have lasted
	Clause   int       // Refused: the `where` that failed
	Windows  []Span    // for the kinds from BecameTrue to Acted: what the windows hold
	Result   *Result   // Emitted; it has a stamp, key and id only if its channel is outbound

	Start int64 // Held: since when
	Taken []int // Held: how many events each source has

	Detail Detail // for an attempt of a pattern that is not plain

	rule *rule
}

// Sources is a set of a rule's sources.
type Sources = sequence.Set

// Detail is what more a note says of an attempt.
type Detail = sequence.Detail

// Value works out a part of the filter, the clauses or the condition that a note is about.
// The work that this takes and what it meets, such as a division by zero, are not counted or reported.
func (n Note) Value(e *network.Expr) value.Value {
	r := n.rule
	fault, divisions, steps := r.env.Fault, r.env.DivisionsByZero, r.env.Steps
	v := r.compiledPart(e)(&r.env)
	r.env.Fault, r.env.DivisionsByZero, r.env.Steps = fault, divisions, steps
	return v
}

func (r *rule) compiledPart(e *network.Expr) eval.Func {
	if r.askedParts == nil {
		r.askedParts = map[*network.Expr]eval.Func{}
	}
	if r.askedParts[e] == nil {
		program := r.stage.shard.program
		c := eval.NewCompiler(program.Net.Program, program.library)
		c.Aggregate = func(aggregate *network.Expr) int { return r.numbers[aggregate.Signature()] }
		r.askedParts[e] = c.Func(e)
	}
	return r.askedParts[e]
}

// An AttemptID names an attempt among those that one rule and key have at one time.
type AttemptID = sequence.ID

// A Span is the events that a source's window holds: the last Count that entered it by the time To.
type Span struct {
	Source, Count int
	From, To      int64 // the times of the first and the last, if Count is not 0
}

// NoteKind says what a note tells.
type NoteKind uint8

// What happens to attempts. From Guarded on, each is the attempt's end.
const (
	Took      = NoteKind(sequence.Took)      // an attempt's first note, unless it branched
	Branched  = NoteKind(sequence.Branched)  // Took follows
	Waits     = NoteKind(sequence.Waits)     // if its pattern is not plain, this tells its deadline after a change
	Closed    = NoteKind(sequence.Closed)    // a `while` was false
	Dropped   = NoteKind(sequence.Dropped)   // a side or a round has failed; LetGo follows
	LetGo     = NoteKind(sequence.LetGo)     // of some events, which it then no longer holds
	Guarded   = NoteKind(sequence.Guarded)   // by `no` or `unless`
	Broke     = NoteKind(sequence.Broke)     // the very next event did not fit
	Unmet     = NoteKind(sequence.Unmet)     // a `while` or an `until` left a repetition below its minimum
	Withdrawn = NoteKind(sequence.Withdrawn) // it is a copy that has not taken its event after all
	Shed      = NoteKind(sequence.Shed)      // its key held too many copies of events
	RanOut    = NoteKind(sequence.RanOut)    // of time, with no `timeout`
	Spent     = NoteKind(sequence.Spent)     // another match used one of its events
	Matched   = NoteKind(sequence.Matched)   // Refused, Throttled or Acted follows
	TimedOut  = NoteKind(sequence.TimedOut)  // Throttled or Acted follows
)

// What else rules do.
const (
	Capped      = TimedOut + 1 + iota // an attempt was not started
	Unfit                             // an event has passed a source's alpha node, but not its other tests on entry
	Entered                           // an event entered a window
	BecameTrue                        // the condition of a `when`
	BecameFalse                       // Acted follows if `clear` runs
	StayedTrue                        // at a later test
	StayedFalse                       // likewise
	Unknown                           // the condition reads a missing aggregate
	Refused                           // by `where`
	Throttled
	Acted // Emitted follows for each emit
	Emitted
	Held // by [Shard.TellHeld]: an attempt, or with no Taken, a `when` that is true
)

// TellHeld tells the trace what is under way in a shard that has just been restored, and stands at a time.
// It also has each attempt wake at its deadline, as those of a shard with a trace do.
func (s *Shard) TellHeld(now int64) error {
	for _, k := range s.sets {
		if k.rule == nil {
			continue
		}
		k.stage.cause = cause{time: now}
		for _, one := range k.from(0) {
			if one.is(flagSpilled) {
				k.load(one)
			}
			k.rule.tellHeld(one)
		}
	}
	return s.err
}

func (r *rule) tellHeld(s session) {
	r.turnTo(s)
	if r.When != nil && r.truth.In(s.Row).holds {
		r.tell(Note{Kind: Held, Start: r.truth.In(s.Row).since})
	}
	if !r.hasAttempts() {
		return
	}
	for a := range r.matcher.Held(s.Row) {
		r.tell(Note{Kind: Held, Attempt: a.Attempt, Deadline: a.Deadline, Detail: a.Detail, Start: a.Start, Taken: a.Taken})
	}
	if due, _ := r.operator.next(); due != timer.Never {
		r.sessions.setTimes(s, max(due, r.env.Now), s.times().expires)
	}
}

func (r *rule) trace(n Note) {
	if r.traced {
		r.tell(n)
	}
}

func (r *rule) tell(n Note) {
	n.rule = r
	n.Time, n.Rule, n.Key, n.Event = r.env.Now, r.index, r.env.Key, r.stage.cause.event
	for i := 0; n.Kind > Entered && n.Kind < Emitted && i < len(r.Sources); i++ {
		if w := r.windowOf(i); w != nil {
			span := Span{Source: i}
			span.Count, span.From, span.To = w.Span(r.windowAtHand(i), n.Time)
			n.Windows = append(n.Windows, span)
		}
	}
	r.stage.shard.options.Trace(n)
}

func (r *rule) traceStep(s sequence.Step) {
	r.tell(Note{Kind: NoteKind(s.Change), Attempt: s.Attempt, From: s.From, Source: s.Source, Deadline: s.Deadline, Detail: s.Detail})
}

// KeyNamed returns the parts of the key that an operator's text names among a rule's, as for [Shard.Forget].
func KeyNamed(text string, rule *network.Rule) ([]value.Value, bool) {
	key, ok := keys.Parse(text, rule.Key)
	if !ok {
		return nil, false
	}
	return keys.Parts(nil, key, rule.Key)
}
