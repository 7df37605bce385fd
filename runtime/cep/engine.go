package cep

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"cep/internal/codec"
	"cep/internal/phrase"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/stages"
	"cep/runtime/internal/engine/workers"
)

// The findings, for errors.Is. After any of them the engine goes on, and the results that come with them are good.
var (
	ErrMalformed = errors.New("malformed event") // it is not what the program declares, and was not used
	ErrLate      = errors.New("late event")      // it is behind the clock, and only tables took it
	ErrFault     = errors.New("fault")           // a rule could not do something, such as add without overflow
)

// A Result is an event that a rule emitted to an outbound channel. As JSON it is the line that `cep run` prints.
type Result struct {
	Time time.Time       `json:"time"`
	Rule string          `json:"rule"`
	Type string          `json:"type"`
	Key  json.RawMessage `json:"key"`
	ID   string          `json:"id"`
	Data json.RawMessage `json:"data"`
	Meta json.RawMessage `json:"meta,omitempty"` // the rule's `@meta`; nil if it has none
}

// Counts are the oddities that are not errors, since the engine was made or restored.
type Counts struct {
	OtherTags       int64 // events whose tag names no type of their channel
	Repeats         int64 // events that `@id` dropped
	MissingKeys     int64 // times that a rule did not see an event, for want of its key
	DivisionsByZero int64
	CutShort        int64 // attempts that `within` ended before their `deadline`
}

// An Engine is a running program. It serves one goroutine at a time.
type Engine struct {
	program  *Program
	group    *stages.Group
	router   *engine.Router
	decoders map[string]*codec.Decoder
	repeats  *order.Repeats
	counts   Counts

	clock   int64   // everything before it has happened
	newest  int64   // the time of the newest event
	pushed  uint64  // how many events there have been
	held    []entry // events that wait for the clock, by time and channel
	instant []entry // the events with an `@id` that ran last, all of one time: a snapshot needs them to find repeats
	begun   bool

	output   engine.Output
	findings []error
}

// An entry is an event with the JSON that it came from, which a snapshot keeps. One from a state file has none.
type entry struct {
	channel string
	row     []byte
	event   engine.Event
}

// NewEngine returns an engine that has seen nothing.
func (p *Program) NewEngine() *Engine {
	e := &Engine{
		program: p, router: p.loaded.NewRouter(), decoders: map[string]*codec.Decoder{},
		group:   stages.New(p.loaded, workers.New(1, 0), func(int) engine.Options { return engine.Options{} }),
		repeats: order.NewRepeats(p.loaded.Net.Program), clock: order.Start, newest: order.Start,
	}
	for name, schema := range p.inbound {
		e.decoders[name] = schema.NewDecoder()
	}
	return e
}

// Push gives the engine an event of a channel, which is "events" if the program declares none,
// and returns the results that are now due. The event is JSON in a []byte or a string, or any value that
// encoding/json turns into an object, in which a time.Duration fills a field of type duration.
//
// The clock follows the newest event, less the largest lateness that the program declares.
// With none, events must come in order, and each takes effect at once. But if their channel has an `@order`,
// or is declared after one that has, they wait until the clock has passed their instant.
func (e *Engine) Push(channel string, event any) ([]Result, error) {
	row, err := rowOf(event)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	e.pushed++
	in, kind, err := e.decode(channel, row, e.pushed)
	switch {
	case err != nil:
		return nil, err
	case kind == codec.Other:
		e.counts.OtherTags++
		return nil, nil
	case kind == codec.Clock:
		return e.runTo(order.Add(in.event.Time, 1))
	case in.event.Time < e.clock:
		return e.takeLate(in.event)
	}
	e.newest = max(e.newest, in.event.Time)
	place := sort.Search(len(e.held), func(i int) bool {
		held := &e.held[i].event
		return held.Time > in.event.Time || held.Time == in.event.Time && held.Pos.Channel > in.event.Pos.Channel
	})
	e.held = slices.Insert(e.held, place, in)
	return e.runTo(order.Add(in.event.Time, -e.program.lateness))
}

// asRow marshals as encoding/json does, but for durations, which that writes as numbers with no unit.
var asRow = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv2.WithMarshalers(jsonv2.MarshalFunc(func(d time.Duration) ([]byte, error) {
	return value.AppendJSON(nil, value.OfDuration(int64(d)), nil), nil
})))

// rowOf returns an event's JSON, in memory of its own.
func rowOf(event any) ([]byte, error) {
	switch text := event.(type) {
	case []byte:
		return bytes.Clone(text), nil
	case string:
		return []byte(text), nil
	}
	return jsonv2.Marshal(event, asRow)
}

// Advance runs the clock on to a time, the firings of that instant included, and returns the results.
// Events of that time or an earlier one are late from then on. A time beyond the year 2262 runs the clock until
// nothing waits, as `--until done` does, and `every` then stops at the last event.
func (e *Engine) Advance(to time.Time) ([]Result, error) {
	// Sub stops at the ends of an int64, where UnixNano would wrap.
	clock := order.Add(int64(to.Sub(timeOf(0))), 1)
	if clock == order.End && e.clock < order.End {
		last := e.clock
		if len(e.held) > 0 {
			last = e.held[len(e.held)-1].event.Time
		}
		e.group.StopEvery(last)
	}
	return e.runTo(clock)
}

// Counts returns the counts so far.
func (e *Engine) Counts() Counts {
	inRules := e.group.Counts()
	inRules.Add(e.router.Counts)
	counts := e.counts
	counts.MissingKeys, counts.DivisionsByZero, counts.CutShort = inRules.MissingKeys, inRules.DivisionsByZero, inRules.CutShort
	for _, decoder := range e.decoders {
		counts.DivisionsByZero += decoder.DivisionsByZero()
	}
	return counts
}

func (e *Engine) decode(channel string, row []byte, number uint64) (entry, codec.Kind, error) {
	decoder := e.decoders[channel]
	if decoder == nil {
		return entry{}, codec.Bad, fmt.Errorf("there is no channel %q; the program reads %s", channel, strings.Join(e.program.names, ", "))
	}
	decoded := decoder.DecodeMessage(codec.Message{Payload: row})
	in := entry{channel, row, engine.Event{Time: decoded.Time, Pos: engine.Position{Entry: number}, Type: decoded.Type}}
	if decoded.Kind == codec.Bad {
		return in, codec.Bad, fmt.Errorf("%w: %s", ErrMalformed, decoded.Problem.Error())
	}
	if decoded.Kind != codec.Event {
		return in, decoded.Kind, nil
	}
	typ := e.program.loaded.Net.Types[decoded.Type]
	if typ.Untimed {
		return in, codec.Bad, fmt.Errorf("%w: %s has no @time field, which it needs to be pushed", ErrMalformed, typ.Name)
	}
	in.event.Pos.Channel, in.event.Pos.Order = e.program.turns[channel], engine.OrderOf(typ, decoded.Fields)
	in.event.Fields = value.CloneAll(decoded.Fields)
	e.route(&in.event)
	return in, codec.Event, nil
}

func (e *Engine) route(event *engine.Event) {
	e.router.Route(event, nil)
	if cause := e.router.Fault(); cause != "" {
		e.findings = append(e.findings, fmt.Errorf("%w in a filter: %s", ErrFault, cause))
	}
}

func (e *Engine) takeLate(event engine.Event) ([]Result, error) {
	event.Late = true
	closed := ""
	if event.Pos.Order.Given {
		closed = order.ClosedInstant
	}
	e.findings = append(e.findings, fmt.Errorf("%w: its time, %s, is %s behind the clock%s", ErrLate,
		phrase.Time(event.Time), phrase.Duration(order.Add(e.clock, -event.Time)), closed))
	return e.run([]engine.Event{event})
}

// runTo moves the clock, unless it is further on already, and runs the events that it has reached.
func (e *Engine) runTo(clock int64) ([]Result, error) {
	e.clock = max(e.clock, clock)
	var due []engine.Event
	for _, in := range e.takeDue() {
		if e.isRepeat(in) {
			e.counts.Repeats++
		} else {
			due = append(due, in.event)
		}
	}
	if len(due) > 0 && !e.begun {
		e.group.Begin(due[0].Time)
		e.begun = true
	}
	return e.run(due)
}

// takeDue takes out the held events that the clock has reached, in order.
func (e *Engine) takeDue() (due []entry) {
	n := sort.Search(len(e.held), func(i int) bool {
		held := &e.held[i].event
		return held.Time > e.clock || held.Time == e.clock && held.Pos.Channel > 0
	})
	due, e.held = e.held[:n], e.held[n:]
	sortEntries(due)
	return due
}

func sortEntries(entries []entry) {
	slices.SortFunc(entries, func(a, b entry) int { return a.event.Compare(&b.event) })
}

func (e *Engine) isRepeat(in entry) bool {
	if e.repeats.Seen(&in.event) {
		return true
	}
	if len(e.program.loaded.Net.Types[in.event.Type].ID) > 0 {
		if len(e.instant) > 0 && e.instant[0].event.Time != in.event.Time {
			e.instant = e.instant[:0]
		}
		e.instant = append(e.instant, in)
	}
	return false
}

func (e *Engine) run(events []engine.Event) ([]Result, error) {
	e.output.Reset()
	if err := e.group.Run(events, e.clock, &e.output); err != nil {
		return nil, err
	}
	var results []Result
	for _, r := range e.output.Results {
		var result Result
		if err := json.Unmarshal(e.program.encoder.AppendLine(nil, r.ForEncoder()), &result); err != nil {
			return results, err
		}
		results = append(results, result)
	}
	findings := e.findings
	for _, f := range e.output.Faults {
		findings = append(findings, fmt.Errorf("%w: %s", ErrFault, describeFault(e.program.loaded, f)))
	}
	e.findings = nil
	return results, errors.Join(findings...)
}

func describeFault(p *engine.Program, f engine.Fault) string {
	if f.Rule < 0 {
		return f.Cause
	}
	return fmt.Sprintf("rule %s, key %.80q: %s", p.Net.Rules[f.Rule].Name, engine.KeyText(f.Key), f.Cause)
}
