// Package inspect has what `cep inspect` says of one key, as plain data, and prints it as text or as JSON.
// The engine fills a [Report] from stored sessions, whether those come from a file or from a cluster's slots.
//
// The JSON is a promise, which docs/inspect.md describes: members may be added, and none changes its meaning.
package inspect

import (
	"encoding/json"

	"cep/internal/phrase"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/timer"
)

// A Report is all that is kept for one key.
type Report struct {
	Key        *string  `json:"key"` // as it was asked for
	Clock      Time     `json:"clock"`
	Complete   bool     `json:"complete"` // no slot and no item is left out
	Unanswered []string `json:"unanswered,omitzero"`

	Rules   []Rule   `json:"rules"`
	States  []State  `json:"states"`
	Tables  []Table  `json:"tables"`
	Waiting *Waiting `json:"waiting,omitzero"`
}

// IsEmpty reports whether nothing is kept.
func (r *Report) IsEmpty() bool {
	return len(r.Rules)+len(r.States)+len(r.Tables) == 0 && r.Waiting == nil
}

// A Session names what one rule, state or table keeps.
type Session struct {
	Name    string          `json:"name"`
	Key     json.RawMessage `json:"key"`     // as results have it
	Expires Time            `json:"expires"` // the last instant within its ttl
}

// A Rule has those of a rule's parts that hold anything.
type Rule struct {
	Session
	Attempts        []Attempt `json:"attempts,omitzero"`
	AttemptsOmitted int       `json:"attempts_omitted,omitzero"`
	Windows         []Window  `json:"windows,omitzero"`
	When            *When     `json:"when,omitzero"`
	Every           *Every    `json:"every,omitzero"`
	Throttle        *Throttle `json:"throttle,omitzero"`
}

// A Source is a place where events enter a rule.
type Source struct {
	Name       string `json:"name,omitzero"`
	Type       string `json:"type"`
	Filter     string `json:"filter,omitzero"`
	Repetition string `json:"repetition,omitzero"`
}

// An Attempt is a match in the making.
type Attempt struct {
	Started       Time     `json:"started"`
	Deadline      Time     `json:"deadline"`
	AtDeadline    Fate     `json:"at_deadline"`
	WaitsFor      []Source `json:"waits_for,omitzero"`
	EndsOn        []Source `json:"ends_on,omitzero"`
	Events        []Event  `json:"events"`
	EventsOmitted int      `json:"events_omitted,omitzero"`
}

// A Fate is what becomes of an attempt at its deadline.
type Fate string

// The fates.
const (
	Fires    Fate = "fires"
	TimesOut Fate = "times out"
	Expires  Fate = "expires"
)

// An Event is one that an attempt has taken.
type Event struct {
	Time   Time   `json:"time"`
	Step   string `json:"step,omitzero"`
	Type   string `json:"type"`
	Fields Object `json:"fields"`
}

// A Window has rows or panes, and never both.
type Window struct {
	Source
	Over       string      `json:"over"`
	Count      int         `json:"count"`
	Fires      Time        `json:"fires"`
	Aggregates []Aggregate `json:"aggregates,omitzero"`
	Rows       []Row       `json:"rows,omitzero"`
	Panes      []Pane      `json:"panes,omitzero"`
	Omitted    int         `json:"omitted,omitzero"`
}

// An Aggregate is one of a rule's, over all that a window holds.
type Aggregate struct {
	Expression string          `json:"expression"`
	Value      json.RawMessage `json:"value"`
}

// A Row is what a window keeps of an event.
type Row struct {
	Time   Time   `json:"time"`
	Leaves Time   `json:"leaves"`
	Fields Object `json:"fields"`
}

// A Pane is what a window keeps of some events that leave it together.
type Pane struct {
	First  Time   `json:"first"`
	Last   Time   `json:"last"`
	Count  int64  `json:"count"`
	Leaves Time   `json:"leaves"`
	Totals Object `json:"totals"`
}

// A When is what a rule knows of its condition.
type When struct {
	Condition string `json:"condition"`
	For       string `json:"for,omitzero"`
	Holds     bool   `json:"holds"`
	Since     Time   `json:"since"`
	Fired     bool   `json:"fired"`
	Fires     Time   `json:"fires"`
	Untested  bool   `json:"untested,omitzero"` // something has changed in the clock's own instant
}

// An Every is the next firing of that trigger.
type Every struct {
	Period string `json:"period"`
	Fires  Time   `json:"fires"`
}

// A Throttle is one that keeps a key quiet.
type Throttle struct {
	Length string `json:"length"`
	Until  Time   `json:"until"`
}

// A State is a value that has been set.
type State struct {
	Session
	Value json.RawMessage `json:"value"`
}

// A Table is a key's row in a live table.
type Table struct {
	Session
	Time    Time   `json:"time"`
	Deleted bool   `json:"deleted,omitzero"`
	Row     Object `json:"row,omitzero"`
}

// Waiting counts the key's events that have come, and have not yet taken effect.
type Waiting struct {
	Count int  `json:"count"`
	First Time `json:"first"`
	Last  Time `json:"last"`
}

// A Time is in nanoseconds since 1970. The ends of its range stand for none.
type Time int64

// None is no time at all.
const None = Time(timer.Never)

func (t Time) isNone() bool { return t == None || t == Time(timer.LongAgo) }

func (t Time) String() string { return phrase.Time(int64(t)) }

// MarshalJSON spells a time as results do.
func (t Time) MarshalJSON() ([]byte, error) {
	if t.isNone() {
		return []byte("null"), nil
	}
	return value.AppendJSON(nil, value.OfTime(int64(t)), nil), nil
}

// An Object is the JSON text of some named values, in order. The zero Object has none.
type Object []byte

// Add copies a value into the object.
func (o *Object) Add(name string, v value.Value, t *value.Type) {
	text := *o
	if len(text) == 0 {
		text = append(text, '{')
	} else {
		text[len(text)-1] = ','
	}
	text = append(value.AppendJSON(text, value.OfString(name), nil), ':')
	*o = append(value.AppendJSON(text, v, t), '}')
}

// MarshalJSON returns the text.
func (o Object) MarshalJSON() ([]byte, error) { return []byte(o.String()), nil }

func (o Object) String() string {
	if len(o) == 0 {
		return "{}"
	}
	return string(o)
}
