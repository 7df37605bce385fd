package generate

import (
	"fmt"
	"strings"
)

// A scope is what an expression may use. An empty one allows constants and tables.
type scope struct {
	*generator
	this        *event // in a filter
	prev        *event
	events      []event
	collections []event
	lets        []named
	items       []named // what `for` and `each` have bound, or fields of that
	keyParts    map[string]string
	ownStates   []*state
	mayReadNow  bool
	strict      bool // a filter has at least one part
}

// An event is a name that stands for one or more events.
type event struct {
	name string
	typ  *eventType
}

type named struct{ name, kind string }

var (
	kinds    = []string{"int", "int", "float", "float", "decimal", "string", "bool", "time", "duration"}
	fieldsOf = map[string][]string{
		"int": {"v", "v", "g", "w"}, "float": {"x"}, "decimal": {"d"}, "string": {"s", "s", "p", "k"}, "bool": {"ok"}, "time": {"at"},
		"json": {"j"},
	}
	kindOf = map[string]string{
		"n": "int", "v": "int", "g": "int", "w": "int", "x": "float", "d": "decimal", "s": "string", "p": "string", "k": "string", "ok": "bool",
		"j": "json",
	}
)

// anyKind returns one of some kinds, or now and then one that a topic adds.
func (g *generator) anyKind(usual ...string) string {
	switch {
	case g.hasJSON && g.chance(35):
		return "json"
	case g.hasLists && g.chance(20):
		return pick(g, "ints", "strings")
	}
	return pick(g, usual...)
}

func (g *generator) inequality() string { return pick(g, "<", "<=", ">", ">=") }
func (g *generator) comparison() string { return pick(g, "==", "!=", "<", "<=", ">", ">=", ">", ">=") }

func (g *generator) constant(kind string) string {
	switch kind {
	case "int":
		return pick(g, "0", "1", "1", "2", "middle", "3")
	case "float":
		return pick(g, "0.1", "0.5", "1.5", "2.0")
	case "decimal":
		return pick(g, `(decimal("0.1") ?? 0)`, `decimal(2)`)
	case "string":
		return pick(g, `"a"`, `"b"`, `"c"`)
	case "bool":
		return pick(g, "true", "false")
	case "time":
		return "started"
	case "json":
		return "json.parse(`" + pick(g, "1.0", `"a"`, `{"b": 1, "a": [1, 2]}`) + "`)"
	case "ints", "strings":
		return "[" + g.constant(elementOf[kind]) + "]"
	}
	return g.span()
}

func (in scope) compare(left, kind string) string {
	if kind == "json" || elementOf[kind] != "" {
		return left + pick(in.generator, " == ", " != ") + in.constant(kind)
	}
	return left + " " + in.comparison() + " " + in.constant(kind)
}

// likely returns a condition that holds more often than not.
func (in scope) likely() string { return in.expr("bool", 1) + in.maybe(60, " or "+in.expr("bool", 1)) }

// atom returns some event's field or, failing that, a constant of its kind.
func (in scope) atom(field string) string {
	switch n := in.IntN(len(in.events) + len(in.collections) + 1); {
	case n < len(in.events):
		return in.events[n].name + "." + field
	case n < len(in.events)+len(in.collections):
		name := in.collections[n-len(in.events)].name
		if field != "ok" && field != "j" && in.chance(30) {
			return pick(in.generator, "min(", "max(") + name + "." + field + ")"
		}
		return pick(in.generator, "first(", "last(") + name + ")." + field
	case in.this != nil:
		return in.own(field)
	case len(in.events)+len(in.collections) > 0:
		return in.atom(field)
	case field == "at":
		return in.constant("time")
	}
	return in.constant(kindOf[field])
}

// leaf returns a name, a field or an aggregate.
func (in scope) leaf(kind string) string {
	if items := filter(in.items, func(item named) bool { return item.kind == kind }); len(items) > 0 && in.chance(75) {
		return pick(in.generator, items...).name
	}
	var names []string
	for _, l := range in.lets {
		if l.kind == kind {
			names = append(names, l.name)
		}
	}
	for _, s := range in.ownStates {
		if s.kind == kind {
			names = append(names, s.name)
		}
	}
	if part := in.keyParts[kind]; part != "" {
		names = append(names, part)
	}
	if kind == "time" && in.mayReadNow {
		names = append(names, "now")
	}
	switch {
	case len(names) > 0 && in.chance(40):
		return pick(in.generator, names...)
	case elementOf[kind] != "":
		return in.list(kind)
	case in.hasJSON && kind == "int" && len(in.inboundEvents()) > 0 && in.chance(10):
		return pick(in.generator, in.inboundEvents()...).name + ".u"
	case kind == "json" && len(in.inboundEvents()) > 0 && in.chance(25):
		return pick(in.generator, in.inboundEvents()...).name + pick(in.generator, rowParts...)
	case len(in.collections) > 0 && in.chance(50):
		return in.aggregateOf(pick(in.generator, in.collections...), kind)
	case kind == "duration":
		return "(" + in.leaf("time") + " - " + in.leaf("time") + ")"
	}
	return in.atom(pick(in.generator, fieldsOf[kind]...))
}

// huge overflows when it is doubled.
const huge = "4611686018427387904"

// Each form is an expression in which <kind> stands for another of that kind.
var forms = map[string][]string{
	"int": {"(<int> + <int>)", "(<int> - <int>)", "(<int> * <int>)", "(<int> % <int>)", "(-<int>)", "div(<int>, <int>)", "apart(<int>, <int>)",
		"len(<string>)", "weights[<string>]", "[<int>, <int>][<int>]", "{ a: <int>, b: <string> }.a", "(<int> * " + huge + ")"},
	"float":   {"(<float> + <float>)", "(<float> * <int>)", "(<int> / <int>)", "(<float> / <float>)", "(<duration> / <duration>)", "filled(<float>)", "math.abs(<float>)"},
	"decimal": {"(<decimal> + <int>)", "(<decimal> * <decimal>)", "(<decimal> / <decimal>)", "(<decimal> - 0.25)"},
	"string":  {`"${<int>}"`, `(<string> + "b")`, "strings.upper(<string>)", "regex.find(<string>, `[ab]`)"},
	"bool": {"(<int> <compare> <int>)", "(<int> <compare> <int>)", "(<int> <compare> 2)", "(<float> <compare> <float>)", "(<string> <compare> <string>)",
		"(<time> <compare> <time>)", "(<bool> or <bool>)", "(<bool> and <bool>)", "(not <bool>)", "(<float> == null)", "(<string> != null)"},
	"time":     {"(<time> + <duration>)"},
	"duration": {"(<duration> * <int>)", "(<duration> / 3)", "(<time> - started)"},
}

func (in scope) expr(kind string, depth int) string {
	switch n := in.IntN(20); {
	case depth == 0 || n < 7 && kind != "bool":
		return in.leaf(kind)
	case in.hasLists && in.chance(20):
		return in.ofLoop(kind, depth-1)
	case in.hasText && kind == "string" && len(in.inboundEvents()) > 0 && in.chance(50):
		return in.ofText(pick(in.generator, in.inboundEvents()...).name)
	case in.hasLists && listForms[kind] != nil && (forms[kind] == nil && n > 8 || in.chance(12)):
		return in.fill(pick(in.generator, listForms[kind]...), depth-1)
	case in.hasJSON && jsonForms[kind] != nil && (forms[kind] == nil && n > 8 || in.chance(35)):
		return in.fill(pick(in.generator, jsonForms[kind]...), depth-1)
	case n == 7:
		return "(" + in.leaf(kind) + " ?? " + in.constant(kind) + ")"
	case n == 8:
		return "(if " + in.expr("bool", depth-1) + " then " + in.expr(kind, depth-1) + " else " + in.leaf(kind) + ")"
	case n == 9 && kind == "bool":
		return in.ofInbound()
	case n < 15 && len(in.tables) > 0 && (kind == "int" || kind == "string" || kind == "bool"):
		return in.lookup(kind)
	}
	return in.fill(pick(in.generator, forms[kind]...), depth-1)
}

// fill returns a form with expressions of some depth in its holes.
func (in scope) fill(form string, depth int) string {
	var text strings.Builder
	for rest := form; rest != ""; {
		before, hole, found := strings.Cut(rest, "<")
		text.WriteString(before)
		hole, rest, _ = strings.Cut(hole, ">")
		if hole == "compare" {
			text.WriteString(in.comparison())
		} else if found {
			text.WriteString(in.expr(hole, depth))
		}
	}
	return text.String()
}

func (in scope) inboundEvents() []event {
	events := in.events
	if in.this != nil {
		events = append([]event{*in.this}, events...)
	}
	return filter(events, func(e event) bool { return e.typ.inbound })
}

// ofInbound returns a test of what only inbound events have: their intervals, their lists and their texts.
func (in scope) ofInbound() string {
	events := in.inboundEvents()
	if len(events) == 0 {
		return in.leaf("bool")
	}
	a, b := pick(in.generator, events...), pick(in.generator, events...)
	if in.hasText && in.chance(70) {
		return in.textTest(a.name + ".")
	}
	if a == b {
		return "(" + in.leaf("string") + " in " + a.name + ".tags)"
	}
	return fmt.Sprintf("interval.%s(%s, %s)", pick(in.generator, "before", "after", "meets", "overlaps", "during", "intersects"), a.name, b.name)
}

func (in scope) lookup(kind string) string {
	t := pick(in.generator, in.tables...)
	fields, key := map[string]string{"int": ".v", "string": ".s"}, t.key
	if key == nil {
		fields, key = map[string]string{"int": ".limit", "string": ".name"}, []string{"g"}
	}
	var parts []string
	for _, field := range key {
		if t.byNetwork {
			parts = append(parts, in.address())
		} else {
			parts = append(parts, in.atom(field))
		}
	}
	list := strings.Join(parts, ", ")
	switch {
	case kind != "bool":
		return t.name + "[" + list + "]" + fields[kind]
	case len(parts) > 1:
		list = "[" + list + "]"
	}
	return "(" + list + " in " + t.name + ")"
}
