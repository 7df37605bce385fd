// Package pattern tests a text against many patterns at once.
//
// Nearly every pattern has literals of which a text must contain one in order to match: `union\s+select` cannot
// match without "select". An [Index] looks for those of all its patterns in one pass, and so rules out
// all but a few. It may name a pattern that does not match, and never leaves out one that does.
//
// Literals and texts are compared in a canonical form, which has one letter case and marks both ends of the text.
// A text has the same canonical form as its lower and its upper case, so one search serves tests of all three,
// and those that ignore case. The marks make literals of prefixes and suffixes.
package pattern

import (
	"math"
	"unicode"
	"unicode/utf8"
)

// A Form says how a pattern is read.
type Form uint8

// The forms.
const (
	Part   Form = iota // it occurs in the text
	Prefix             // the text begins with it
	Suffix             // the text ends with it
	Whole              // the text is it
	Like               // see [ParseLike]
	Glob               // see [ParseGlob]
	Regex              // a regular expression that matches anywhere
)

// The marks of a text's ends are bytes that UTF-8 does not use.
const (
	begin = "\xfe"
	end   = "\xff"
)

// appendCanonical appends a text in one letter case. A byte that is not UTF-8 becomes U+FFFD, as it does for
// package regexp and for a change of case.
func appendCanonical(dst []byte, text string) []byte {
	for _, r := range text {
		if r < utf8.RuneSelf {
			dst = append(dst, lowerASCII[r])
		} else {
			dst = utf8.AppendRune(dst, canonicalRune(r))
		}
	}
	return dst
}

func canonical(text string) string { return string(appendCanonical(make([]byte, 0, 64), text)) }

// canonicalRune goes through upper case, which joins such as σ and ς. Lower case then joins K and the kelvin sign.
func canonicalRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

var lowerASCII = func() (lower [utf8.RuneSelf]byte) {
	for r := range lower {
		lower[r] = byte(unicode.ToLower(rune(r)))
	}
	return lower
}()

// A clause is literals of which a text must contain one. The empty literal is in every text.
type clause []string

var anything = clause{""}

// clauses returns at least one clause that holds for all texts that match the pattern.
func (f Form) clauses(pattern string) []clause {
	if !utf8.ValidString(pattern) { // it may match part of a character, which the canonical form has changed
		return []clause{anything}
	}
	switch f {
	case Prefix:
		return []clause{{begin + canonical(pattern)}}
	case Suffix:
		return []clause{{canonical(pattern) + end}}
	case Whole:
		return []clause{{begin + canonical(pattern) + end}}
	case Like:
		return ParseLike(pattern).clauses()
	case Glob:
		return ParseGlob(pattern).clauses()
	case Regex:
		return regexClauses(pattern)
	}
	return []clause{{canonical(pattern)}}
}

// chance guesses what share of all texts contain a literal. Only comparisons of two guesses matter.
func chance(literal string) float64 {
	const telling = 8 // bytes, beyond which length says little about rarity
	return math.Ldexp(1, -2*min(len(literal), telling))
}

func (c clause) chance() (sum float64) {
	for _, literal := range c {
		sum += chance(literal)
	}
	return sum
}

// best returns the first of the clauses that cost least.
func best(clauses []clause, cost func(clause) float64) clause {
	if len(clauses) == 1 {
		return clauses[0]
	}
	chosen, least := anything, math.Inf(+1)
	for _, c := range clauses {
		if cost := cost(c); cost < least {
			chosen, least = c, cost
		}
	}
	return chosen
}

// A Pattern is what an index knows of one.
type Pattern struct{ clauses []clause }

// Read finds the literals of a pattern. One that is not valid has none, and is never ruled out.
func (f Form) Read(pattern string) Pattern { return Pattern{f.clauses(pattern)} }

// Chance guesses for what share of all texts an index cannot rule the pattern out.
func (p Pattern) Chance() float64 { return best(p.clauses, clause.chance).chance() }
