package codec

import (
	"math"
	"slices"
	"strings"

	"cep/internal/timefmt"
	"cep/lang/value"
)

// The rows of a stream differ in their values, and hardly at all in the text between those. So a decoder learns that
// text, as a graph. A place is "just after this member's value", and a step leads from there over a lead to the next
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
// Paths join again, so an optional member costs two steps, and does not double the shapes. A place knows which objects
// are open, so every walk from the start to an end is valid JSON. Each type has places of its own, from the tag on.
//
// The graph is only a shortcut. [Decoder.scanRow] and [Decoder.build] define what a row means, and get each row that
// the graph is not sure of: a bad one, one with a member twice or in another letter case, or one beyond these bounds.

const (
	// maxSteps is room for a hundred types of forty members, in under 2 MiB.
	maxSteps = 4096
	// maxBranches bounds the steps from one place, which are tried in turn.
	maxBranches = 32
	// maxLeadTags is how many types a channel may have for their tags to be part of leads, and so be tried in turn.
	maxLeadTags = 8
	// maxFilled is how many of a type's fields steps can fill. It leaves a bit of rowType.allRead for the others.
	maxFilled = 63

	// A row that leaves the graph is scanned twice. It adds missCost to a debt, of which each other row pays off 1.
	// At maxDebt the decoder forgets the graph, and does without one for restRows rows.
	missCost, maxDebt, restRows = 4, 512, 1 << 14
)

// shapes is what a decoder has learnt of its rows.
type shapes struct {
	start   *place // has no steps while the decoder rests
	places  map[placeKey]*place
	objects map[object]*object
	steps   int
	debt    int
	resting int // for how many more rows

	slots []value.Value // the fields of the row in hand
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

// An object is one that is open at a place.
type object struct {
	outer *object // nil for the row
	path  *path
	depth int
}

type placeKey struct {
	typ     *rowType // nil until the tag has told it, and if only patterns can
	isOther bool     // the tag has named no type
	object  *object  // nil at the start
	member  string
}

type place struct {
	first *step
	placeKey
}

type step struct {
	head   head
	usual  action // as walkUsual sees it
	action action
	then   *place
	other  *step // the next from the same place
	lead   string
	path   *path // of the value; nil if it is not read

	field  *field       // nil unless the value goes straight to it
	slot   *value.Value // the field's
	bit    uint64       // the field's, in walk.filled
	minute timefmt.Minute
	twins  []*step // of toTag: one for each type that has been met, and last one for rows of none
}

// An action is what a step does with the value after its lead.
type action uint8

const (
	skip     action = iota // checks it, and no more
	toCell                 // leaves it in its cell
	toCells                // has scanMember fill the cells at and below its path
	toTag                  // goes on among the places of the type that it names
	toString               // this and the next five give it to the field
	toInt
	toNumber
	toBool
	toTime
	toDuration
	endRow  // there is no value: the lead closes the row
	unusual // walkUsual leaves the step alone
)

var scalarActions = map[value.Kind]action{
	value.String: toString, value.Int: toInt, value.Float: toNumber, value.Decimal: toNumber,
	value.Bool: toBool, value.Time: toTime, value.Duration: toDuration,
}

// forget starts a new graph.
func (g *shapes) forget(s *Schema) {
	g.places, g.objects, g.steps, g.debt = map[placeKey]*place{}, map[object]*object{}, 0, 0
	g.start = &place{}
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

func (g *shapes) place(key placeKey) *place {
	if g.places[key] == nil {
		key.member = strings.Clone(key.member)
		g.places[key] = &place{placeKey: key}
	}
	return g.places[key]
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

// learn adds the step that the text at i takes from a place. It returns nil if there can be none.
func (d *Decoder) learn(from *place, s string, i int) *step {
	g, last, branches := &d.shapes, &from.first, 0
	for ; *last != nil; last = &(*last).other {
		branches++
	}
	if g.steps >= maxSteps || branches >= maxBranches {
		return nil
	}
	text := lineFrom(s[i:min(len(s), i+maxLeadSize)], 0)
	to, member, size := d.readLead(text, from.placeKey)
	if size == invalid {
		return nil
	}
	st := &step{action: endRow, lead: strings.Clone(text[:size]), head: headOf(text[:size]), path: member, then: g.place(to)}
	if to.object != nil {
		st.chooseAction(d.schema)
	}
	if st.field != nil {
		st.slot = &g.slots[st.field.slot]
	}
	st.usual = st.action
	if size > int(st.head.size) {
		st.usual = unusual
	}
	*last = st
	g.steps++
	return st
}

// readLead reads from a place to the next value, and returns the place after that, its path if it is read, and where
// it starts. The place has no object if the row ends first, and only says its type.
// The lead runs into those objects of which only members are read, and over the tag of one of a few types.
func (d *Decoder) readLead(s string, from placeKey) (to placeKey, member *path, end int) {
	in, opened, i := from.object, false, skipSpace(s, 0)
	if in == nil {
		if at(s, i) != '{' {
			return to, nil, invalid
		}
		in, opened, i = d.shapes.open(nil, d.schema.root), true, i+1
	}
	for {
		i = skipSpace(s, i)
		switch {
		case at(s, i) == '}' && in.outer == nil:
			return placeKey{typ: from.typ}, nil, i + 1
		case at(s, i) == '}':
			in, opened, i = in.outer, false, i+1
			continue
		case !opened && at(s, i) != ',':
			return to, nil, invalid
		case !opened:
			i = skipSpace(s, i+1)
		}
		nameEnd, kind := scanName(s, i)
		start := scanColon(s, nameEnd)
		if start == invalid || start == len(s) {
			return to, nil, invalid
		}
		name := d.jsonCell(s[i:nameEnd], kind)
		if name.kind != jsonString {
			return to, nil, invalid
		}
		if member = d.findMember(in.path, name.text); in.path.miscasedBy(name.text, member) != nil {
			return to, nil, invalid
		}
		if t := d.schema.typeInLead(from, member, s[start:]); t != nil {
			from.typ, opened, i = t, false, start+len(`""`)+len(t.Tag)
			continue
		}
		switch onlyMembers := member != nil && member.cell < 0 && in.depth < maxDepth; {
		case onlyMembers && s[start] == '{':
			in, opened, i = d.shapes.open(in, member), true, start+1
		case onlyMembers && strings.HasPrefix(s[start:], "null"):
			opened, i = false, start+len("null")
		default:
			return placeKey{from.typ, from.isOther, in, name.text}, member, start
		}
	}
}

// typeInLead returns the type that a member's value names, with which a text starts, if that is to be part of a lead.
func (s *Schema) typeInLead(from placeKey, member *path, text string) *rowType {
	if len(s.types) > maxLeadTags || !s.isTag(from, member) {
		return nil
	}
	if end, kind := scanName(text, 0); kind == jsonString && end > len(`""`) {
		return s.byTag[text[1:end-1]]
	}
	return nil
}

// isTag reports whether a member will tell the type of a row that has come to a place.
func (s *Schema) isTag(at placeKey, member *path) bool {
	return member != nil && member.members == nil && member.cell == s.tagCell && s.tagCell != clockCell &&
		s.patterned == nil && at.typ == nil && !at.isOther
}

// chooseAction says what becomes of the step's value.
func (st *step) chooseAction(s *Schema) {
	switch p, t, isOther := st.path, st.then.typ, st.then.isOther; {
	case p == nil:
		st.action = skip
	case p.members != nil:
		st.action = toCells
	case s.isTag(st.then.placeKey, p):
		st.action, st.twins = toTag, make([]*step, len(s.types)+1)
	case p.cell == clockCell || p.cell == s.tagCell:
		st.action = toCell
	case t != nil:
		st.chooseField(t)
	case isOther && s.calendar == nil:
		st.action = skip
	default:
		st.action = toCell
	}
}

// chooseField gives the value straight to a field, if that is a scalar and nothing else needs the cell.
func (st *step) chooseField(t *rowType) {
	needs := func(f *field) bool { return f.needs(st.path.cell) }
	i := slices.IndexFunc(t.read, needs)
	if i < 0 {
		st.action = skip
		return
	}
	f := t.read[i]
	action, isScalar := scalarActions[f.usual]
	if !isScalar || i >= maxFilled || f.wholeRow || f.gather != nil || slices.ContainsFunc(t.read[i+1:], needs) {
		st.action = toCell
		return
	}
	st.action, st.field, st.bit = action, f, 1<<i
}

// needs reports whether the field's value depends on a cell that the row's scan fills.
func (f *field) needs(cell int) bool {
	return f.cell == cell || f.gather != nil && f.gather.array == cell || f.parts != nil && f.parts.needs(cell)
}

func (p *parts) needs(cell int) bool {
	return slices.ContainsFunc(p.members, func(m *parts) bool { return m.cell == cell || m.needs(cell) })
}

// lineFrom returns s up to the first line break from i on.
func lineFrom(s string, i int) string {
	if n := strings.IndexByte(s[i:], '\n'); n >= 0 {
		return s[:i+n]
	}
	return s
}
