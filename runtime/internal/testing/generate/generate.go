// Package generate makes random programs, and inputs that make them fire, for tests.
//
// A program is written as source text, and is well typed by construction. Every type that a rule may read has the
// same fields, in an order of its own, so any filter fits any source. Their values come from a handful, so joins
// meet. Times and durations are small multiples of one unit, so events often share an instant or fall on a deadline.
//
// Rules are made one after another, and each reads only what earlier ones emit or set, which rules out cycles.
// They are then written in a random order.
//
// Lists, json and the matching of text each need fields of their own, so only some programs have them: see [topics].
//
// What can be left out of a program stands between « and », which is how [Shrink] makes a failing case small.
// What an edit changes is written ⟦old¦new⟧: see [Edited].
package generate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"cep/internal/phrase"
)

// A Case is a program with its input.
type Case struct {
	marked   string
	Rows     []Row // in the order in which they take effect
	Until    int64 // the last instant that the clock includes
	Lateness int64 // of every inbound channel, or -1 if none is declared
	Switch         // of a case that has an edit
}

// A Row is one event.
type Row struct {
	Channel int
	Time    int64
	Late    bool // it is to be given as if the clock had passed it
	Edited  bool // it comes after the switch
	JSON    string
	Read    map[string]string // as JSON, what a decoder must find for the fields that take more than a name to read
}

// Tables has the files of the fixed tables, which every program may name.
var Tables = map[string]string{
	"sites.csv": "g,name,limit\n0,north,1\n1,south,3\n0,west,2\n",
	"nets.csv":  "cidr,name,limit\n10.1.2.0/25,a,3\n10.0.0.0/8,b,1\n2001:db8::/32,c,0\n10.1.0.0/16,a,2\n10.1.2.3/32,b,0\n",
}

// Channels names the inbound channels, which every program declares first.
var Channels = []string{"main", "side"}

var marks = strings.NewReplacer("«", "", "»", "")

// Program returns the source text.
func (c Case) Program() string { return marks.Replace(version(c.marked, false)) }

// String shows the case as the files of a golden test.
func (c Case) String() string {
	var text strings.Builder
	text.WriteString(c.Program())
	for i, row := range c.Rows {
		if row.Edited && (i == 0 || !c.Rows[i-1].Edited) {
			fmt.Fprintf(&text, "--- at %s, with %q reset, the program becomes\n%s", phrase.Time(c.At), c.Reset, c.Next().Program())
		}
		text.WriteString(row.JSON)
		if row.Late {
			text.WriteString(" (late)")
		}
		text.WriteString("\n")
	}
	return text.String() + fmt.Sprintf("{\"$clock\":%q}\n", phrase.Time(c.Until))
}

type generator struct {
	*rand.Rand
	unit      time.Duration
	reach     int    // the longest duration, in units
	pickiness int    // the chance, in percent, that a filter has one more part
	chaining  int    // the chance, in percent, that a rule emits one more event for others to read
	keys      []*key // those that rules may have
	topics
	editing Kind // of the edits that it makes, if any

	declarations []string
	inbound      []string // the types that rows have
	readable     []*eventType
	states       []*state
	tables       []*table
	rules        int
	itemNames    int
	hasEvery     bool // so the clock must stop
}

// topics are the parts of the language that a program has beyond those that all have.
type topics struct {
	hasLists, hasJSON, hasText bool

	variety  int      // how many of the scalars of json, and about how many of the letters, are in use
	subjects []string // the texts that patterns test, with a place for the event's name
}

// chooseTopics gives a program at least one.
func (g *generator) chooseTopics() {
	for !g.hasLists && !g.hasJSON && !g.hasText {
		g.hasLists, g.hasJSON, g.hasText = g.chance(45), g.chance(45), g.chance(30)
	}
	g.variety = pick(g, 3, 8, len(scalars), len(scalars))
	g.chooseSubjects()
}

type eventType struct {
	name       string
	inbound    bool
	inferred   bool
	replicated bool
	sealed     bool // something reads it, so a later rule that emitted it might close a cycle
}

// Written returns a case that is written by hand, for what chance would seldom make or could not afford.
// Its rules read a few events of the type A.
func Written(rules string) Case {
	g := &generator{Rand: rand.New(rand.NewPCG(0, 0)), unit: time.Second}
	c := Case{marked: g.declareInputs(-1) + rules, Lateness: -1, Until: math.MaxInt64}
	g.inbound = []string{"A"}
	for n := range 3 {
		c.Rows = append(c.Rows, g.row(n, int64(n)*int64(g.unit), "a"))
	}
	return c
}

// New returns the case of a seed.
func New(seed uint64) Case {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	return g.program(seed)
}

func (g *generator) program(seed uint64) Case {
	g.unit = pick(g, time.Second, time.Second, time.Second, time.Millisecond, 6*time.Hour)
	g.reach, g.pickiness = pick(g, 3, 5, 8, 16), pick(g, 20, 45, 60)
	g.chaining, g.keys = pick(g, 15, 30, 65), pick(g, keys, keys, []*key{byK, byK, pick(g, keys...)})
	c := Case{Lateness: pick(g, -1, 0, 3*int64(g.unit), 10*int64(g.unit))}
	if seed%3 == 0 {
		g.chooseTopics()
	}
	header := g.declareInputs(c.Lateness)
	g.declareHelpers()
	for range pick(g, 1, 1, 2, 3, 4) + g.chaining/30 {
		g.addRule()
	}
	if g.chance(8) {
		g.addLookAlikes()
	}
	if g.hasText && g.chance(60) {
		g.addMatchers()
	}
	if g.hasJSON && g.chance(30) {
		g.addMemberReader()
	}
	shuffle(g, g.declarations)
	g.moveRules()
	c.marked = g.renamed(header + strings.Join(g.declarations, ""))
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
	return phrase.Duration(int64(n) * int64(g.unit))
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

func (g *generator) ttl() string { return g.edited(TTL, g.anyTTL) }

func (g *generator) anyTTL() string {
	if g.chance(25) {
		return "ttl never"
	}
	return "ttl " + g.duration()
}
