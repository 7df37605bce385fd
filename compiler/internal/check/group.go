package check

import (
	"fmt"
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
)

// refuse reports a mistake in the shape of a sequence, after which what is out of reach is no news.
func (r *rule) refuse(code *diag.Code, at ast.Node, format string, args ...any) *diag.Diagnostic {
	r.misshapen = true
	return r.report(code, at, format, args...)
}

// addBrackets notes a pair of brackets, and refuses what only a source can have.
func (r *rule) addBrackets(decl *ast.Source) {
	r.brackets = append(r.brackets, decl)
	r.checkHasRepetition(decl)
	switch {
	case decl.Name != nil:
		r.refuse(diag.BadGroup, decl.Name, "a group cannot have a name: its events may be of several types").
			Helpf("name the sources in it, as in `(a: A then b: B)+`")
	case decl.Key != nil:
		r.refuse(diag.BadGroup, decl.Key, "a group cannot have a `by`").
			Helpf("write it after each source in the group, or after the rule's name")
	case decl.Window != nil:
		r.refuse(diag.BadGroup, decl.Window, "a group cannot have a window").
			Helpf("let this rule emit an event for each match, and put the window over those in another")
	}
}

// opener returns the place of the opening bracket.
func opener(brackets *ast.Source) diag.Span {
	at := brackets.Group.Span
	return at.File.Span(at.Start, at.Start+1)
}

// holdsSeveral reports whether brackets have a `then`, an `and` or an `or` of their own.
func holdsSeveral(brackets *ast.Source) bool {
	steps := brackets.Group.Steps
	return len(steps) > 1 || len(steps[0].Sources) > 1
}

func (r *rule) checkJoins(decls []*ast.Source) {
	if i := slices.IndexFunc(decls[1:], func(decl *ast.Source) bool { return decl.Join != decls[1].Join }); i >= 0 {
		r.refuse(diag.BadGroup, joinWord(decls[1+i]), "one step cannot mix `and` with `or` without brackets").
			Helpf("write `(A %s B) %s C` or `A %[1]s (B %[2]s C)`", decls[1].Join, decls[1+i].Join)
	}
}

// joinWord returns the place of the `and` or `or` before a source, or failing that of the source.
func joinWord(decl *ast.Source) diag.Span {
	span, word := decl.Span, string(decl.Join)
	end := span.Start
	for end > 0 && span.File.Text[end-1] <= ' ' {
		end--
	}
	if before := span.File.Span(max(0, end-len(word)), end); before.Source() == word {
		return before
	}
	return span
}

// bracketsHelp shows the two things that a repetition among joined sources may have been meant for.
func bracketsHelp(joined []*ast.Source, repeated *ast.Source) string {
	whole := fmt.Sprintf("to repeat the whole step, write `(A %s B)%s`", joined[1].Join, quoted(repeated.Repeat))
	if repeated.Repeat.Kind != ast.Exactly {
		return whole + "; one side can have an exact count, as in `(" + repeated.Type.Text + "{2})`"
	}
	return fmt.Sprintf("write `(%s%s)` to repeat this side; %s", repeated.Type.Text, quoted(repeated.Repeat), whole)
}

// checkGroups applies the limits on groups, and reports whether the rule is within them.
func (r *rule) checkGroups() bool {
	const help = "split the pattern into rules that read each other's events"
	groups := 0
	for st := range r.whole.all() {
		if st.sides == nil {
			continue
		}
		groups++
		switch {
		case groups > network.MaxGroups:
			r.report(diag.TooLarge, st.place(), "a rule may have at most %d groups", network.MaxGroups).Helpf(help)
		case len(st.around()) >= network.MaxGroupDepth:
			r.report(diag.TooLarge, st.place(), "groups may be nested at most %d deep", network.MaxGroupDepth).Helpf(help)
		default:
			continue
		}
		return false
	}
	return true
}

// checkEnd checks that it is plain when a round or a side has finished.
func (r *rule) checkEnd(c *chain) {
	last, isSide := c.last(), len(c.group.sides) > 1
	switch open := last.openEnd(); {
	case last.guards != nil && isSide:
		r.refuse(diag.BadAbsence, noWords(last.guards[0]), "a side of `%s` cannot end in `no`: it would be unclear when it has finished", c.group.joiner()).
			Helpf("put a step after the `no`, or let a rule of its own emit an event for this side")
	case last.guards != nil:
		r.refuse(diag.BadAbsence, noWords(last.guards[0]), "a repeated group cannot end in `no`: it would be unclear when a round has finished").
			Helpf("put a step after the `no`, or let one rule emit an event for each round and another repeat that")
	case isSide && last.hasUntil():
		r.refuse(diag.BadGroup, opening(last.condition()), "a side of `%s` must end in a fixed number of events, and not in `until`", c.group.joiner()).
			Helpf("put a step after it, or let a rule of its own emit an event for this side")
	case open == nil:
	case isSide:
		r.refuse(diag.BadGroup, open.repeat(), "a side of `%s` must end in a fixed number of events, or it would be unclear when it has finished", c.group.joiner()).
			Helpf("give this an exact count, such as `{%d}`, or put a step after it", max(1, open.out.Min))
	case c.group.condition() != nil:
		r.refuse(diag.BadCondition, open.repeat(), "`%s` is tested when a round finishes, so the round must end in a fixed number of events", opening(c.group.condition()).Text).
			Helpf("give this an exact count, such as `{%d}`, or put a step after it", max(1, open.out.Min))
	}
}

func (st *step) joiner() ast.Op {
	if st.out.All {
		return ast.And
	}
	return ast.Or
}

// openEnd returns the repetition with no exact count that the step is or ends in, or nil.
// It leaves out the sides of `and` and `or`, which have been checked to end in none.
func (st *step) openEnd() *step {
	switch {
	case st.out.Min != st.out.Max:
		return st
	case len(st.sides) == 1:
		return st.sides[0].last().openEnd()
	}
	return nil
}
