package stdlib

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"cep/internal/capture"
	"cep/internal/pattern"
	"cep/lang/value"
)

// maxReplaceWork bounds the matches of one replacement times the length of its text. Each search may read
// to the end of the text, so only the product is a bound on time. No text up to 16 KiB reaches it.
const maxReplaceWork = 1 << 29

var errTooManyMatches = errors.New("the text has too many matches for its length: their product is limited to 2^29")

func regexFunctions() []Function {
	expression := prepared("pattern", compileRegex)
	test := textTest{form: pattern.Regex, compile: func(text string) (matcher, error) { return compileRegex(text) }}
	return []Function{{
		Name: "regex.match",
		Doc: "Whether the pattern, or any of a list, matches anywhere in the text. " +
			"`^` and `$` tie it to the ends, and `(?i)` ignores letter case.",
		Signatures: test.signatures("pattern"),
		Examples:   []Example{{"regex.match(\"id=1 UNION  select\", `(?i)union\\s+select`)", `true`}},
	}, {
		Name:       "regex.find",
		Doc:        "The first group of the first match, or the whole match if the pattern has no group. Missing if there is none.",
		Signatures: []Signature{total(optional(stringType), findPattern, subjectText, expression)},
		Examples: []Example{
			{"regex.find(\"ann@example.org\", `@(.+)$`)", `"example.org"`},
			{"regex.find(\"port 22 open\", `\\d+`)", `"22"`},
			{"regex.find(\"closed\", `\\d+`)", `null`},
		},
	}, {
		Name: "regex.groups",
		Doc: "The named groups of the first match, by name. A group that took no part is left out. " +
			"Missing if there is no match.",
		Signatures: []Signature{total(optional(value.MapOf(stringType)), namedGroups, subjectText, expression)},
		Examples: []Example{
			{"regex.groups(\"ann@example.org\", `(?<user>.+)@(?<host>.+)`)", `{"host":"example.org","user":"ann"}`},
			{"regex.groups(\"port 22\", `port (?<n>\\d+)`)[\"n\"]", `"22"`},
		},
	}, {
		Name: "regex.replace",
		Doc: "The text with every match replaced. In the replacement, `$1` or `${1}` is the first group, `${name}` " +
			"a named one and `$$` a dollar sign. Use braces if a digit follows.",
		Signatures: []Signature{
			fallible(stringType, replacePattern, subjectText, expression, prepared("replacement", braceGroups)),
		},
		Examples: []Example{
			{"regex.replace(\"card 4111222233334444\", `\\d{12}(\\d{4})`, `****$1`)", `"card ****4444"`},
			{"regex.replace(\"7 eur\", `(\\d+) (\\w+)`, `$2_$1 $$1`)", `"eur_7 $1"`},
		},
	}}
}

// A regex is a compiled regular expression. Its two matchers are made when they are first needed,
// since of thousands of patterns most are never tried.
type regex struct {
	automaton func() *automaton
	full      func() *regexp.Regexp
}

// Match reports whether the pattern matches anywhere in the text.
func (p *regex) Match(text string) bool {
	if matches, known := p.automaton().match(text); known {
		return matches
	}
	return p.full().MatchString(text)
}

// cannotMatch spares most texts the slower search that finds where a match is.
func (p *regex) cannotMatch(text string) bool {
	matches, known := p.automaton().match(text)
	return known && !matches
}

// find returns the edges of the first match and of its groups, or nil.
func (p *regex) find(text string) []int {
	if p.cannotMatch(text) {
		return nil
	}
	return p.full().FindStringSubmatchIndex(text)
}

func compileRegex(expression string) (*regex, error) {
	_, program, err := capture.Parse(expression)
	if err != nil {
		return nil, err
	}
	return &regex{
		automaton: sync.OnceValue(func() *automaton { return newAutomaton(program) }),
		full:      sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) }), // Parse has checked it
	}, nil
}

func findPattern(c *Call) value.Value {
	text := c.Args[0].Str()
	edges := c.Prepared[1].(*regex).find(text)
	if len(edges) > 2 {
		edges = edges[2:]
	}
	if edges == nil || edges[0] < 0 {
		return missing
	}
	return value.OfString(text[edges[0]:edges[1]])
}

func namedGroups(c *Call) value.Value {
	text, p := c.Args[0].Str(), c.Prepared[1].(*regex)
	edges := p.find(text)
	if edges == nil {
		return missing
	}
	groups := make(map[string]value.Value)
	for i, name := range p.full().SubexpNames() {
		// Of several groups with one name, the first that took part counts.
		if name != "" && edges[2*i] >= 0 && groups[name].IsMissing() {
			groups[name] = value.OfString(text[edges[2*i]:edges[2*i+1]])
		}
	}
	return value.OfMap(groups)
}

var groupNumber = regexp.MustCompile(`\$\$|\$\d+`)

// braceGroups writes $1 as ${1}, since package regexp would take the 1x of $1x for the name of a group.
func braceGroups(replacement string) (string, error) {
	return groupNumber.ReplaceAllStringFunc(replacement, func(reference string) string {
		if reference == "$$" {
			return reference
		}
		return "${" + reference[1:] + "}"
	}), nil
}

func replacePattern(c *Call) (value.Value, error) {
	text, p, replacement := c.Args[0].Str(), c.Prepared[1].(*regex), c.Prepared[2].(string)
	if p.cannotMatch(text) {
		return c.Args[0], nil
	}
	most := maxReplaceWork / (len(text) + 1)
	matches := p.full().FindAllStringSubmatchIndex(text, most+1)
	if len(matches) > most {
		return missing, errTooManyMatches
	}
	var result []byte
	done, references := 0, strings.Count(replacement, "$")
	for _, match := range matches {
		if len(result)+references*(match[1]-match[0]) > MaxSize {
			return missing, ErrTooLarge
		}
		result = p.full().ExpandString(append(result, text[done:match[0]]...), replacement, text, match)
		done = match[1]
	}
	return sized(string(result) + text[done:])
}
