// Package network is a compiled program as plain data, and the .cepx file that holds it.
//
// A [Program] is what the checker makes of the source: every name resolved to an index, every expression typed,
// every default filled in. It says what the rules mean. A [Network] adds the plan, which says how to run them:
// the shared tests, the joins and the stages.
//
// Times are nanoseconds since 1970, and durations nanoseconds. An index of -1 means none.
package network

import (
	"math"
	"slices"

	"cep/lang/value"
)

// Forever is the duration with no end: `ttl never`, or a limit that was not given.
const Forever int64 = math.MaxInt64

// A Program is a checked program, with its imports.
type Program struct {
	Name     string // of its file or folder
	Types    []*EventType
	Channels []*Channel // as declared, and then the implied `events` and `results`
	Funcs    []*Func    // each calls only earlier ones
	States   []*State
	Tables   []*Table
	Rules    []*Rule // in the order in which they see an event: by falling priority, then as written
	// Version is the least version of the .cepx format to write it in. [Encode] raises that for parts that need more.
	// It is for what an earlier release could read but would misunderstand, such as a path with [*].
	Version uint32
}

// An EventType is a declared or an inferred type of event.
type EventType struct {
	Name   string
	Was    string      // its earlier name, by `@was`; no part of its meaning
	Tag    string      // what names it on a channel of several types
	Record *value.Type // its fields' names and types
	Fields []Field     // how each field of Record is filled
	Key    []int       // the fields marked @key
	ID     []int       // the fields marked @id
	Order  []int       // the field marked @order, if there is one
	// Time is the field that holds the event's time. A type with no @time has a hidden field for it, and is Untimed:
	// the time then comes from the message, or from the rule that emits it.
	Time       int
	Untimed    bool
	Start, End int // the edges of its interval
	Inferred   bool
	// Pattern, if not empty, is the regular expression that a row must match to be of this type.
	// It tests the cell or member PatternCell, or the whole line if that is empty.
	Pattern, PatternCell string
}

// A Field says how one field of an event is read.
type Field struct {
	From     string // a JSON path, a CSV header or a $name; by default the field's name; empty if hidden or computed
	Format   string
	Zone     string
	Missing  []string
	Computed *Expr // of This, reading only fields that are not computed or that come earlier
	Lenient  bool  // a value that does not fit is missing, and the row is good
}

// A Channel carries events of some types. It is inbound, outbound or, with neither topic, local.
type Channel struct {
	Name       string
	Types      []int
	From, To   string // topics
	TagField   string // empty if its rows need no tag
	Lateness   int64  // -1 if none is declared
	Replicated bool
	Passive    bool   // only tables read it, and once caught up it never holds the clock
	Format     string // of its lines, if it carries text: "syslog", "access", "logfmt" or "lines"
}

// A Func is a function that the program declares. Its body reads nothing but its parameters.
type Func struct {
	Name   string
	Params []*value.Type // a missing argument for one that is not optional makes the result missing
	Body   *Expr
}

// A State is a variable that is kept for each key.
type State struct {
	Name    string
	Was     string // its earlier name
	Type    *value.Type
	Initial value.Value
	Key     []value.Field
	TTL     int64
}

// A Table holds the newest event for each key.
type Table struct {
	Name   string
	Was    string // its earlier name
	Type   int
	Key    []int // fields of the type
	TTL    int64
	Delete *Expr // of This, or nil
	Fixed  bool
	Rows   []value.Value // the records of a fixed table; of two with one key, the later counts
	// ByNetwork says that the key is one string, a network. An address finds the narrowest that holds it.
	ByNetwork bool
}

// IsOrdered reports whether some type of the channel at that index has an `@order`.
// An instant of such a channel cannot run before all its events have come.
func (p *Program) IsOrdered(channel int) bool {
	return slices.ContainsFunc(p.Channels[channel].Types, func(typ int) bool { return len(p.Types[typ].Order) > 0 })
}
