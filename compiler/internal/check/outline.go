package check

import (
	"cep/lang/ast"
	"cep/lang/diag"
)

// An outline is the clauses that give a rule its shape.
type outline struct {
	steps     []*ast.Step
	when      *ast.When
	every     *ast.Every
	actions   int                   // outside `timeout` and `clear`
	single    map[string]ast.Clause // those that a rule has at most once, by their keyword
	misshapen bool                  // its trigger or its order is wrong, so what is missing or out of reach is no news

	pattern
}

// readOutline checks that the rule has one trigger and an action, and that its clauses are in their places.
func (r *rule) readOutline() {
	r.single = map[string]ast.Clause{}
	var binding, action ast.Clause // the first `with`, `let` or `where`, and the first action
	for _, clause := range r.decl.Clauses {
		switch cl := clause.(type) {
		case *ast.Step:
			r.addStep(r.disambiguate(cl))
			r.precede(cl, binding, "the steps come first, and the rest looks at their match; a condition on one event goes in its filter")
			r.precede(cl, action, "a rule begins with its trigger")
		case *ast.With, *ast.Let, *ast.Where:
			r.precede(cl, action, "actions come last: all names and conditions are worked out before the first one runs")
			if binding == nil {
				binding = cl
			}
		case ast.Action:
			r.actions++
			if action == nil {
				action = cl
			}
		case *ast.Unless:
		case *ast.When:
			r.addSingle(cl)
			r.when = cl
		case *ast.Every:
			r.addSingle(cl)
			r.every = cl
		default:
			r.addSingle(cl)
		}
	}
	r.checkTrigger()
	if !r.misshapen && action == nil && len(actionsOf(r.decl)) == 0 {
		r.report(diag.Incomplete, r.name, "the rule `%s` does nothing", r.name.Text).Helpf("end it with `emit Alert { … }` or `set NAME = …`")
	}
}

func (r *rule) misplaced(at ast.Node, format string, args ...any) *diag.Diagnostic {
	r.misshapen = true
	return r.report(diag.MisplacedClause, at, format, args...)
}

// precede reports a clause that should have come before an earlier one, if there is such.
func (r *rule) precede(clause, earlier ast.Clause, help string) {
	if earlier != nil && !r.misshapen {
		word := opening(clause)
		r.misplaced(word, "`%s` cannot come after `%s`", word.Text, opening(earlier).Text).Helpf("%s", help)
	}
}

func (r *rule) addStep(step *ast.Step) {
	switch {
	case step.Kind.IsOn() && r.steps != nil && !r.misshapen:
		r.misplaced(opening(step), "a rule has only one `on`").
			Helpf("write `then` for a later event, `or` for another that may start it, or a second rule")
	case !step.Kind.IsOn() && r.steps == nil:
		r.misplaced(opening(step), "`then` has no step before it").Helpf("a sequence starts with `on`")
	}
	r.steps = append(r.steps, step)
}

func (r *rule) addSingle(clause ast.Clause) {
	word := opening(clause)
	if r.single[word.Text] != nil {
		r.report(diag.MisplacedClause, word, "a rule has only one `%s`", word.Text).Helpf("merge the two, or remove one")
		return
	}
	r.single[word.Text] = clause
}

func (r *rule) checkTrigger() {
	switch {
	case r.misshapen:
		return
	case r.steps == nil && r.when == nil && r.every == nil:
		r.report(diag.Incomplete, r.name, "the rule `%s` has no trigger", r.name.Text).Helpf("begin it with `on Type`, or give it a `when` or an `every`")
		r.misshapen = true
		return
	case r.steps != nil && r.when != nil:
		r.misplaced(opening(r.when), "a rule has one trigger, and this one already has `on`").
			Helpf("write `where` to test each match, or `with` in place of `on` for a condition that lasts")
		return
	case r.steps != nil && r.every != nil:
		r.misplaced(opening(r.every), "a rule has one trigger, and this one already has `on`").
			Helpf("write `with w: Type over …` in place of `on`, to look at its events each time")
		return
	case r.when != nil && r.every != nil:
		r.misplaced(opening(r.every), "a rule has one trigger, and this one already has `when`").
			Helpf("write `where` in place of `when`, to test the condition each time")
		return
	}
	for _, clause := range r.decl.Clauses {
		switch clause.(type) {
		case *ast.Within, *ast.Deadline, *ast.Unless, *ast.Reuse, *ast.Timeout:
			if word := opening(clause); r.steps == nil || r.onWindow() {
				r.misplaced(word, "`%s` belongs to a sequence, and this rule has none", word.Text).
					Helpf("remove it: a window bounds its own time, and `where` tests what it holds")
			}
		case *ast.Clear:
			if r.when == nil {
				r.misplaced(opening(clause), "`clear` belongs to a `when`, and this rule has none").
					Helpf("for a condition that begins and ends, write `with w: Type over …` and `when …`")
			}
		}
	}
}

// onWindow reports whether the trigger is a window.
func (o *outline) onWindow() bool {
	if len(o.steps) != 1 || len(o.steps[0].Sources) != 1 {
		return false
	}
	kind, only := o.steps[0].Kind, o.steps[0].Sources[0]
	return only.Window != nil && only.Group == nil && kind != ast.OnNext && kind != ast.OnAny
}
