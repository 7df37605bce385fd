package lsp

import (
	"maps"
	"slices"
	"strings"

	"cep/lang/diag"
	"cep/lang/parser"
)

// Terms are words that no program declares, so the compiler's index lacks them. Each has what hover and completion say of it.
type terms struct {
	kind  string
	about map[string]string
}

var (
	attributes = terms{"attribute", map[string]string{
		"key":     "The field is part of the key. Rules keep a separate session for each key.",
		"time":    "The field tells when the event takes effect.",
		"start":   "The field is the start of the event's interval. By default that is its time.",
		"end":     "The field is the end of the event's interval. By default that is its time.",
		"id":      "An input with the type, key, time and id of an earlier one is dropped.",
		"order":   "Events of equal time in one channel go by this `int`, ascending. Those that lack it come first.",
		"from":    "Where the value is in a row, as in `@from(\"meta.time\")`. `items[*].sku` is a list of every element's, and `items[-1]` the last element.",
		"format":  "How a time or a duration is spelled, as in `@format(\"unix_ms\")`.",
		"zone":    "The time zone of a time that names none, as in `@zone(\"Europe/Rome\")`.",
		"missing": "Texts that stand for no value, as in `@missing(\"n/a\")`.",
		"tag":     "What names the type on a channel of several. By default that is its name.",
		"lenient": "A value that does not fit is missing, and not a bad row. It goes on an optional field, or on an event for all of those.",
		"pattern": "`@pattern(REGEX)` takes the lines that match, and `@pattern(REGEX, \"NAME\")` the rows whose cell does. Named groups become cells.",
		"was":     "What the rule, state, table or event used to be called, as in `@was(\"total\")`, so that its state outlives the renaming.",
		"meta":    "A constant record that the rule's results carry, as in `@meta({ severity: \"high\" })`.",
	}}
	formats = terms{"format", map[string]string{
		"syslog": "Each line gives `time`, `host`, `app`, `pid` and `message`, and `facility` and `severity` if it has them.",
		"access": "Each line gives `client`, `user`, `time`, `method`, `path`, `protocol`, `status`, `bytes`, `referrer` and `agent`.",
		"logfmt": "Each `key=value` of a line is a cell.",
		"lines":  "Each line is the cell `line`.",
	}}
	origins = terms{"origin", map[string]string{
		"$row":      "The whole row: as a `json`, or as a `string` of its own bytes.",
		"$received": "The time at which the row arrived. On Pulsar that is its publish time.",
	}}
	types = terms{"type", map[string]string{
		"bool":     "`true` or `false`.",
		"int":      "A signed whole number of 64 bits.",
		"float":    "A finite floating-point number of 64 bits.",
		"decimal":  "An exact number, as for money.",
		"string":   "Unicode text.",
		"time":     "An instant, to the nanosecond.",
		"duration": "A length of time, such as `1h30m`.",
		"map":      "`map[T]` has values of type T under names that are not known ahead.",
		"json":     "Any JSON value. `x.a` and `x[0]` give its parts, and beside a typed operand it is converted.",
	}}
	windows = terms{"function", map[string]string{
		"sliding":  "`sliding(D)` holds the events of the last D.",
		"last":     "`last(N)` holds the newest N events that fit.",
		"latest":   "`latest(FIELD, …, D)` is `sliding(D)` in which an event replaces the one with the same values of those fields.",
		"tumbling": "`tumbling(D)` holds one span of D after another. With a zone, as in `tumbling(1d, \"Europe/Rome\")`, they are calendar days.",
		"hopping":  "`hopping(D, STEP)` holds spans of D, one of which starts every STEP.",
		"session":  "`session(GAP)` holds events that are at most GAP apart.",
		"prior":    "`prior(D)` is `sliding(D)` without the trigger's own events.",
	}}
	stepWords = terms{"keyword", map[string]string{
		"next": "The key's very next event must fit. After `on`, the step's own events must be adjacent.",
		"any":  "Every event that fits, each in an attempt of its own. `on any A and B` gives every combination.",
		"no":   "Such an event ends the attempt. After `next` only the very next event is tested. As the last step, it fires if none came in time.",
	}}
	ruleTerms = terms{"keyword", map[string]string{
		"while":    "`S+ while COND` takes each event that leaves COND true, ahead of later steps. The first that does not closes the repetition.",
		"until":    "`S+ until COND` is done once COND is true of the collection with its newest event.",
		"deadline": "`deadline TIME` ends an attempt at that time, if `within` and the gaps allow it so long. It is worked out whenever the attempt takes an event.",
		"every":    "`every D` fires at each end of the spans of `tumbling(D)`, with events or without.",
		"offset":   "`offset D` makes the spans start that much later. With a zone it is a time on the local clock.",
	}}
	lookups = terms{"function", map[string]string{
		"network": "`by network(FIELD)` makes `table[ip]` the row of the narrowest network that holds the address.",
	}}
)

func (t terms) items() []Completion {
	items := words(t.kind, slices.Sorted(maps.Keys(t.about)))
	for i := range items {
		items[i].Documentation = t.about[items[i].Label]
	}
	return items
}

func (t terms) only(labels ...string) []Completion {
	return slices.DeleteFunc(t.items(), func(item Completion) bool { return !slices.Contains(labels, item.Label) })
}

// terms returns those that a token at the site may be.
func (at site) terms(token string) terms {
	switch last, quoted := at.back(1), isQuoted(token); {
	case strings.HasPrefix(token, "@"):
		return attributes
	case quoted && last == "format":
		return formats
	case quoted && at.back(2) == "@from":
		return origins
	case quoted:
	case last == "by" && at.keyword == "table":
		return lookups
	case (last == ":" || last == "[") && at.keyword != "rule" && at.keyword != "const":
		return types
	case at.keyword != "rule":
	case last == "over":
		return windows
	case stepWords.about[token] != "" && at.startsSource(1):
		return stepWords
	default:
		return ruleTerms
	}
	return terms{}
}

// termAt returns the term at an offset, and what is said of it, which is nothing if there is none.
func termAt(file *diag.File, offset int) (diag.Span, string) {
	tree, _ := parser.Parse(file)
	at := site{keyword: keywordAt(tree, offset)}
	for _, token := range parser.Tokens(file) {
		text := token.Source()
		if about := at.terms(text).about[strings.Trim(text, "@"+quotes)]; about != "" && token.Contains(offset) {
			return token, about
		}
		at.before = append(at.before, text)
	}
	return diag.Span{}, ""
}

const quotes = "\"`"

func isQuoted(token string) bool { return strings.IndexAny(token, quotes) == 0 }
