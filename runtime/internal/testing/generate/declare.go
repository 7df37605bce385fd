package generate

import (
	"fmt"
	"strings"

	"cep/internal/phrase"
)

// A state belongs to the rules that have its key and its zone.
type state struct {
	name, kind string
	key        *key
	set        bool
	sealed     bool // a `when` watches it, so a later rule that set it might close a cycle
}

type table struct {
	name      string
	key       []string // nil for a fixed table
	byNetwork bool
}

// A key is one way to give a rule its sessions.
type key struct {
	clause  string
	parts   map[string]string // the name of a part, by its kind
	sources []string          // what a source may say to give this key
	zone    string
}

var (
	byK  = &key{clause: "by k", parts: map[string]string{"string": "k"}, sources: []string{"", "", "", "", "", "", " by p"}}
	keys = []*key{
		byK, byK, byK, byK,
		{clause: "by who", parts: map[string]string{"string": "who"}, sources: []string{" by k", " by k", " by p"}},
		{clause: "by g", parts: map[string]string{"int": "g"}, sources: []string{"", "", "", " by v"}, zone: "east"},
		{clause: "by g, k", parts: map[string]string{"int": "g", "string": "k"}, sources: []string{"", "", "", " by g, p"}},
		{clause: "by part", parts: map[string]string{"decimal": "part"}, sources: []string{" by d"}},
		{clause: "by level", parts: map[string]string{"float": "level"}, sources: []string{" by x"}},
		{clause: "by ok", parts: map[string]string{"bool": "ok"}, sources: []string{""}},
		{clause: "global", sources: []string{""}},
		{clause: "global", sources: []string{""}},
	}
)

// declareEvent returns the declaration of a type with the given fields and the common ones.
func (g *generator) declareEvent(name string, fields ...string) string {
	fields = append(fields, "k: string @key", "at: time @time", "n: int", "g: int", "v: int", "p: string?", "s: string",
		"x: float?", "d: decimal", "ok: bool", "w: int = v * 2 - g")
	if g.hasJSON {
		fields = append(fields, "j: json?")
	}
	shuffle(g, fields)
	return fmt.Sprintf("event %s { %s }\n", name, strings.Join(fields, "  "))
}

// inboundFields returns those that only inbound types have.
func (g *generator) inboundFields() []string {
	fields := []string{"id: int?" + g.maybe(15, " @id"), "till: time" + g.maybe(70, " @end"), "tags: [string]"}
	fields = append(fields, g.editedFields()...)
	if g.hasLists {
		fields = append(fields, "items: [{ q: int, c: string? }]", "m: map[int]?", `qs: [int] @from("items[*].q")`, `lastq: int? @from("items[-1].q")`)
	}
	if g.hasJSON {
		fields = append(fields, "u: int? @lenient", `raw: json @from("$row")`, `deep: json? @from("j")`)
	}
	if g.hasText {
		fields = append(fields, "msg: string?", "ip: string", "cidr: string", "coded: string")
	}
	return fields
}

// declareInputs returns the inbound types and their channels.
func (g *generator) declareInputs(lateness int64) string {
	text, late := "", ""
	if lateness >= 0 {
		late = " lateness " + phrase.Duration(lateness)
	}
	// Rows are in the order of `o` either way, which is their order only if all of a channel's types agree on it.
	main, side := g.chance(25), g.chance(25)
	for _, name := range []string{"A", "B", "C"} {
		fields := g.inboundFields()
		if name != "C" && main || name == "C" && side {
			fields = append(fields, "o: int? @order")
		}
		text += g.declareEvent(name, fields...)
	}
	g.inbound = pick(g, []string{"A"}, []string{"A", "B"}, []string{"A", "B"}, []string{"A", "B", "C"}, []string{"A", "B", "C"})
	replicated := g.maybe(40, " replicated")
	for _, name := range g.inbound {
		g.readable = append(g.readable, &eventType{name: name, inbound: true, replicated: name == "C" && replicated != ""})
	}
	return text + `channel main: A | B from "main"` + late + "\n" + `channel side: C from "side"` + late + replicated + "\n"
}

func (g *generator) declare(format string, args ...any) {
	g.declarations = append(g.declarations, optional(fmt.Sprintf(format, args...)+"\n"))
}

// declareHelpers declares what any expression may use.
func (g *generator) declareHelpers() {
	g.declare("const middle = %s", g.changed(Constant, "2", "1"))
	g.declare("const weights = { b: 3, a: %s }", g.changed(Constant, "1", "2"))
	g.declare("func apart(a: int, b: int): int = if a > b then a - b else %s", g.changed(Function, "b - a", "b + a + 1"))
	g.declare("func filled(f: float?): float = %s", g.changed(Function, "f ?? 0.5", "(f ?? 1.5) * 2.0"))
	if g.hasLists {
		g.declareListHelpers()
	}
	if g.hasText {
		g.declareShady()
	}
	if g.hasText && g.chance(60) {
		g.addNetworks()
	}
	if g.chance(15) {
		g.declare("event Site { g: int  name: string  limit: int }")
		g.declare(`table sites: Site by g from "sites.csv"`)
		g.tables = append(g.tables, &table{name: "sites"})
	}
}

// addTable declares a live table of a type that exists already.
func (g *generator) addTable() {
	t := &table{name: fmt.Sprint("t", len(g.tables)), key: pick(g, []string{"k"}, []string{"p"}, []string{"g"}, []string{"s", "g"})}
	of := pick(g, g.readable...)
	of.sealed = true
	g.tables = append(g.tables, t)
	deletes := g.edited(Filter, func() string { return pick(g, "v == 0", "v == 0", "v * "+huge+" == 0", "v % g != 0") })
	g.declare("table %s: %s by %s %s%s", t.name, of.name, strings.Join(t.key, ", "), g.ttl(), g.maybe(50, " delete when "+deletes))
}

func (g *generator) addState(k *key) {
	s := &state{name: fmt.Sprint("st", len(g.states)), key: k, kind: g.anyKind("int", "int", "int", "string", "float")}
	if g.edits(StateType) {
		s.kind = "float"
	}
	g.states = append(g.states, s)
	initial := map[string]string{
		"int": "int = 1", "string": `string = "a"`, "float": "float?", "json": "json?", "ints": "[int] = [1]", "strings": "[string]?",
	}[s.kind]
	if s.kind == "float" {
		initial = g.changed(StateType, initial, "float = 0.5")
	}
	g.declare("state %s: %s %s %s", s.name, initial, k.clause, g.ttl())
}

// addLookAlikes declares enough rules that differ only in their constants for the alpha nodes to be indexed.
func (g *generator) addLookAlikes() {
	typ := pick(g, g.inbound...)
	forms := []func() string{
		func() string { return fmt.Sprint("v == ", g.IntN(6)) },
		func() string { return fmt.Sprintf("%d == w", g.IntN(9)-1) },
		func() string { return fmt.Sprintf("p == %s", g.constant("string")) },
		func() string { return fmt.Sprintf("w in [%d, %d, %d]", g.IntN(9), g.IntN(9), g.IntN(9)) },
		func() string { return fmt.Sprintf("w %s %d", g.inequality(), g.IntN(9)) },
		func() string { return fmt.Sprintf("%s %s x", g.constant("float"), g.inequality()) },
		func() string { return fmt.Sprintf("d %s %s", g.comparison(), g.constant("decimal")) },
		func() string {
			return fmt.Sprintf("w %s %d and w %s %d", pick(g, ">", ">="), g.IntN(6), pick(g, "<", "<="), 2+g.IntN(7))
		},
	}
	shuffle(g, forms)
	forms = forms[:1+g.IntN(3)]
	for i := range 10 + g.IntN(16) {
		test := pick(g, forms...)() + g.maybe(30, " and "+pick(g, forms...)()) + g.maybe(15, " and ok")
		g.declare("rule alike%d { on e: %s(%s) emit Alike { n: e.n } }", i, typ, test)
	}
}
