package check

import (
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
)

// reads is what an expression depends on beside events. A `let` or a function passes it on to where it is used.
type reads struct {
	now, started bool
	states       []*state
	tables       []*table
}

func (r reads) anything() bool { return r.now || r.started || r.states != nil || r.tables != nil }

// changes reports whether any of it is more than a fixed table.
func (r reads) changes() bool {
	return r.now || r.started || r.states != nil || slices.ContainsFunc(r.tables, (*table).isLive)
}

// reach reports whether this place can use a name that reads such things, and notes them.
// What changes as events flow is only for rules, and for functions that only rules can then call.
func (s *scope) reach(on reads, n *ast.Name, what string) bool {
	switch {
	case s.constant:
		s.notConstant(n, what)
	case s.rule != nil || s.function != nil || !on.changes():
		return s.depend(on, n)
	default:
		s.report(diag.OutOfReach, n, "`%s` is %s, which %s cannot read", n.Text, what, s.place).
			Helpf("it sees only the event's own fields, constants and fixed tables; do this in a rule, which can emit the enriched event")
	}
	return false
}

func (s *scope) notConstant(n *ast.Name, what string) {
	d := s.report(diag.NotConstant, n, "`%s` is %s, but %s must be known when the program is compiled", n.Text, what, s.place).
		Helpf("use literals and `const`s; a bound that varies can be tested in a filter or a `where`")
	switch {
	case s.place == "`within`":
		d.Helpf("give `within` the longest wait, and write the time that varies as in `deadline a.at + a.seconds * 1s`")
	case strings.HasPrefix(s.place, "a repetition"):
		d.Helpf("for a count that varies, write as in `a: A+ until count(a) >= needed`")
	}
}

// depend notes what the name brings into the expression, and reports whether this place allows that.
func (s *scope) depend(on reads, n *ast.Name) bool {
	s.reads.started = s.reads.started || on.started
	for _, t := range on.tables {
		isNew := include(&s.reads.tables, t)
		if isNew && s.rule != nil {
			t.feed(&s.rule.entity, diag.Span{})
		}
	}
	ok := true
	for _, st := range on.states {
		isNew := include(&s.reads.states, st)
		if !isNew || s.rule == nil {
			continue
		}
		if s.watching {
			st.feed(&s.rule.entity, diag.Span{})
		}
		if !s.rule.useState(st, n) {
			ok = false
		}
	}
	if on.now && !s.dependOnNow(n) {
		return false
	}
	return ok
}

// include adds an element to a set, and reports whether it is new.
func include[T comparable](set *[]T, elem T) bool {
	if slices.Contains(*set, elem) {
		return false
	}
	*set = append(*set, elem)
	return true
}

func (s *scope) dependOnNow(n *ast.Name) bool {
	s.reads.now = true
	if s.watching {
		d := s.report(diag.BadWhen, n, "`when` may not read `now`: it is tested when a window or a state changes, not as time passes").
			Helpf("let a window or `for` measure the time, as in `when count(recent) == 0`")
		if n.Text != "now" {
			d.Message = "`" + n.Text + "` reads `now`, which `when` may not: it is not tested as time passes"
		}
		return false
	}
	return s.mayReadOuter(n)
}

// mayReadOuter reports whether this place may use a name whose value changes from one firing to the next.
// Only the filter of a `last` may not.
func (s *scope) mayReadOuter(n *ast.Name) bool {
	src := s.source
	if src == nil || src.step != nil || src.out.Window == nil || src.out.Window.Kind != network.Last {
		return true
	}
	s.report(diag.BadWindow, n, "the filter of `last` cannot use `%s`: it must decide as each event arrives", n.Text).
		Helpf("use `sliding` or `prior`, which keep every event for a time, or test this inside an aggregate")
	return false
}
