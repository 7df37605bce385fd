package generate

import (
	"fmt"
	"strings"
)

// jsonForms are the expressions of a program with json.
var jsonForms = map[string][]string{
	"json": {"<json>.a", "<json>.a", "<json>.b", `<json>["a"]`, "<json>[0]", "<json>[<int>]", "<json>[<string>]", "json.parse(<string>)",
		"json.parse(<json>)", "<json>[<json>]", "lists.sort(<json>)[0]", "lists.reverse(<json>)[0]", "(<json> ?? { a: [<int>], b: <string> })"},
	"int":     {"int(<json>)", "int(<json>.a)", "len(<json>)", "apart(<json>, <int>)", "len(lists.distinct(<json>))"},
	"float":   {"float(<json>)", "(<json> + <int>)", "(<float> * <json>.a)", "(<json> / 2)"},
	"decimal": {"decimal(<json>)", "decimal(<json>.a)"},
	"string":  {"string(<json>)", "string(<json>.a)", "json.type(<json>)", "strings.upper(<json>)", `"${<json>}"`},
	"bool": {"(<json> == <json>)", "(<json> != <json>)", "(<json> <compare> <int>)", "(<json>.a <compare> 1)", "(<float> <compare> <json>)",
		"(<json> <compare> <decimal>)", "(<json> <compare> <string>)", "(<json> == true)", "bool(<json>)", "(not <json>)", "(<json> or <bool>)",
		"(<json> == null)", "(<json> in [1, 2])", `(<json> in ["a", "1"])`, "(<json> in [<json>, <json>])",
		"(<int> in <json>)", "(<string> in <json>)", "strings.contains(<string>, <json>)"},
}

// rowParts are ways to read the whole row. A run on files keeps only the members that rules name, some of which other fields read too.
var rowParts = []string{".raw", ".raw.j", ".raw.j.a", ".raw.j.a", ".raw.j.b", ".raw.j.a.a", ".raw.u", ".raw.s", ".raw.items", ".raw.m.a"}

// ofJSON returns a value that shows how an inbound event's json was read. Chance seldom composes one that is not missing.
func (g *generator) ofJSON(event string) string {
	return strings.ReplaceAll(pick(g, "$.raw.j.a", "$.raw.j.a", "lists.distinct([$.j, $.j.a, $.j.b, $.j[0], $.j[1], $.raw.v])",
		"[part.a for part in [$.j, $.j.a, $.j.b]]", `[$.raw[name] for name in ["s", "s", "u", "k", "g", "v", "p", "x", "z", "d", "j", "ok"]]`), "$", event)
}

// addMemberReader declares the one rule that reads the field deep, so that nothing needs it whole.
func (g *generator) addMemberReader() {
	g.declare("rule members { on e: %s emit Members { n: e.n, a: e.deep.a%s%s } }",
		pick(g, g.inbound...), g.maybe(50, ", ba: e.deep.b.a"), g.maybe(30, `, dotted: e.deep["a.a"]`))
}

// jsonTest returns a part of a filter that an engine might index.
func (in scope) jsonTest() string {
	own, outer := in.own("j")+pick(in.generator, "", ".a", ".a", "[0]"), in
	outer.this = nil
	if len(in.events)+len(in.collections) > 0 && in.chance(60) {
		return own + " == " + pick(in.generator, outer.atom("j"), outer.atom("j")+".a", outer.atom("v"))
	}
	return pick(in.generator, own, own+" != null", in.compare(own, pick(in.generator, "int", "float", "string")))
}

// scalars has the spellings of each of a few values, so that equal ones often meet, and seldom look alike.
var scalars = [][]string{
	{`1`, `1.0`, `10e-1`, `0.1E+1`}, {`1`, `1.00`}, {`2`, `2.0`}, {`0`, `-0`, `0e5`}, {`1.5`, `1.50`, `15e-1`}, {`0.1`, `1e-1`},
	{`"a"`, `"\u0061"`}, {`"a"`}, {`"b"`}, {`"1"`}, {`"1.5"`, `" 2 "`}, {`true`}, {`true`, `false`, `"true"`}, {`null`},
	{`"[1, 2]"`, `"{\"a\":1}"`, `""`, `"]\\"`, `"é"`, `"\u00e9"`},
	{`-1.5`, `9007199254740993`, `9223372036854775808`, `1e400`, `1e-30`},
}

// json returns a value in any of its spellings. Now and then a member's name is there twice.
func (g *generator) json(depth int) string {
	space := func() string { return pick(g, "", "", " ", "\t ") }
	var parts []string
	switch n := g.IntN(10); {
	case depth == 0 || n < 3:
		return pick(g, pick(g, scalars[:g.variety]...)...)
	case n < 5:
		for range pick(g, 0, 1, 2, 3) {
			parts = append(parts, space()+g.json(depth-1)+space())
		}
		return "[" + space() + strings.Join(parts, ",") + "]"
	}
	for name := range strings.FieldsSeq(pick(g, "a", `\u0061`, "a b", "a b", "a c a", "A b", "a A", "a.a", "")) {
		parts = append(parts, space()+`"`+name+`"`+space()+":"+space()+g.json(g.IntN(depth))+space())
	}
	shuffle(g, parts)
	padding := strings.Repeat(" ", pick(g, 0, 0, 1, 300)) // a loop remembers what it finds in a long text
	return "{" + strings.Join(parts, ",") + padding + "}"
}

// jsonMembers returns the members of a row that have no one type, and what is read from them.
func (g *generator) jsonMembers(read map[string]string) string {
	unruly := pick(g, [2]string{`"u":1`, "1"}, [2]string{`"u":2`, "2"}, [2]string{`"u":"x"`, "null"}, [2]string{`"u":[1]`, "null"},
		[2]string{`"u":1.5`, "null"}, [2]string{`"U":1`, "null"})
	read["u"], read["j"] = unruly[1], g.json(2)
	return fmt.Sprintf(`,%s,"j": %s `, unruly[0], read["j"])
}
