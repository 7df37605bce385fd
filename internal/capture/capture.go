// Package capture finds the groups of a regular expression in a line of a log. Its answers are exactly those of
// package regexp, several times sooner and with no allocation, and its time too is at worst in proportion to the
// text's length times the pattern's size.
//
// Package regexp takes a step for each character and each way through the pattern. The patterns that people write
// for logs hardly ever offer a real choice, so here one way is followed at a time, in large steps: a whole literal,
// or a whole run of one class. Where there is a choice, the next byte mostly settles it. If not, the preferred
// way is tried and the other is noted to go back to: this is a backtracking matcher.
//
// Backtracking can take exponential time. So each text has a budget, and one that spends it is left to regexp.
package capture

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
)

// MaxSteps bounds a compiled pattern, since at worst each step is tried for each byte of text.
// A list of a thousand words fits.
const MaxSteps = 20_000

// A Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	general *regexp.Regexp
	program *program // nil if every text is left to regexp
}

// Compile compiles a pattern in the syntax of package regexp. An error is worded for the pattern's author.
func Compile(pattern string) (*Pattern, error) {
	tree, _, err := Parse(pattern)
	if err != nil {
		return nil, err
	}
	general, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return &Pattern{general, newProgram(tree)}, nil
}

// Names returns the name of each group by its number, or "" if it has none. Group 0 is the whole match.
func (p *Pattern) Names() []string { return p.general.SubexpNames() }

// Parse checks that a pattern is valid and not too large, and returns both its forms in package syntax.
func Parse(pattern string) (*syntax.Regexp, *syntax.Prog, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, nil, explain(err)
	}
	compiled, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, nil, err
	}
	if steps := len(compiled.Inst); steps > MaxSteps {
		return nil, nil, fmt.Errorf("the pattern is too large: it compiles to %d steps, and the limit is %d", steps, MaxSteps)
	}
	return tree, compiled, nil
}

// needsBacktracking recognises lookaround and backreferences, at the place where the parser gave up.
var needsBacktracking = regexp.MustCompile(`^(\(\?<?[=!]|\\[1-9k])`)

func explain(err error) error {
	var bad *syntax.Error
	switch {
	case !errors.As(err, &bad):
		return err
	case needsBacktracking.MatchString(bad.Expr):
		return fmt.Errorf("a pattern cannot look ahead, look behind or refer back, as `%.20s` does: join two tests with `and` or `not`", bad.Expr)
	}
	return fmt.Errorf("the pattern is not valid: %s: `%.60s`", bad.Code, bad.Expr)
}
