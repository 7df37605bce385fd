package engine

import (
	"cmp"
	"fmt"
	"slices"

	"cep/internal/codec"
	"cep/internal/phrase"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/slab"
)

// Output collects what runs give, each list in the order of its stamps. Nothing in it is borrowed.
type Output struct {
	Results []Result
	Derived []Derived
	Faults  []Fault

	room slab.Slab // what they point at
}

// Reset empties the output's lists, and keeps their room. Copies of what was in them stay good.
func (o *Output) Reset() {
	clear(o.Results)
	clear(o.Derived)
	o.Results, o.Derived, o.Faults = o.Results[:0], o.Derived[:0], o.Faults[:0]
	o.room = slab.Slab{}
}

// A Result is an emitted event of an outbound channel. Its time is its stamp's.
type Result struct {
	Stamp  Stamp
	Rule   int
	Type   int
	Key    []value.Value // of the rule
	Fields []value.Value
	ID     string
}

// ForEncoder returns the result as a [codec.Encoder] takes it.
func (r *Result) ForEncoder() *codec.Result {
	return &codec.Result{Time: r.Stamp.Time, Rule: r.Rule, Type: r.Type, Key: r.Key, Fields: r.Fields, ID: r.ID}
}

// A Derived is an emitted event that a later stage reads. Its hits are set, and are for later stages only.
type Derived struct {
	Stamp Stamp
	Event Event
}

// A Fault is something that a rule could not do, such as add without overflow or start one more attempt.
// It is a finding, and the run goes on.
type Fault struct {
	Stamp Stamp
	Rule  int // -1 if no one rule met it, as in a table or a test that rules share
	Key   []value.Value
	Cause string
}

// PlaceOf says where a fault was met: its rule and key, if it has them, and its time.
func (p *Program) PlaceOf(f *Fault) string {
	place := "at " + phrase.Time(f.Stamp.Time)
	if len(f.Key) > 0 {
		place = fmt.Sprintf("key %.80q, %s", KeyText(f.Key), place)
	}
	if f.Rule >= 0 {
		place = "rule " + p.Net.Rules[f.Rule].Name + ", " + place
	}
	return place
}

// Counts are the harmless oddities that are counted and not reported one by one.
type Counts struct {
	MissingKeys     int64 // times that a rule did not see an event, for want of its key
	DivisionsByZero int64
	CutShort        int64   // attempts that `within` ended before their `deadline`
	Keyless         Keyless // who missed those keys
}

// Keyless holds the first few of the ways in which keys were missing, by the program's order.
type Keyless struct {
	lacks [6]Lack
	count int
}

// A Lack is a field that a rule needed for its key, and that an event had no value for.
type Lack struct{ Rule, Type, Field int }

// Lacks returns them in order.
func (k *Keyless) Lacks() []Lack { return k.lacks[:k.count] }

func (k *Keyless) add(lack Lack) {
	i, found := slices.BinarySearchFunc(k.Lacks(), lack, func(a, b Lack) int {
		return cmp.Or(a.Rule-b.Rule, a.Type-b.Type, a.Field-b.Field)
	})
	if !found && i < len(k.lacks) {
		copy(k.lacks[i+1:], k.lacks[i:])
		k.lacks[i], k.count = lack, min(k.count+1, len(k.lacks))
	}
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.MissingKeys += other.MissingKeys
	c.DivisionsByZero += other.DivisionsByZero
	c.CutShort += other.CutShort
	for _, lack := range other.Keyless.Lacks() {
		c.Keyless.add(lack)
	}
}

// Usage is what one rule holds and has done.
type Usage struct {
	Sessions int   // the keys for which it keeps something
	Spilled  int   // those of them that are in the store
	Waiting  int   // those of them that wait for the clock
	Bytes    int64 // an estimate of their memory
	Firings  int64 // those that acted, since the shard was made
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Sessions += other.Sessions
	u.Spilled += other.Spilled
	u.Waiting += other.Waiting
	u.Bytes += other.Bytes
	u.Firings += other.Firings
}
