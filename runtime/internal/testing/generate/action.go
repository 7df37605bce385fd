package generate

import (
	"fmt"
	"slices"
	"strings"
)

// actions returns those of a match, a timeout or a clear.
func (r *rule) actions(occasion string) []string {
	actions := r.plainActions(occasion + "_" + r.name)
	if r.hasLists && r.chance(40) {
		actions = slices.Insert(actions, r.IntN(len(actions)+1), optional(r.each(occasion, 2)))
	}
	return actions
}

// plainActions returns an emit that shows what the rule has in hand, among others that later rules can read.
func (r *rule) plainActions(shown string) []string {
	actions := []string{optional(fmt.Sprintf("emit %s { %s }", shown, r.edited(Emit, r.report)+r.newlyRead()))}
	for _, s := range r.ownStates {
		if !s.sealed && r.chance(60) {
			s.set = true
			actions = append(actions, optional("set "+s.name+" = "+r.edited(Set, func() string { return r.valueFor(s) })))
		}
	}
	for r.chance(r.chaining) && len(actions) < 3 {
		actions = append(actions, optional(r.emitReadable()))
	}
	shuffle(r.generator, actions)
	return actions
}

func (r *rule) valueFor(s *state) string {
	to := r.expr(s.kind, 1)
	if s.kind == "int" && r.chance(50) {
		return "(" + s.name + " + 1) % 4"
	}
	return to
}

// report returns fields that tell one firing from another. They vary, because an engine keeps only what is read.
func (r *rule) report() string {
	var values []string
	for _, e := range r.events {
		if r.chance(75) {
			values = append(values, e.name+pick(r.generator, ".n", ".n", ".n", ".n", ".n", ".s", ""))
		}
	}
	for _, c := range r.collections {
		if slices.Contains(r.totalled, c) {
			for range 2 + r.IntN(8) {
				values = append(values, r.totalOf(c))
			}
			continue
		}
		values = append(values, fmt.Sprintf(pick(r.generator, "count(%s)", "count(%s)", "collect(%s.n)", "sum(%s.n)", "last(%s).n", "first(%s)"), c.name))
		for r.chance(50) {
			values = append(values, r.aggregateOf(c, r.anyKind(kinds...)))
		}
		if r.chance(30) {
			values = append(values, r.ranking(c))
		}
	}
	for _, s := range r.ownStates {
		values = append(values, s.name)
	}
	for _, l := range slices.Concat(r.lets, r.items) {
		values = append(values, l.name)
	}
	for r.chance(35) || (r.hasLists || r.hasJSON) && r.chance(30) {
		values = append(values, r.expr(r.anyKind(kinds...), 2))
	}
	if events := r.inboundEvents(); r.hasText && len(events) > 0 && r.chance(50) {
		values = append(values, r.ofText(pick(r.generator, events...).name))
	}
	if events := r.inboundEvents(); r.hasJSON && len(events) > 0 && r.chance(40) {
		values = append(values, r.ofJSON(pick(r.generator, events...).name))
	}
	if events := r.inboundEvents(); len(events) > 0 && r.chance(10) {
		values = append(values, r.rankingOfItems(pick(r.generator, events...).name))
	}
	text := "at: now"
	for i, v := range values {
		text += optional(fmt.Sprintf(", f%d: %s", i, v))
	}
	if r.hasLists && len(r.collections) > 0 && r.chance(40) {
		text += optional(", " + Twins + ": " + r.twins())
	}
	return text
}

// totalOf returns an aggregate that can be kept in panes.
func (r *rule) totalOf(c event) string {
	number := func() string { return pick(r.generator, "@.v", "@.w", "@.x", "@.d", "@.x * @.g", "@.v * "+huge) }
	summable := pick(r.generator, number(), number(), number(), "@.at - (@.at - "+r.duration()+")")
	ordered := pick(r.generator, number(), "@.s", "@.at", "@.ok")
	return strings.ReplaceAll(pick(r.generator,
		"sum("+summable+")", "sum("+summable+")", "avg("+summable+")", "avg("+summable+")", "stddev("+number()+")", "stddev("+number()+")",
		"min("+ordered+")", "max("+ordered+")", "count("+ordered+")", "any(@.v > 2)", "all(@.ok)",
		"count(@)", "first(@).s", "last(@)", "window_start(@)", "window_end(@)"), "@", c.name)
}

// emitReadable emits a type with the common fields: a new one, or a declared one that nothing reads yet.
func (r *rule) emitReadable() string {
	t := &eventType{name: fmt.Sprint("D", len(r.readable)), inferred: r.chance(40)}
	if open := filter(r.readable, func(t *eventType) bool { return !t.inbound && !t.inferred && !t.sealed }); len(open) > 0 && r.chance(50) {
		t = pick(r.generator, open...)
	} else {
		r.declareReadable(t)
	}
	fields := []string{"n: " + r.atom("n") + " ?? 0"}
	for _, f := range []named{{"g", "int"}, {"v", "int"}, {"s", "string"}, {"d", "decimal"}, {"ok", "bool"}} {
		// A required field that comes out missing makes an emit do nothing, which must not be the usual case.
		fields = append(fields, f.name+": "+r.atom(f.name)+r.orElse(f.kind))
	}
	switch {
	case r.key != byK || r.chance(25):
		fields = append(fields, "k: "+r.atom(pick(r.generator, "k", "s"))+` ?? "a"`)
	case t.inferred && r.chance(50):
		fields = append(fields, "k")
	}
	if t.inferred || r.chance(60) {
		fields = append(fields, "p: "+r.atom("p"), "x: "+r.atom("x"))
	}
	if t.inferred || r.chance(30) {
		fields = append(fields, "at: "+pick(r.generator, "now", r.atom("at")+" ?? now"))
	}
	if t.inferred {
		fields = append(fields, "w: "+r.atom("w"))
	}
	if r.hasJSON {
		fields = append(fields, "j: "+r.expr("json", 1))
	}
	shuffle(r.generator, fields)
	return fmt.Sprintf("emit %s { %s }", t.name, strings.Join(fields, ", "))
}

func (r *rule) orElse(kind string) string {
	if r.chance(5) {
		return ""
	}
	return " ?? " + r.constant(kind)
}

func (r *rule) declareReadable(t *eventType) {
	r.readable = append(r.readable, t)
	if !t.inferred {
		r.declarations = append(r.declarations, optional(r.declareEvent(t.name)))
	}
	switch r.IntN(8) {
	case 0, 1:
		r.declare("channel local%s: %[1]s", t.name)
	case 2:
		r.declare("channel out%s: %[1]s to %[1]q", t.name)
	case 3:
		t.replicated = true
		r.declare("channel all%s: %[1]s replicated", t.name)
	}
}
