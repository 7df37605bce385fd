package generate

import (
	"fmt"
	"slices"
	"strings"
)

// listForms are the expressions of a program with lists. The kinds ints and strings are lists of those.
var listForms = map[string][]string{
	"ints": {"lists.distinct(<ints>)", "lists.sort(<ints>)", "lists.reverse(<ints>)", "lists.slice(<ints>, <int>, <int>)",
		"lists.slice(<ints>, -2)", "lists.slice(<ints>, 1, -1)", "[<int>, <int>, <int>]"},
	"strings": {"lists.distinct(<strings>)", "lists.sort(<strings>)", "lists.reverse(<strings>)", "[<string>, <string>]"},
	"int":     {"len(<ints>)", "<ints>[<int>]", "lists.sort(<ints>)[0]", "total(<ints>)", "common(upTo40, multiples(<int>))"},
	"string":  {`strings.join(<strings>, "-")`},
	"bool":    {"(<int> in <ints>)", "(<string> in <strings>)", "(<ints> == <ints>)"},
}

var elementOf = map[string]string{"ints": "int", "strings": "string"}

// declareListHelpers declares functions with loops. One searches a list that is long enough to be indexed.
func (g *generator) declareListHelpers() {
	g.declare("func total(xs: [int]): int = sum(x * 2 for x in xs if x != 1)")
	g.declare("const upTo40 = [tens + ones for tens in [0, 10, 20, 30] for ones in [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]]")
	g.declare("func multiples(of: int): [int] = [x * of for x in upTo40]")
	g.declare("func common(xs: [int], ys: [int]): int = count(x for x in xs if x in ys)")
}

// list returns a list that an event has, or that is made of a collection or of constants.
func (in scope) list(kind string) string {
	field := map[string]string{"ints": "qs", "strings": "tags"}[kind]
	switch events := in.inboundEvents(); {
	case len(in.collections) > 0 && in.chance(40):
		return "collect(" + in.argument(pick(in.generator, in.collections...), elementOf[kind]) + ")"
	case len(events) > 0 && in.chance(80):
		return pick(in.generator, events...).name + "." + field
	}
	return "[" + in.leaf(elementOf[kind]) + ", " + in.constant(elementOf[kind]) + "]"
}

// loop returns what follows `for` or `each`, and the scope in which its names are bound.
func (in scope) loop(depth int) (string, scope) {
	key, item, inner := in.newItem(), in.newItem(), in
	binds := func(names ...named) { inner.items = slices.Concat(in.items, names) }
	var text string
	switch n, events := in.IntN(12), in.inboundEvents(); {
	case n < 4 && len(in.collections) > 0:
		c := pick(in.generator, in.collections...)
		text = item + " in " + c.name
		inner.events = append(slices.Clip(in.events), event{item, c.typ})
	case n < 5 && in.hasTable("sites"):
		text = item + " in sites"
		binds(named{item + ".limit", "int"}, named{item + ".name", "string"})
	case in.hasJSON && in.chance(30):
		text = item + " in " + in.expr("json", depth)
		binds(named{item, "json"})
	case in.hasJSON && in.chance(30): //nolint:gocritic // it is another draw
		text = key + ", " + item + " in " + in.expr("json", depth)
		binds(named{key, "string"}, named{item, "json"})
	case n < 7 && len(events) > 0:
		text = item + " in " + pick(in.generator, events...).name + ".items"
		binds(named{item + ".q", "int"}, named{item + ".c", "string"})
	case n < 9:
		maps := []string{"weights"}
		for _, e := range events {
			maps = append(maps, e.name+".m", e.name+".m")
		}
		text = key + ", " + item + " in " + pick(in.generator, maps...)
		binds(named{key, "string"}, named{item, "int"})
	default:
		kind := pick(in.generator, "ints", "ints", "strings")
		text = item + " in " + in.expr(kind, depth)
		binds(named{item, elementOf[kind]})
	}
	return text + in.maybe(30, " if "+inner.likely()), inner
}

func (g *generator) newItem() string {
	g.itemNames++
	return fmt.Sprint("i", g.itemNames)
}

// comprehension returns values of some kind with their `for` clauses.
func (in scope) comprehension(kind string, depth int) string {
	var clauses strings.Builder
	for range pick(in.generator, 1, 1, 1, 2) {
		var clause string
		clause, in = in.loop(depth)
		clauses.WriteString(" for " + clause)
	}
	return in.expr(kind, pick(in.generator, 0, 1)) + clauses.String()
}

// ofLoop returns a list that a `for` makes, or an aggregate of one.
func (in scope) ofLoop(kind string, depth int) string {
	of := func(kind string) string { return in.comprehension(kind, depth) }
	switch {
	case elementOf[kind] != "":
		return fmt.Sprintf(pick(in.generator, "[%s]", "[%s]", "collect(%s)"), of(elementOf[kind]))
	case in.chance(15):
		return pick(in.generator, "first(", "last(") + of(kind) + ")"
	case kind == "json":
		return "[" + of(kind) + "][" + in.constant("int") + "]"
	case kind == "bool":
		return pick(in.generator, "any(", "all(") + of(kind) + ")"
	case kind == "time" || kind == "string" || in.chance(25):
		return fmt.Sprintf(pick(in.generator, "min(%s)", "max(%s)", "percentile(%s, 50)"), of(kind))
	case kind == "int" && in.chance(50):
		return pick(in.generator, "count(", "count_distinct(") + of(in.anyKind("int", "string", "float")) + ")"
	case kind == "float" && in.chance(50):
		return pick(in.generator, "avg(", "stddev(") + of("int") + ")"
	}
	return "sum(" + of(kind) + ")"
}

// Twins is the name of a field that must be true: it compares two ways to write one aggregate.
const Twins = "twins"

// twins compares an aggregate of a `for` over a collection, which the checker may rewrite for both evaluators alike,
// with the same over a list of its events, which it does not.
func (in scope) twins() string {
	c, item, copied := pick(in.generator, in.collections...), in.newItem(), in.newItem()
	in.events = append(slices.Clip(in.events), event{item, c.typ})
	rest := in.maybe(50, " if "+in.likely())
	if in.chance(50) {
		var clause string
		clause, in = in.loop(0)
		rest += " for " + clause
	}
	aggregate := pick(in.generator, named{"sum", "int"}, named{"sum", "float"}, named{"count", "string"}, named{"count_distinct", "int"},
		named{"max", "string"}, named{"min", "int"}, named{"avg", "int"}, named{"any", "bool"}, named{"all", "bool"}, named{"collect", "int"},
		named{"first", "float"}, named{"last", "string"})
	yielded := in.expr(aggregate.kind, pick(in.generator, 0, 0, 1))
	over := func(events string) string {
		return marks.Replace(fmt.Sprintf("[%s(%s for %s in %s%s)]", aggregate.name, yielded, item, events, rest))
	}
	return over(c.name) + " == " + over(fmt.Sprintf("lists.slice([%s for %[1]s in %s], 0)", copied, c.name))
}

// each returns an action that goes through a list. Its actions have the loop's names in scope.
func (r *rule) each(occasion string, depth int) string {
	outer := r.scope
	defer func() { r.scope = outer }()
	var head string
	head, r.scope = r.loop(1)
	body := r.plainActions(fmt.Sprint(occasion, "Each_", r.newItem()))
	if depth > 0 && r.chance(30) {
		body = append(body, optional(r.each(occasion, depth-1)))
		shuffle(r.generator, body)
	}
	return "each " + head + " { " + strings.Join(body, " ") + " }"
}

// listMembers returns the members of a row that are lists and maps, and what is read from them by paths.
func (g *generator) listMembers(read map[string]string) string {
	var items, quantities []string
	for range pick(g, 0, 1, 2, 2, 3, 4) {
		quantities = append(quantities, fmt.Sprint(g.IntN(4)))
		items = append(items, fmt.Sprintf(`{"q":%s%s}`, quantities[len(items)], pick(g, ``, `,"c":null`, `,"c":"a"`, `,"c":"b"`)))
	}
	read["qs"], read["lastq"] = "["+strings.Join(quantities, ",")+"]", "null"
	if len(items) > 0 {
		read["lastq"] = quantities[len(items)-1]
	}
	return fmt.Sprintf(`,"items":[%s],"m":%s`, strings.Join(items, ","), pick(g, `null`, `{}`, `{"a":1}`, `{"c":0,"a":2,"b":2}`))
}
