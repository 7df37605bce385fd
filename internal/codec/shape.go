package codec

import (
	"math"
	"strings"

	"cep/internal/timefmt"
	"cep/lang/value"
)

// The rows of a stream differ in their values, and hardly at all in the text between those. So a decoder learns that
// text, as a graph. A node is "just after this member's value". A step goes from there over a [lead] to the next
// value, and says what to do with it. These rows, in which `n` is not read,
//
//	{"id":1,"user":{"name":"ann"},"n":3}
//	{"id":2,"n":4}
//
// teach these steps:
//
//	start ── {"id": ── an int ──► id ── ,"user":{"name": ── a string ──► user.name
//	                              │                                         │
//	                              └─ ,"n": ── skip ──► n ◄── skip ── },"n": ┘
//	                                                   └─ } ── the end
//
// Paths join again, so an optional member costs two steps, and does not double the shapes. A node knows which objects
// are open, so every walk from the start to an end is valid JSON. Each type has nodes of its own, from the tag on.
//
// The graph is only a shortcut. [Decoder.scanRow] and [Decoder.build] define what a row means, and get each row that
// the graph is not sure of: a bad one, one with a member twice or in another letter case, or one beyond these bounds.

const (
	// maxSteps is room for a hundred types of forty members, in under 2 MiB.
	maxSteps = 4096
	// maxBranches bounds the steps from one node, which are tried in turn.
	maxBranches = 32
	// maxLeadTags is how many types a channel may have for their tags to be part of leads, and so be tried in turn.
	maxLeadTags = 8
	// maxFilled is how many of a type's fields steps can fill. It leaves a bit of rowType.allRead for the others.
	maxFilled = 63

	// A row that leaves the graph is scanned twice, so the graph is a loss where more than one row in five does.
	// Such a row adds missCost to a debt, of which each other row pays off 1. At maxDebt the decoder forgets the graph,
	// and does without one for restRows rows.
	missCost, maxDebt, restRows = 4, 512, 1 << 14
)

// shapes is what a decoder has learnt of its rows.
type shapes struct {
	start   *node // has no steps while the decoder rests
	nodes   map[nodeKey]*node
	objects map[object]*object
	steps   int
	debt    int
	resting int // for how many more rows

	values []value.Value // the fields of the row in hand
	walk
}

// A walk is what the steps of the row in hand have found.
type walk struct {
	typ       *rowType // nil unless they have reached the row's end, and told its type
	filled    uint64   // a bit for each of typ.read that has its value
	puts      int      // how many values they have been given, which is more if the row has a member twice
	tag       string   // empty unless it has been read as a value, and not in a lead
	lineEnd   int      // 0 until it is needed
	usesCells bool     // until then, they hold what some earlier row left
}

// An object is one that is open at a node.
type object struct {
	outer *object // nil for the row
	path  *path
	depth int
}

type nodeKey struct {
	typ     *rowType // nil until the tag has told it, and if only patterns can
	isOther bool     // the tag has named no type
	object  *object  // nil at the start
	member  string
}

type node struct {
	first *step
	nodeKey
}

type step struct {
	head   head
	usual  action // as walkUsual sees it
	action action
	then   *node
	other  *step // the next from the same node
	lead   string
	path   *path // of the value; nil if it is not read

	field  *field       // nil unless the value goes straight to it
	target *value.Value // the field's
	bit    uint64       // the field's, in walk.filled
	minute timefmt.Minute
	byType []*step // of toTag: one for each type that has been met, and last one for rows of none
}

// An action is what a step does with the value after its lead.
type action uint8

const (
	skip     action = iota // checks it, and no more
	toCell                 // leaves it in its cell
	toCells                // has scanMember fill the cells at and below its path
	toTag                  // goes on among the nodes of the type that it names
	toString               // this and the next five give it to the field
	toInt
	toNumber
	toBool
	toTime
	toDuration
	endRow  // there is no value: the lead closes the row
	unusual // walkUsual leaves the step alone
)

// forget starts a new graph.
func (g *shapes) forget(s *Schema) {
	g.nodes, g.objects, g.steps, g.debt = map[nodeKey]*node{}, map[object]*object{}, 0, 0
	g.start = &node{}
	if s.tagCell < 0 && s.patterned == nil && len(s.types) > 0 {
		g.start.typ = s.types[0]
	}
}

// withoutShapes leaves all the decoder's rows to scanRow.
func (d *Decoder) withoutShapes() *Decoder {
	d.shapes.resting = math.MaxInt
	return d
}

// hit notes that a row has kept to the graph.
func (g *shapes) hit() {
	if g.debt > 0 {
		g.debt--
	}
}

// miss notes that a row has left the graph.
func (g *shapes) miss(s *Schema) {
	g.debt += missCost
	if g.debt >= maxDebt {
		g.forget(s)
		g.resting = restRows
	}
}

func (g *shapes) node(key nodeKey) *node {
	if g.nodes[key] == nil {
		key.member = strings.Clone(key.member)
		g.nodes[key] = &node{nodeKey: key}
	}
	return g.nodes[key]
}

func (g *shapes) open(outer *object, p *path) *object {
	key := object{outer, p, 1}
	if outer != nil {
		key.depth += outer.depth
	}
	if g.objects[key] == nil {
		g.objects[key] = new(key)
	}
	return g.objects[key]
}
