package generate

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// A Kind is one sort of edit.
type Kind string

// The kinds of edit, named by what they change.
const (
	Where      Kind = "where"
	Let        Kind = "let"
	Emit       Kind = "emit"
	Set        Kind = "set"
	Priority   Kind = "priority"
	Meta       Kind = "meta"
	Constant   Kind = "constant"
	Function   Kind = "function"
	Filter     Kind = "filter"
	Condition  Kind = "condition" // of a `when`, a `while` or an `until`, or a `deadline`
	Clauses    Kind = "clauses"   // `with`, `unless`, `reuse` and `timeout` come and go
	Within     Kind = "within"
	Gap        Kind = "gap"
	Length     Kind = "length" // of a window
	For        Kind = "for"
	Period     Kind = "every"
	Throttle   Kind = "throttle"
	TTL        Kind = "ttl"
	AddedField Kind = "added field" // an optional one, which is read too
	ReadField  Kind = "read field"  // an optional one that was declared
	Names      Kind = "names"
	Rules      Kind = "rules" // come and go
	Order      Kind = "order" // of the rules

	RequiredField Kind = "required field" // is newly read
	Key           Kind = "key"
	SourceType    Kind = "source type"
	Steps         Kind = "steps"
	WindowKind    Kind = "window kind"
	Span          Kind = "span"
	StateType     Kind = "state type"
	OnPurpose     Kind = "reset" // nothing changes, and something is reset

	Mixed Kind = "mixed"
)

// A Switch is the moment at which an edit takes effect. Rows of that very instant may lie on both sides of it.
type Switch struct {
	At    int64
	Reset []string // what is emptied on purpose
}

// Edited returns a case whose program has an edit of some kind, unless chance gave it no place for one.
// The edited program need not compile: a rule may have lost what it reads.
func Edited(seed uint64, kind Kind) Case {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 3)), editing: kind}
	var c Case
	if slices.Contains([]Kind{Within, Gap, Filter, Condition, Steps, Mixed}, kind) && g.chance(20) {
		c = g.sequences()
	} else {
		c = g.program(seed)
	}
	if owners := ownerNames.FindAllStringSubmatch(c.Next().Program(), -1); len(owners) > 0 && g.edits(OnPurpose) {
		c.Reset = []string{pick(g, owners...)[1]}
	}
	return c
}

var ownerNames = regexp.MustCompile(`(?m)^(?:rule|state|table) (\w+)`)

// Next returns the case with the program as it is after its edit.
func (c Case) Next() Case {
	c.marked = version(c.marked, true)
	return c
}

// Cut returns the case with a switch before a random row, or false if it has no place for one.
// If split is true, that may be between two rows of one instant.
func (c Case) Cut(random *rand.Rand, split bool) (Case, bool) {
	var places []int
	clocks := make([]int64, len(c.Rows)) // after each row
	for i, row := range c.Rows {
		clocks[i] = row.Time
		if row.Late {
			clocks[i] = clocks[i-1]
		} else if i > 0 && (split || row.Time > clocks[i-1]) {
			places = append(places, i)
		}
	}
	if places == nil {
		return c, false
	}
	cut := places[random.IntN(len(places))]
	from, to := clocks[cut-1], clocks[cut]
	if !split {
		from++
	}
	c.At, c.Rows = []int64{from, to - (to-from)/2, to, to}[random.IntN(4)], slices.Clone(c.Rows)
	for i := cut; i < len(c.Rows); i++ {
		c.Rows[i].Edited = true
	}
	return c, true
}

// version returns the old or the new side of each ⟦old¦new⟧. They may nest.
func version(marked string, isNew bool) string {
	var text strings.Builder
	var hidden []bool // for each bracket that is open, whether the side at hand is left out
	for _, r := range marked {
		switch {
		case r == '⟦':
			hidden = append(hidden, isNew)
		case r == '¦':
			hidden[len(hidden)-1] = !isNew
		case r == '⟧':
			hidden = hidden[:len(hidden)-1]
		case !slices.Contains(hidden, true):
			text.WriteRune(r)
		}
	}
	return text.String()
}

func both(old, next string) string { return "⟦" + old + "¦" + next + "⟧" }

// edits decides whether to make an edit of a kind at the place at hand. Where there are none, it draws no number.
func (g *generator) edits(kind Kind) bool {
	return g.editing == kind && g.chance(65) || g.editing == Mixed && g.chance(12)
}

// often raises a chance that makes a place for the edits at hand.
func (g *generator) often(kind Kind, percent int) int {
	if g.editing == kind {
		return 60
	}
	return percent
}

// edited returns some text, which an edit may replace by other text that is made in the same way.
func (g *generator) edited(kind Kind, text func() string) string {
	if g.edits(kind) {
		return both(text(), text())
	}
	return text()
}

func (g *generator) changed(kind Kind, old, next string) string {
	if g.edits(kind) {
		return both(old, next)
	}
	return old
}

func (g *generator) addedOrRemoved(kind Kind, text string) string {
	if g.edits(kind) {
		return pick(g, both(text, ""), both("", text), text)
	}
	return text
}

// editedFields returns the fields of inbound types that only an edit reads.
func (g *generator) editedFields() []string {
	switch g.editing {
	case "":
		return nil
	case AddedField:
		return []string{both("", "note: int?")}
	case Mixed:
		return []string{pick(g, both("", "note: int?"), "note: int?"), "extra: int"}
	}
	return []string{"note: int?", "extra: int"}
}

// newlyRead returns more fields for an emit, which read those.
func (r *rule) newlyRead() (text string) {
	var forms []string
	for _, e := range r.inboundEvents() {
		forms = append(forms, e.name+".#")
	}
	for _, c := range r.collections {
		if c.typ.inbound && r.editing != "" {
			forms = append(forms, fmt.Sprintf(pick(r.generator,
				"sum(%s.#)", "count(%s.#)", "max(%s.#)", "avg(%s.# ?? 3)", "any(%s.# == 1)", "first(%s).#", "last(%s).#"), c.name))
		}
	}
	for i, form := range forms {
		if r.edits(AddedField) || r.edits(ReadField) {
			text += optional(both("", fmt.Sprintf(", note%d: %s", i, strings.ReplaceAll(form, "#", "note"))))
		}
		if r.edits(RequiredField) && r.chance(60) {
			text += optional(both("", fmt.Sprintf(", extra%d: %s", i, strings.ReplaceAll(form, "#", "extra"))))
		}
	}
	return text
}

// addEditedClauses adds a `where` that reads nothing stored, and a window, which only one of the programs has.
func (r *rule) addEditedClauses() {
	if len(r.collections) > 0 && r.edits(Where) {
		r.add(optional(both("", fmt.Sprintf("where count(%s) != %d", pick(r.generator, r.collections...).name, r.IntN(4)))))
	}
	if r.edits(Clauses) {
		name := r.newName("c")
		window := pick(r.generator, r.sliding, r.prior, r.tumbling)()
		t := pick(r.generator, r.readable[:len(r.inbound)]...)
		text := fmt.Sprintf("with %s over %s where count(%s) != 1", r.source(name, t, scope{generator: r.generator}, !t.replicated), window, name)
		r.add(optional(pick(r.generator, both(text, ""), both("", text))))
	}
}

func (r *rule) typeName(t *eventType) string {
	if t.inbound && !t.replicated && r.edits(SourceType) && r.chance(50) {
		return both(t.name, pick(r.generator, "A", "B"))
	}
	return t.name
}

func (r *rule) otherKind(window string) string {
	if r.edits(WindowKind) {
		return both(window, pick(r.generator, r.sliding, r.tumbling, r.latest)())
	}
	return window
}

func (r *rule) otherCount(times string) string {
	if times == "" || isOptional(times) {
		return times
	}
	return r.changed(Steps, times, "{4}")
}

// moveRules moves some declarations to the end.
func (g *generator) moveRules() {
	for i, text := range g.declarations {
		if g.edits(Order) {
			g.declarations[i] = both(text, "")
			g.declarations = append(g.declarations, both("", text))
		}
	}
}

var (
	declared    = regexp.MustCompile(`\b(?:rule|state|table|event) (r\d+|st\d+|t\d+|[ABC]|D\d+)\b`)
	windowNames = regexp.MustCompile(`\bc\d+\b`)
)

// renamed gives some rules, states, tables and events other names, each with a `@was`. Two rules may swap theirs.
// Or else it renames the windows, which have none.
func (g *generator) renamed(marked string) string {
	if g.editing == "" {
		return marked
	}
	if g.editing == Names && g.chance(15) {
		return windowNames.ReplaceAllString(marked, "${0}"+both("", "x"))
	}
	names := map[string]string{}
	for _, found := range declared.FindAllStringSubmatch(marked, -1) {
		if g.edits(Names) {
			names[found[1]] = found[1] + "x"
		}
	}
	if names["r0"] != "" && names["r1"] != "" && g.chance(50) {
		names["r0"], names["r1"] = "r1", "r0"
	}
	marked = declared.ReplaceAllStringFunc(marked, func(text string) string {
		switch keyword, name, _ := strings.Cut(text, " "); {
		case names[name] == "":
			return text
		case keyword == "event":
			return text + both("", fmt.Sprintf(" @was(%q) @tag(%[1]q)", name))
		default:
			return text + both("", fmt.Sprintf(" @was(%q)", name))
		}
	})
	return words.ReplaceAllStringFunc(marked, func(word string) string {
		if names[word] == "" {
			return word
		}
		return both(word, names[word])
	})
}

// words takes a name in quotes with its quotes, so that it stays as it is.
var words = regexp.MustCompile(`"?\w+"?`)
