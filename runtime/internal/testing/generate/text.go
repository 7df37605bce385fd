package generate

import (
	"fmt"
	"slices"
	"strings"
)

// letters are few, so that patterns overlap and often match. The odd ones change their length with their case,
// or have a third case, as the Kelvin sign and the long s do, or fold to other letters.
var letters = []string{"a", "a", "b", "b", "A", "B", ".", `\`, "k", "\u212a", "é", "É", "e\u0301", "s", "ſ", "ß", "İ", "Ａ"}

var (
	addresses = []string{"10.1.2.3", "10.1.2.3", "10.1.2.200", "10.1.9.9", "10.200.0.1", "::ffff:10.1.2.3", "192.168.0.1", "2001:db8::1",
		"2001:DB8:1::1", "nowhere"}
	networks = []string{"10.0.0.0/8", "10.1.0.0/16", "10.1.9.9/16", "::ffff:10.1.0.0/112", "10.1.2.0/24", "10.1.2.0/25", "10.1.2.3/32",
		"0.0.0.0/0", "2001:db8::/32", "2001:db8:1::/48"}
	// coded are texts in Base64 or as in a URL, and some that are neither or stand for no text.
	coded = []string{"YQ==", "YQ", "Yg==", "YQ=", "Pz8/", "Pz8_", "Pz8/Pz8_", "/w==", "w6k=", "", "a+b", "%61", "%C3%a9", "%C3", "100%", "%zz"}
)

// word returns up to some number of letters, among which may be wildcards.
func (g *generator) word(most int, wildcards ...string) string {
	var word strings.Builder
	for range g.IntN(most + 1) {
		if len(wildcards) > 0 && g.chance(35) {
			word.WriteString(pick(g, wildcards...))
		} else {
			word.WriteString(pick(g, letters[:g.variety+2]...))
		}
	}
	return word.String()
}

// pattern returns a constant that a function of matching takes.
func (g *generator) pattern(function string) string {
	var text string
	switch function {
	case "net.in_cidr":
		text = pick(g, networks...)
	case "strings.glob":
		text = pick(g, "*", "*", "") + g.word(3, "*", "?") + pick(g, "*", "*", "")
	case "strings.like":
		text = pick(g, "%", "%", "") + strings.ReplaceAll(g.word(3, "%", "_"), `\`, "b") + pick(g, "%", "%", "")
	case "regex.match":
		literal := func() string { return strings.ReplaceAll(g.word(2), `\`, `\\`) }
		text = pick(g, "", "", "^", "(?i)") + literal() + pick(g, "", "", "|", ".*", "[ab]", "(ab)?", "a+") + literal() + pick(g, "", "", "$")
	default:
		text = g.word(2)
		if g.chance(90) {
			text += pick(g, letters[:5]...)
		}
	}
	return "`" + text + "`"
}

// textTest returns a test of an inbound event's text or address. A prefix spells the event, if its fields are not bare names.
func (g *generator) textTest(prefix string) string {
	function := pick(g, "strings.contains", "strings.contains", "strings.contains", "strings.starts_with", "strings.ends_with", "strings.like",
		"strings.glob", "strings.glob", "regex.match", "net.in_cidr")
	subject := fmt.Sprintf(pick(g, g.subjects...), prefix)
	if function == "net.in_cidr" {
		subject = prefix + "ip"
	}
	patterns := []string{g.pattern(function)}
	for least := pick(g, 1, 1, 1, 1, 1, 14); len(patterns) < least || g.chance(55); { // a long list has an index of its own
		patterns = append(patterns, g.pattern(function))
	}
	switch n := g.IntN(12); {
	case n == 10 && function == "strings.contains":
		return fmt.Sprintf(pick(g, "(%s == %s)", "(%s in [%s, `ab`])"), subject, patterns[0])
	case n == 11 && function != "net.in_cidr":
		return "shady(" + subject + ")"
	case n < 4:
		return fmt.Sprintf("%s(%s, [%s])", function, subject, joinOptional(patterns, ", "))
	case n == 4 && strings.HasSuffix(function, "s"):
		return fmt.Sprintf("%s(%s, %stags)", function, subject, prefix)
	}
	for i, pattern := range patterns {
		patterns[i] = fmt.Sprintf("%s(%s, %s)", function, subject, pattern)
	}
	return "(" + joinOptional(patterns, " or ") + ")"
}

// ofText returns a string that is made from an inbound event's texts.
func (g *generator) ofText(event string) string {
	groups := "regex.groups(%s.msg, `" + pick(g, "(?<a>a+)(?<b>b)?", "(?<b>.)(.)(?<a>b*)", "^(?<a>a)|(?<b>[^a]+)$") + "`)"
	return fmt.Sprintf(pick(g, groups+`["a"]`, groups+`["b"]`, "string("+groups+")", "base64.decode(%s.coded)", "url.decode(%s.coded)",
		"net.canonical(%s.ip)", "strings.fold(%s.msg)"), event)
}

// declareShady declares a function of patterns, which an automaton must see through.
func (g *generator) declareShady() {
	g.declare("func shady(text: string%s): bool = strings.contains(strings.lower(text), %s) or %sstrings.glob(text, %s)",
		pick(g, "", "?"), g.pattern("strings.contains"), g.maybe(20, "not "), g.pattern("strings.glob"))
}

// chooseSubjects picks the few texts that a program tests, so that many of its patterns are on the same one.
func (g *generator) chooseSubjects() {
	all := []string{"%smsg", "%smsg", "strings.lower(%smsg)", "strings.lower(%smsg)", "strings.upper(%smsg)", "strings.fold(%smsg)",
		`(%[1]smsg + "${%[1]sv %% %[1]sg}")`} // which may divide by zero
	if g.hasJSON {
		all = append(all, "%sj.a")
	}
	g.subjects = []string{pick(g, all...), pick(g, all...)}
}

// addMatchers declares enough rules with patterns for them to share an automaton.
func (g *generator) addMatchers() {
	typ := pick(g, g.inbound...)
	before := pick(g, 0, 15, 80) // the chance of a test that is indexed, or has faults that no index may hide
	for i := range 4 + g.IntN(14) {
		test := g.maybe(before, pick(g, "v == 1", "v == 1", "v % g == 0", "v * "+huge+" > 0")+" and ") + g.maybe(15, "not ") + g.textTest("") + g.maybe(20, " and "+g.textTest("")) +
			g.maybe(20, " or "+g.textTest("")) + g.maybe(15, pick(g, " and ok", " or v == 1"))
		g.declare("rule matcher%d { on e: %s(%s) emit Matched { n: e.n } }", i, typ, test)
	}
}

// addNetworks declares a table by network: a fixed one, or one of an inbound type.
func (g *generator) addNetworks() {
	if g.chance(35) {
		g.declare("event Net { cidr: string  name: string  limit: int }")
		g.declare(`table nets: Net by network(cidr) from "nets.csv"`)
		g.tables = append(g.tables, &table{name: "nets", byNetwork: true})
		return
	}
	g.declare("table routes: %s by network(cidr) %s%s", pick(g, g.inbound...), g.ttl(), g.maybe(50, " delete when v == 0"))
	g.tables = append(g.tables, &table{name: "routes", key: []string{"cidr"}, byNetwork: true})
}

// address returns what a table by network is asked for.
func (in scope) address() string {
	if events := in.inboundEvents(); len(events) > 0 && in.chance(85) {
		return pick(in.generator, events...).name + ".ip"
	}
	return fmt.Sprintf("%q", pick(in.generator, addresses[:len(addresses)-1]...))
}

func (g *generator) hasTable(name string) bool {
	return slices.ContainsFunc(g.tables, func(t *table) bool { return t.name == name })
}

// textMembers returns the members of a row that patterns and tables by network look at.
func (g *generator) textMembers() string {
	message := fmt.Sprintf("%q", g.word(7))
	cidr := pick(g, networks...)
	if g.chance(10) {
		cidr = pick(g, addresses...) // a network of one, or none
	}
	return fmt.Sprintf(`,"msg":%s,"ip":%q,"cidr":%q,"coded":%q`,
		pick(g, message, message, message, message, "null"), pick(g, addresses...), cidr, pick(g, coded...))
}
