package generate

import "fmt"

// filter returns a source's filter with its parentheses, or nothing.
func (in scope) filter(this event) string {
	return in.edited(Filter, func() string { return in.anyFilter(this) })
}

func (in scope) anyFilter(this event) string {
	in.this = &this
	var parts []string
	for len(parts) < 3 && (in.chance(in.pickiness) || in.strict && parts == nil) {
		parts = append(parts, in.test())
	}
	if parts == nil {
		return ""
	}
	return optional("(" + joinOptional(parts, " and ") + ")")
}

// own spells a field of the event that a filter tests.
func (in scope) own(field string) string {
	if in.chance(50) {
		return field
	}
	return in.this.name + "." + field
}

// test returns one part of a filter. Those that an engine indexes are the most likely.
func (in scope) test() string {
	field := pick(in.generator, "v", "v", "g", "g", "s", "s", "p", "x", "d", "ok")
	kind, outer := kindOf[field], in
	outer.this = nil
	hasOuter := len(in.events)+len(in.collections) > 0
	switch n := in.IntN(20); {
	case in.hasJSON && in.chance(30):
		return in.jsonTest()
	case in.hasText && in.this.typ.inbound && in.chance(30):
		return in.textTest(in.own(""))
	case in.hasLists && in.chance(15):
		return in.ofLoop("bool", 0)
	case n < 6 && hasOuter:
		sides := []string{in.own(field), outer.atom(field)}
		shuffle(in.generator, sides)
		return sides[0] + " == " + sides[1]
	case n < 8 && hasOuter && kind != "bool":
		return in.own(field) + " " + in.comparison() + " " + outer.atom(field)
	case n < 10 && in.prev != nil && kind != "bool":
		return in.own(field) + " " + pick(in.generator, "==", in.comparison()) + " prev." + field
	case n < 11 && in.mayReadNow:
		return "now - " + in.own("at") + " " + in.inequality() + " " + in.duration()
	case n < 13:
		return in.own(field) + " == " + in.expr(kind, 1)
	case n < 15:
		return in.expr("bool", 2)
	case kind == "bool":
		return pick(in.generator, "", "not ") + in.own(field)
	case n < 16:
		return fmt.Sprintf("%s %s [%s, %s]", in.own(field), pick(in.generator, "in", "not in"), in.constant(kind), in.constant(kind))
	}
	return in.compare(in.own(field), kind)
}
