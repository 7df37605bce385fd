package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// Spelling out what a regular expression matches stops at these sizes, beyond which literals hardly tell more.
const (
	maxChoices = 16 // that classes and alternatives multiply to
	maxSpelled = 64 // bytes
)

// An outline is what is known of the texts that part of a regular expression matches.
type outline struct {
	exact   clause   // all of them, or nil if they are too many
	clauses []clause // otherwise, what holds for each
}

func regexClauses(pattern string) []clause {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return []clause{anything}
	}
	clauses := outlineOf(tree).all()
	for _, c := range clauses {
		for i, literal := range c {
			c[i] = withoutInnerMarks(literal)
		}
	}
	if len(clauses) == 0 {
		return []clause{anything}
	}
	return clauses
}

// withoutInnerMarks keeps a mark only at its own end of a literal: `^^a` matches a text that begins only once.
func withoutInnerMarks(literal string) string {
	if !strings.Contains(literal, begin) && !strings.Contains(literal, end) {
		return literal
	}
	bare := strings.ReplaceAll(strings.ReplaceAll(literal, begin, ""), end, "")
	if strings.HasPrefix(literal, begin) {
		bare = begin + bare
	}
	if strings.HasSuffix(literal, end) {
		bare += end
	}
	return bare
}

func (o outline) all() []clause {
	if o.exact != nil {
		return []clause{o.exact}
	}
	return o.clauses
}

func outlineOf(re *syntax.Regexp) outline {
	switch re.Op {
	case syntax.OpLiteral:
		return outline{exact: clause{canonical(string(re.Rune))}}
	case syntax.OpCharClass:
		return outline{exact: spellClass(re.Rune)}
	case syntax.OpBeginText:
		return outline{exact: clause{begin}}
	case syntax.OpEndText:
		return outline{exact: clause{end}}
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return outline{exact: clause{""}}
	case syntax.OpCapture:
		return outlineOf(re.Sub[0])
	case syntax.OpConcat:
		return concatenation(re.Sub)
	case syntax.OpAlternate:
		return alternation(re.Sub)
	case syntax.OpQuest:
		if exact := outlineOf(re.Sub[0]).exact; exact != nil {
			return outline{exact: append(exact, "")}
		}
	case syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpPlus || re.Min > 0 {
			return outline{clauses: outlineOf(re.Sub[0]).all()}
		}
	}
	return outline{}
}

// spellClass returns the characters in some ranges, unless they are too many.
func spellClass(ranges []rune) (characters clause) {
	const most = 6 // a class of digits would multiply the literals by more than it narrows them
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if c := canonical(string(r)); !slices.Contains(characters, c) {
				characters = append(characters, c)
			}
			if len(characters) > most {
				return nil
			}
		}
	}
	return characters
}

// concatenation joins the neighbours that are known exactly, and makes a clause of each such run.
// So `GET /(a|b)\d+ ok` has the clauses {"get /a", "get /b"} and {" ok"}.
func concatenation(parts []*syntax.Regexp) outline {
	var clauses []clause
	joined := clause{""}
	for _, part := range parts {
		switch next := outlineOf(part); {
		case next.exact == nil:
			clauses = append(append(clauses, joined), next.clauses...)
			joined = clause{""}
		case canJoin(joined, next.exact):
			joined = product(joined, next.exact)
		default:
			clauses = append(clauses, joined)
			joined = next.exact
		}
	}
	if clauses == nil {
		return outline{exact: joined}
	}
	return outline{clauses: append(clauses, joined)}
}

// canJoin allows any number of choices beside a single one, since the parser makes a trie of a list of words.
func canJoin(heads, tails clause) bool {
	long := func(literal string) bool { return len(literal) > maxSpelled }
	return len(heads)*len(tails) <= max(maxChoices, len(heads), len(tails)) &&
		!slices.ContainsFunc(heads, long) && !slices.ContainsFunc(tails, long)
}

func product(heads, tails clause) clause {
	joined := make(clause, 0, len(heads)*len(tails))
	for _, head := range heads {
		for _, tail := range tails {
			joined = append(joined, head+tail)
		}
	}
	return joined
}

func alternation(choices []*syntax.Regexp) outline {
	var either clause
	exact := true
	for _, choice := range choices {
		o := outlineOf(choice)
		either = append(either, best(o.all(), clause.chance)...)
		exact = exact && o.exact != nil
	}
	if exact {
		return outline{exact: either}
	}
	return outline{clauses: []clause{either}}
}
