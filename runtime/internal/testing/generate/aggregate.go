package generate

import (
	"fmt"
	"strings"
)

// aggregateOf returns an aggregate of some kind over a collection.
func (in scope) aggregateOf(c event, kind string) string {
	of := func(kind string) string { return in.argument(c, kind) }
	ranked := func() string {
		if in.chance(40) {
			return "percentile(" + of(kind) + ", " + pick(in.generator, "0", "25", "50", "66.7", "99", "100") + ")"
		}
		return pick(in.generator, "min(", "max(") + of(kind) + ")"
	}
	switch n := in.IntN(10); {
	case kind == "json":
		return "collect(" + of(kind) + ")[" + in.constant("int") + "]"
	case elementOf[kind] != "":
		return "collect(" + of(elementOf[kind]) + ")"
	case kind == "int" && in.hasJSON && in.chance(30):
		return "count_distinct(" + of("json") + ")"
	case kind == "bool":
		return pick(in.generator, "any(", "all(") + of(kind) + ")"
	case kind == "time" && n < 7:
		return pick(in.generator, "window_start(", "window_end(") + c.name + ")"
	case kind == "time" || kind == "string" || n < 3:
		return ranked()
	case kind == "int" && n < 8:
		return pick(in.generator, "count("+c.name+")", "count("+of("float")+")", "count_distinct("+of("string")+")", "count_distinct("+of("int")+")",
			"len(collect("+of("string")+"))")
	case kind == "float" && n < 7:
		return pick(in.generator, "avg("+of("int")+")", "stddev("+of(pick(in.generator, "int", "float", "decimal"))+")")
	case kind == "int":
		return "sum(" + of(kind) + ")"
	}
	return pick(in.generator, "sum(", "avg(") + of(kind) + ")"
}

// argument returns an aggregate's argument, which now and then depends on more than the event at hand.
func (in scope) argument(c event, kind string) string {
	outer := in
	outer.collections = nil
	if kind == "duration" {
		return c.name + ".at - " + pick(in.generator, outer.leaf("time"), "("+c.name+".at - "+in.duration()+")")
	}
	field := c.name + "." + pick(in.generator, fieldsOf[kind]...)
	switch n := in.IntN(20); {
	case in.hasJSON && (kind == "json" || kind == "int") && in.chance(30):
		return fmt.Sprintf(map[string]string{"json": "%s.j.a", "int": "int(%s.j)"}[kind], c.name)
	case in.hasLists && kind == "int" && c.typ.inbound && in.chance(30):
		return fmt.Sprintf("sum(%s * %s for %[1]s in %[3]s.qs)", in.newItem(), pick(in.generator, "2", c.name+".g", outer.leaf(kind)), c.name)
	case kind == "bool" && n < 12:
		return c.name + ".v " + in.comparison() + " " + pick(in.generator, "2", outer.leaf("int"), "avg("+c.name+".v)")
	case kind != "int" && kind != "float" && kind != "decimal":
	case n < 3:
		return field + " * " + c.name + ".g"
	case n < 5:
		return field + " - " + outer.leaf(kind)
	case n < 8 && kind == "int":
		return field + pick(in.generator, " * "+huge, " % "+c.name+".g")
	}
	return field
}

// ranking returns a `top` or a `bottom` of a collection, or what a rule would take from one.
func (in scope) ranking(c event) string {
	g := in.generator
	by := func() string {
		return in.argument(c, pick(g, "int", "int", "float", "decimal", "string", "bool", "time"))
	}
	value := pick(g, by(), by(), "["+by()+", "+by()+"]")
	if in.chance(25) {
		value = strings.ReplaceAll(pick(g, "@.v for @ in #", "@.x for @ in # if @.ok", "[@.s, -@.g] for @ in #",
			"@.v - o@.g for o@ in # for @ in # if @.n > o@.n"), "#", c.name)
		value = strings.ReplaceAll(value, "@", "b"+c.name)
	}
	best := fmt.Sprintf("%s(%s, %d)", pick(g, "top", "bottom"), value, pick(g, 1, 2, 2, 3, 50))
	return fmt.Sprintf(pick(g, "[b.n for b in %s]", "[b.n for b in %s]", "%s[0].n", "%s[1]", "%s"), best)
}

// rankingOfItems returns one that goes through a list or a map of an inbound event.
func (g *generator) rankingOfItems(name string) string {
	loop := pick(g, "-b for b in [@.v, @.g, @.w]", "b % 2 for b in [@.v, @.g, @.n]")
	if g.hasLists {
		loop = pick(g, loop, "b.q for b in @.items", "b for a, b in @.m")
	}
	return pick(g, "top(", "bottom(") + strings.ReplaceAll(loop, "@", name) + ", 2)"
}
