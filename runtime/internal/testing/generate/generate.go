// Package generate makes random programs, and inputs that make them fire, for tests.
//
// A program is written as source text, and is well typed by construction. Every type that a rule may read has the
// same fields, in an order of its own, so any filter fits any source. Their values come from a handful, so joins
// meet. Times and durations are small multiples of one unit, so events often share an instant or fall on a deadline.
//
// Rules are made one after another, and each reads only what earlier ones emit or set, which rules out cycles.
// They are then written in a random order.
//
// What can be left out of a program stands between « and », which is how [Shrink] makes a failing case small.
package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"cep/lang/value"
)

// A Case is a program with its input.
type Case struct {
	marked   string
	Rows     []Row // in the order in which they take effect
	Until    int64 // the last instant that the clock includes
	Lateness int64 // of every inbound channel, or -1 if none is declared
}

// A Row is one event.
type Row struct {
	Channel int
	Time    int64
	Late    bool // it is to be given as if the clock had passed it
	JSON    string
}

// The file of the fixed table, which every program may name.
const (
	TableFile = "sites.csv"
	TableText = "g,name,limit\n0,north,1\n1,south,3\n0,west,2\n"
)

// Channels names the inbound channels, which every program declares first.
var Channels = []string{"main", "side"}

var marks = strings.NewReplacer("«", "", "»", "")

// Program returns the source text.
func (c Case) Program() string { return marks.Replace(c.marked) }

// String shows the case as the files of a golden test.
func (c Case) String() string {
	var text strings.Builder
	text.WriteString(c.Program())
	for _, row := range c.Rows {
		if text.WriteString(row.JSON); row.Late {
			text.WriteString(" (late)")
		}
		text.WriteString("\n")
	}
	return text.String() + fmt.Sprintf("{\"$clock\":%q}\n", timeText(c.Until))
}

type generator struct {
	*rand.Rand
	unit      time.Duration
	reach     int    // the longest duration, in units
	pickiness int    // the chance, in percent, that a filter has one more part
	chaining  int    // the chance, in percent, that a rule emits one more event for others to read
	keys      []*key // those that rules may have

	declarations []string
	inbound      []string // the types that rows have
	readable     []*eventType
	states       []*state
	tables       []*table
	rules        int
}

type eventType struct {
	name       string
	inbound    bool
	inferred   bool
	replicated bool
	sealed     bool // something reads it, so a later rule that emitted it might close a cycle
}

// New returns the case of a seed.
func New(seed uint64) Case {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.unit = pick(g, time.Second, time.Second, time.Second, time.Millisecond, 6*time.Hour)
	g.reach, g.pickiness = pick(g, 3, 5, 8, 16), pick(g, 20, 45, 60)
	g.chaining, g.keys = pick(g, 15, 30, 65), pick(g, keys, keys, []*key{byK, byK, pick(g, keys...)})
	c := Case{Lateness: pick(g, -1, 0, 3*int64(g.unit), 10*int64(g.unit))}
	header := g.declareInputs(c.Lateness)
	g.declareHelpers()
	for range pick(g, 1, 1, 2, 3, 4) + g.chaining/30 {
		g.addRule()
	}
	if g.chance(8) {
		g.addLookAlikes()
	}
	shuffle(g, g.declarations)
	c.marked = header + strings.Join(g.declarations, "")
	c.Rows, c.Until = g.rows()
	return c
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// maybe returns, with some chance, text that the shrinker may remove.
func (g *generator) maybe(percent int, text string) string {
	if g.chance(percent) {
		return optional(text)
	}
	return ""
}

func optional(text string) string { return "«" + text + "»" }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func shuffle[T any](g *generator, items []T) {
	g.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func (g *generator) units(n int) string {
	return value.Text(value.OfDuration(int64(n) * int64(g.unit)))
}

// duration returns one that is not zero.
func (g *generator) duration() string { return g.units(1 + g.IntN(g.reach)) }

// span returns a duration that is now and then zero.
func (g *generator) span() string {
	if g.chance(6) {
		return "0s"
	}
	return g.duration()
}

func (g *generator) ttl() string {
	if g.chance(25) {
		return "ttl never"
	}
	return "ttl " + g.duration()
}

func timeText(nanos int64) string { return time.Unix(0, nanos).UTC().Format(time.RFC3339Nano) }
