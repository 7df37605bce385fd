package generate

import (
	"fmt"
	"slices"
	"strings"
)

// A rule is one that is being written.
type rule struct {
	scope
	name     string
	key      *key
	lines    []string
	names    int
	needsTTL bool
	totalled []event // the windows of which it reports only what panes can give
	keyIsOwn bool    // every source has the rule's key as its @key, so `by` can be left out
}

func (g *generator) addRule() {
	if g.chance(g.often(TTL, 15)) {
		g.addTable()
	}
	r := &rule{scope: scope{generator: g}, name: fmt.Sprint("r", g.rules), key: pick(g, g.keys...)}
	g.rules++
	if len(g.states) > 0 && g.chance(60) {
		r.key = pick(g, g.states...).key
	} else if g.chance(g.often(StateType, g.often(Set, 25))) {
		g.addState(r.key)
	}
	r.keyIsOwn = r.key == byK
	r.keyParts, r.mayReadNow = r.key.parts, true
	r.ownStates = filter(g.states, func(s *state) bool { return s.key == r.key })

	switch {
	case g.rules <= 2 && g.chance(g.chaining):
		r.relay()
	case g.editing == For && g.chance(50):
		r.when()
	case g.editing == Period && g.chance(50):
		r.every()
	case g.editing == Span && g.chance(50):
		r.windowTrigger()
	default:
		pick(g, r.sequence, r.sequence, r.sequence, r.sequence, r.sequence, r.windowTrigger, r.windowTrigger, r.windowTrigger, r.when, r.when, r.every)()
	}

	if r.needsTTL || g.chance(5) {
		r.add(g.ttl())
	}
	r.add(g.edited(Priority, func() string { return g.maybe(25, fmt.Sprint("priority ", g.IntN(4)-1)) }))
	if len(r.ownStates) == 0 {
		r.add(g.maybe(10, `zone "west"`))
	} else if r.key.zone != "" {
		r.add(fmt.Sprintf("zone %q", r.key.zone))
	}
	by := " " + r.key.clause
	if r.keyIsOwn && g.chance(70) {
		by = ""
	}
	if g.hasText {
		by += g.maybe(30, fmt.Sprintf(" @meta({ of: [%q] })", r.name))
	} else {
		by += g.changed(Meta, "", " @meta({ edited: true })")
	}
	if r.key == byK && len(r.ownStates) == 0 && g.edits(Key) && g.chance(40) {
		by = both(by, " by s")
	}
	g.declare("%s", g.addedOrRemoved(Rules, fmt.Sprintf("rule %s%s {\n%s}", r.name, by, strings.Join(r.lines, ""))))
}

// add adds a line, if there is one. Where all of it is optional, so is its line break.
func (r *rule) add(line string) {
	if inner, isOptional := strings.CutPrefix(line, "«"); isOptional {
		r.lines = append(r.lines, optional("  "+strings.TrimSuffix(inner, "»")+"\n"))
	} else if line != "" {
		r.lines = append(r.lines, "  "+line+"\n")
	}
}

func (r *rule) newName(prefix string) string {
	r.names++
	return fmt.Sprint(prefix, r.names)
}

// pickType favours the newest type, so that chains of rules grow long.
func (r *rule) pickType() *eventType {
	t := pick(r.generator, r.readable...)
	if r.chance(30) {
		t = r.readable[len(r.readable)-1]
	}
	t.sealed = true
	return t
}

// source spells a source up to its key. Its filter may use what is in a scope.
func (r *rule) source(name string, t *eventType, in scope, keyed bool) string {
	by := ""
	if keyed {
		by = pick(r.generator, r.key.sources...)
	}
	if keyed && r.key == byK && r.edits(Key) && r.chance(40) {
		by = both(by, " by s")
	}
	r.keyIsOwn = r.keyIsOwn && by == "" && !t.inferred
	return name + ": " + r.typeName(t) + in.filter(event{name, t}) + by
}

// relay fires for most events, which keeps the rules that read it busy.
func (r *rule) relay() {
	e := event{r.newName("e"), r.pickType()}
	r.add("on " + r.source(e.name, e.typ, r.scope, true))
	r.events = append(r.events, e)
	r.clauses()
	r.ending()
}

func (r *rule) windowTrigger() {
	window := pick(r.generator, r.sliding, r.sliding, r.last, r.tumbling, r.hopping, r.session, r.latest)()
	name, t := r.newName("c"), r.pickType()
	r.add("on " + r.source(name, t, r.scope, true) + " over " + r.otherKind(window))
	r.addWindow(event{name, t}, window)
	r.clauses()
	r.ending()
}

// with binds a collection. If it is to be watched, it has the rule's key.
func (r *rule) with(watched bool) {
	window := pick(r.generator, r.sliding, r.sliding, r.prior, r.prior, r.last, r.tumbling, r.latest)()
	name, t, in := r.newName("c"), r.pickType(), r.scope
	if replicated := filter(r.readable, func(t *eventType) bool { return t.replicated }); len(replicated) > 0 && r.chance(40) {
		t = pick(r.generator, replicated...)
		t.sealed = true
	}
	if t.replicated && watched {
		t = r.readable[0]
	}
	if strings.HasPrefix(window, "last(") {
		in = scope{generator: r.generator}
	}
	r.add(optional("with " + r.source(name, t, in, !t.replicated) + " over " + r.otherKind(window)))
	r.addWindow(event{name, t}, window)
}

func (r *rule) addWindow(c event, window string) {
	r.collections = append(r.collections, c)
	if kind, _, _ := strings.Cut(window, "("); slices.Contains([]string{"tumbling", "hopping", "session"}, kind) && r.chance(50) {
		r.totalled = append(r.totalled, c)
	}
}

func (r *rule) let() {
	name, kind := r.newName("l"), r.anyKind("int", "int", "float", "string", "bool")
	r.add(optional("let " + name + " = " + r.edited(Let, func() string { return r.expr(kind, 1) })))
	r.lets = append(slices.Clip(r.lets), named{name, kind})
}

// clauses adds what stands between the trigger and the throttle.
func (r *rule) clauses() {
	for range pick(r.generator, 0, 0, 1, 1, 2, 3) {
		switch r.IntN(5) {
		case 0, 1:
			r.with(false)
		case 2:
			r.let()
		default:
			r.add(optional(r.addedOrRemoved(Where, "where "+r.edited(Where, r.likely))))
		}
	}
}

func (r *rule) ending() {
	r.addEditedClauses()
	r.add(r.edited(Throttle, func() string { return r.maybe(r.often(Throttle, 15), "throttle "+r.span()) }))
	for _, action := range r.actions("Match") {
		r.add(action)
	}
}

func (r *rule) when() {
	r.needsTTL, r.mayReadNow = true, false
	all := r.ownStates
	r.ownStates = filter(all, func(s *state) bool { return s.set })
	var watched string
	if len(r.ownStates) > 0 && r.chance(60) {
		s := pick(r.generator, r.ownStates...)
		watched, r.keyIsOwn = r.compare(s.name, s.kind), false
	} else {
		r.with(true)
		c := r.collections[0]
		watched = pick(r.generator, fmt.Sprintf("count(%s) %s %d", c.name, r.comparison(), r.IntN(3)), r.compare(r.aggregateOf(c, "int"), "int"),
			r.compare(r.aggregateOf(c, "float"), "float"))
	}
	for r.chance(30) {
		pick(r.generator, r.let, func() { r.with(false) })()
	}
	r.add("when " + watched +
		r.edited(Condition, func() string { return r.maybe(35, pick(r.generator, " and ", " or ")+r.expr("bool", 1)) }) +
		r.edited(For, func() string { return r.maybe(r.often(For, 35), " for "+r.span()) }))
	for _, s := range r.ownStates {
		s.sealed = true
	}
	r.ownStates, r.mayReadNow = all, true
	r.add(r.maybe(15, "where "+r.likely()))
	r.ending()
	if r.chance(70) {
		r.add(optional("clear { " + strings.Join(r.actions("Clear"), " ") + " }"))
	}
}
